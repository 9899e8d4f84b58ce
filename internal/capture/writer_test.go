package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llm-hygiene/llm-hygiene/repair"
)

func open(t *testing.T, options Options) *Writer {
	t.Helper()
	w, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func closeAndRead(t *testing.T, dir string, writers ...*Writer) (lines []string, files int) {
	t.Helper()
	for _, w := range writers {
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range paths {
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		text, _ := os.ReadFile(path)
		lines = append(lines, strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
	}
	return lines, len(paths)
}

func TestRecordFollowsATornLineInAFileMadePrivate(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "capture.jsonl")
	if err := os.WriteFile(path, []byte(`{"torn`), 0o644); err != nil {
		t.Fatal(err)
	}
	w := open(t, Options{Path: path})
	body := []byte("{\"a\":\"<é>\\n\"}\n")
	w.Add(Entry{
		Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), URL: "https://h/v1/messages", Provider: "anthropic", Body: body,
		Header:   http.Header{"Anthropic-Beta": {"a", "b"}, "X-Api-Key": {token}, "X-Unknown": {"c"}},
		Findings: []repair.Finding{{Rule: "r", Path: "p", Message: "m"}}, Outcome: "repaired", Status: 400, Error: []byte("no"),
	})
	clear(body)
	want := `{"version":1,"time":"2026-01-02T03:04:05Z","url":"https://h/v1/messages","provider":"anthropic",` +
		`"headers":{"anthropic-beta":"a,b"},"outcome":"repaired","findings":[{"rule":"r","path":"p","message":"m"}],` +
		`"status":400,"error":"no","body":"{\"a\":\"<é>\\n\"}\n"}`
	if lines, _ := closeAndRead(t, dir, w); len(lines) != 2 || lines[1] != want {
		t.Errorf("got %q", lines)
	}
	if w.Add(Entry{}) || w.Dropped() != 1 || w.Close() != nil {
		t.Error("a closed writer must drop entries, count them and close again")
	}
}

func TestTwoWritersOnOnePathKeepLinesWhole(t *testing.T) {
	dir := t.TempDir()
	options := Options{Path: filepath.Join(dir, "capture.jsonl"), MaxBytes: 50_000, Keep: 1000}
	writers := []*Writer{open(t, options), open(t, options)}
	var group sync.WaitGroup
	for i := range 400 {
		group.Go(func() {
			writers[i%2].Add(Entry{URL: fmt.Sprint("/", i), Body: bytes.Repeat([]byte("a"), 1000+i)})
		})
	}
	group.Wait()
	lines, files := closeAndRead(t, dir, writers...)
	seen := map[string]bool{}
	for _, line := range lines {
		var record Record
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		seen[record.URL] = true
	}
	if len(seen) != 400 || files < 5 {
		t.Errorf("%d records in %d files", len(seen), files)
	}
}

func TestRotationKeepsTheNewestEvenIfOversized(t *testing.T) {
	dir := t.TempDir()
	w := open(t, Options{Path: filepath.Join(dir, "capture.jsonl"), MaxBytes: 10, Keep: 2})
	for i := range 6 {
		w.Add(Entry{URL: fmt.Sprint("/", i)})
	}
	if lines, files := closeAndRead(t, dir, w); files != 3 || !strings.Contains(lines[0], `"/3"`) || !strings.Contains(lines[2], `"/5"`) {
		t.Errorf("%d files hold %q", files, lines)
	}
}

// badDisk stalls until it is released, and then is full.
type badDisk struct{ release chan struct{} }

var errFull = errors.New("no space left")

func (d badDisk) Write([]byte) (int, error) { <-d.release; return 0, errFull }
func (d badDisk) Close() error              { return nil }

func TestBadDiskCostsOnlyRecords(t *testing.T) {
	disk := badDisk{make(chan struct{})}
	w := newWriter(disk, 1<<20, time.Millisecond)
	taken := 0
	for range 100 {
		if w.Add(Entry{Body: make([]byte, 100<<10)}) {
			taken++
		}
	}
	if taken != 9 || w.Dropped() != 91 {
		t.Errorf("%d taken and %d dropped, want as many as fit in 1 MiB", taken, w.Dropped())
	}
	if err := w.Close(); err == nil || !strings.Contains(err.Error(), "9 records") {
		t.Errorf("closing on a stalled disk: %v", err)
	}
	close(disk.release)
	<-w.done
	if err := w.Close(); !errors.Is(err, errFull) || w.Dropped() != 100 {
		t.Errorf("%v, %d dropped", err, w.Dropped())
	}
}

func TestOpenRefusesBadOptions(t *testing.T) {
	for _, options := range []Options{{}, {Path: t.TempDir()}, {Path: filepath.Join(t.TempDir(), "a"), Keep: -1}} {
		if _, err := Open(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}
