package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	damagedText = `{"a":1}` + "\n" + `{"a":`
	mendedText  = `{"a":1}` + "\n"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func damagedFile(t *testing.T) string {
	return write(t, filepath.Join(t.TempDir(), "s.jsonl"), damagedText)
}

// beside returns the text of each file in a file's directory, by name.
func beside(t *testing.T, path string) map[string]string {
	t.Helper()
	files, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	texts := map[string]string{}
	for _, file := range files {
		text, _ := os.ReadFile(filepath.Join(filepath.Dir(path), file.Name()))
		texts[file.Name()] = string(text)
	}
	return texts
}

func wantBeside(t *testing.T, path string, want map[string]string) {
	t.Helper()
	if got := beside(t, path); !maps.Equal(got, want) {
		t.Fatalf("the directory holds %q, want %q", got, want)
	}
}

func repair(t testing.TB, path string, opts Options, want Status) Report {
	t.Helper()
	report, err := Repair(t.Context(), path, opts)
	if err != nil || report.Status != want {
		t.Fatalf("got %+v, %v; want %s", report, err, want)
	}
	return report
}

func TestRepairOnce(t *testing.T) {
	path := damagedFile(t)
	then := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	must(t, os.Chtimes(path, then, then))

	repair(t, path, Options{DryRun: true}, Damaged)
	wantBeside(t, path, map[string]string{"s.jsonl": damagedText})

	backup := repair(t, path, Options{}, Repaired).Backup
	first, err := os.Stat(path)
	must(t, err)
	repair(t, path, Options{}, Healthy)
	repair(t, backup, Options{}, Skipped)
	wantBeside(t, path, map[string]string{"s.jsonl": mendedText, filepath.Base(backup): damagedText})
	if second, _ := os.Stat(path); !os.SameFile(first, second) || !second.ModTime().Equal(then) {
		t.Errorf("the file was written again, or lost its time: %v", second.ModTime())
	}
}

func TestBackupsNeverOverwrite(t *testing.T) {
	path, want := damagedFile(t), map[string]string{"s.jsonl": mendedText}
	for i := range 4 {
		text := fmt.Sprint(damagedText, i)
		want[filepath.Base(repair(t, write(t, path, text), Options{}, Repaired).Backup)] = text
	}
	if wantBeside(t, path, want); len(want) != 5 {
		t.Errorf("a name was used twice: %q", want)
	}
}

func TestLocks(t *testing.T) {
	host, _ := os.Hostname()
	const deadPID = 1 << 30
	ours := func(pid int, host string) string {
		return fmt.Sprintf(`{"pid":%d,"owner":"llm-hygiene","host":%q}`, pid, host)
	}
	for name, text := range map[string]string{
		"directory":            "",
		"empty":                "",
		"an agent's":           fmt.Sprintf(`{"pid":%d}`, os.Getpid()),
		"an agent's, not here": fmt.Sprintf(`{"pid":%d}`, deadPID),
		"a running repair's":   ours(os.Getpid(), host),
		"another host's":       ours(deadPID, host+"2"),
	} {
		t.Run(name, func(t *testing.T) {
			path := damagedFile(t)
			if name == "directory" {
				must(t, os.Mkdir(path+".lock", 0o755))
			} else {
				write(t, path+".lock", text)
			}
			if _, err := Repair(t.Context(), path, Options{}); !errors.Is(err, ErrLocked) {
				t.Errorf("got %v", err)
			}
			wantBeside(t, path, map[string]string{"s.jsonl": damagedText, "s.jsonl.lock": text})
		})
	}
	t.Run("a killed repair's", func(t *testing.T) {
		path := damagedFile(t)
		write(t, path+".lock", ours(deadPID, host))
		write(t, path+".repair-123.tmp", "half")
		write(t, path+".repair-notes.tmp", "the user's")
		backup := filepath.Base(repair(t, path, Options{}, Repaired).Backup)
		wantBeside(t, path, map[string]string{"s.jsonl": mendedText, backup: damagedText, "s.jsonl.repair-notes.tmp": "the user's"})
	})
}

// between plans a repair, lets something happen, and then tries to carry it out.
func between(t *testing.T, ctx context.Context, path string, happen func(*source)) error {
	src, err := openSource(ctx, path)
	must(t, err)
	defer src.file.Close()
	p, err := makePlan(src, src.info.Size())
	must(t, err)
	happen(src)
	_, err = replace(src, p)
	return err
}

func TestChangeDuringRepair(t *testing.T) {
	for name, text := range map[string]string{
		"grown":     damagedText + "2}\n",
		"shrunk":    "{",
		"same size": strings.Replace(damagedText, "1", "2", 1),
	} {
		t.Run(name, func(t *testing.T) {
			path := damagedFile(t)
			err := between(t, t.Context(), path, func(src *source) {
				must(t, os.Chtimes(write(t, path, text), time.Time{}, src.info.ModTime()))
			})
			if !errors.Is(err, ErrChanged) {
				t.Errorf("got %v", err)
			}
			wantBeside(t, path, map[string]string{"s.jsonl": text})
		})
	}
}

func TestLockTakenDuringRepair(t *testing.T) {
	path := damagedFile(t)
	if err := between(t, t.Context(), path, func(*source) { write(t, path+".lock", "") }); !errors.Is(err, ErrLocked) {
		t.Errorf("got %v", err)
	}
	wantBeside(t, path, map[string]string{"s.jsonl": damagedText, "s.jsonl.lock": ""})
}

func TestInterruptLeavesNothing(t *testing.T) {
	path := damagedFile(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := between(t, ctx, path, func(*source) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantBeside(t, path, map[string]string{"s.jsonl": damagedText})
}

func TestRepairAll(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.jsonl", "a.jsonl.bak-1-2", "deep.jsonl/b.jsonl", "sessions.json"} {
		write(t, filepath.Join("d", name), damagedText)
	}
	write(t, "d/0.jsonl", "prose\n")
	write(t, "named.log", damagedText)
	must(t, os.Mkdir("empty", 0o755))
	var got []string
	for r := range RepairAll(t.Context(), []string{"d", "./d/a.jsonl", "absent", "named.log", "empty"}, Options{}) {
		got = append(got, filepath.ToSlash(r.Path)+" "+string(r.Status))
	}
	want := []string{"d/0.jsonl failed", "d/a.jsonl repaired", "d/deep.jsonl/b.jsonl repaired", "absent failed", "named.log repaired", "empty skipped"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
