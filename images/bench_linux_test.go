package images

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const peakFileVariable = "IMAGES_PEAK_FILE"

var toClaude = Limits{MaxSide: 2000, MaxBase64: 5 << 20}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkFit measures CPU time, garbage collection included, beside that of
// vipsthumbnail on one thread, and the peak memory of a process that fits once.
func BenchmarkFit(b *testing.B) {
	for name, generate := range map[string]func() []byte{
		"photo.jpg":      func() []byte { return jpegOf(photo(4032, 3024)) },
		"screenshot.png": func() []byte { return pngOf(screenshot(2880, 1800)) },
	} {
		b.Run(name, func(b *testing.B) {
			if _, err := exec.LookPath("vipsthumbnail"); err != nil {
				b.Skip("vipsthumbnail is not installed")
			}
			file, path := generate(), filepath.Join(b.TempDir(), name)
			if err := os.WriteFile(path, file, 0o600); err != nil {
				b.Fatal(err)
			}
			text := b64(file)
			var first, repeat, vips time.Duration
			for b.Loop() {
				f := NewFitter(64 << 20)
				for _, total := range []*time.Duration{&first, &repeat} {
					start := cpuTime()
					must(f.Fit(text, toClaude))
					*total += cpuTime() - start
				}
				vips += vipsTime(path)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first.Seconds()*1000/float64(b.N), "first-ms")
			b.ReportMetric(repeat.Seconds()*1000/float64(b.N), "repeat-ms")
			b.ReportMetric(vips.Seconds()*1000/float64(b.N), "vips-ms")
			b.ReportMetric(float64(first)/float64(vips), "first/vips")
			b.ReportMetric(float64(first)/float64(repeat), "first/repeat")
			b.ReportMetric(peakMB(path), "peak-MB")
			b.ReportMetric(float64(len(file))/1e6, "file-MB")
		})
	}
}

func vipsTime(path string) time.Duration {
	out := filepath.Join(filepath.Dir(path), "out"+filepath.Ext(path))
	if filepath.Ext(path) == ".jpg" {
		out += "[Q=90,subsample-mode=on]" // what we write
	}
	cmd := exec.Command("vipsthumbnail", path, "--size", "2000x2000", "-o", out)
	cmd.Env = append(os.Environ(), "VIPS_CONCURRENCY=1")
	must(cmd.Output())
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// peakMB asks a fresh process, since this one has held the pictures it drew.
func peakMB(path string) float64 {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), peakFileVariable+"="+path)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(must(cmd.Output()))
	return must(strconv.ParseFloat(string(peak[1]), 64)) * 1024 / 1e6
}

func TestMain(m *testing.M) {
	path := os.Getenv(peakFileVariable)
	if path == "" {
		m.Run()
		return
	}
	must(NewFitter(64<<20).Fit(b64(must(os.ReadFile(path))), toClaude))
	fmt.Printf("%s", must(os.ReadFile("/proc/self/status")))
}

func BenchmarkInspect(b *testing.B) {
	m := photo(800, 600)
	camera := withSegment(withSegment(jpegOf(m), 0xe2, make([]byte, 65000)), 0xe1, make([]byte, 65000))
	for name, text := range map[string]string{
		"png": b64(pngOf(m)), "jpeg": b64(camera), "wrapped jpeg": spellings(camera)["mime"],
		"webp": b64(fixture("lossy.webp")), "gif": b64(gifOf(m.Rect.Max, m)),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			start := cpuTime()
			for b.Loop() {
				must(Inspect(text))
			}
			b.ReportMetric(float64(cpuTime()-start)/float64(b.N), "cpu-ns/op")
		})
	}
}
