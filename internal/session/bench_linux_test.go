package session

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkRepair repairs 1 GB on disk, backup included, and needs 2 GB of room.
// Peak memory is the process's, so run one case at a time.
func BenchmarkRepair(b *testing.B) {
	const total = 1_000_000_000
	piece := strings.Repeat(`if (a[i] == \"x\") { return {ok: true}; }\n// Some prose between the lines of code, as tools print it.\n`, 10)[:1000]
	piece = strings.TrimRight(piece, `\`)
	for _, lineSize := range []int{50_000_000, 2_000} {
		b.Run(fmt.Sprintf("lines=%d", lineSize), func(b *testing.B) {
			var cpu time.Duration
			for b.Loop() {
				b.StopTimer()
				path := filepath.Join(b.TempDir(), "s.jsonl")
				entries := total / lineSize
				b.SetBytes(writeLargeSession(b, path, entries, lineSize/len(piece), piece))
				debug.FreeOSMemory()
				start, _ := usage(b)
				b.StartTimer()

				report := repair(b, path, Options{}, Repaired)

				end, _ := usage(b)
				cpu += end - start
				if report.Records != entries || len(report.Recovered) != 1 || len(report.Relinked) != 1 {
					b.Fatalf("got %+v", report)
				}
				must(b, os.RemoveAll(filepath.Dir(path)))
			}
			_, peak := usage(b)
			b.ReportMetric(total/1e6*float64(b.N)/cpu.Seconds(), "MB/cpu-s")
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
		})
	}
}

// writeLargeSession cuts the middle entry in half and glues the next to it.
func writeLargeSession(b *testing.B, path string, entries, pieces int, piece string) int64 {
	file, err := os.Create(path)
	must(b, err)
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, piHeader)
	for i, parent := 0, ""; i < entries; i++ {
		id := fmt.Sprintf("%08x", i)
		start, end, _ := strings.Cut(piEntry(id, parent, `"@"`)+"\n", "@")
		count := pieces
		if i == entries/2 {
			count, end = pieces/2, ""
		}
		fmt.Fprint(w, start)
		for range count {
			fmt.Fprint(w, piece)
		}
		fmt.Fprint(w, end)
		parent = id
	}
	must(b, w.Flush())
	info, err := file.Stat()
	must(b, err)
	must(b, file.Sync())
	must(b, file.Close())
	return info.Size()
}

func usage(b *testing.B) (cpu time.Duration, peakBytes int64) {
	var u syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), u.Maxrss << 10
}

// BenchmarkHostileLine shows that the cost of a byte does not grow with the line.
func BenchmarkHostileLine(b *testing.B) {
	for _, unit := range []string{`{`, `{"a":`, `{"a":1}`, `{"a":{"b":1}`, `{"a":"x`, `{"`, `"{}`, "{\x00", `\`, `x{"b":1}`, `"parentId":"`} {
		for _, size := range []int{1 << 19, 1 << 22} {
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				text := jsonl(piHeader, strings.Repeat(unit, size/len(unit)))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, _, err := mend(text)
					must(b, err)
				}
			})
		}
	}
}
