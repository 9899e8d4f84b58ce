// Package pi_test loads repaired sessions with pi's own session manager. Run
// `npm ci --ignore-scripts` here first; without it the tests are skipped.
package pi_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/llm-hygiene/llm-hygiene/internal/session"
)

// view is what pi sees of a session.
type view struct {
	Entries, Branch        []string
	Roots, Context, Labels int
}

func node[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if _, err := os.Stat("node_modules"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("run npm ci --ignore-scripts in integration/pi")
	}
	cmd := exec.CommandContext(t.Context(), "node", append([]string{"sessions.mjs"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// written has pi write a session, and returns its lines and pi's view of it.
func written(t *testing.T, messages int) ([]string, view) {
	dir := t.TempDir()
	path := node[string](t, "write", dir, fmt.Sprint(messages))
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if report, err := session.Repair(t.Context(), path, session.Options{}); report.Status != session.Healthy {
		t.Fatalf("pi's own file: %+v, %v", report, err)
	}
	return slices.Collect(strings.Lines(string(text))), node[map[string]view](t, "load", dir)[filepath.Base(path)]
}

func save(t *testing.T, dir, name string, lines []string, i int, damaged string) {
	t.Helper()
	text := strings.Join(lines[:i], "") + damaged + strings.Join(lines[i+1:], "")
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func repaired(t *testing.T, dir string) map[string]view {
	t.Helper()
	for report := range session.RepairAll(t.Context(), []string{dir}, session.Options{}) {
		if report.Status != session.Repaired {
			t.Fatalf("%+v", report)
		}
	}
	return node[map[string]view](t, "load", dir)
}

func without(ids []string, lost string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == lost })
}

func TestEveryEntryCanBeLost(t *testing.T) {
	lines, whole := written(t, 12)
	dir, lostLine, parentShown := t.TempDir(), map[string]int{}, map[string]bool{}
	for i := 1; i < len(lines); i++ {
		line := lines[i]
		for c, cut := range []int{5, strings.Index(line, `"timestamp"`), strings.LastIndexByte(line, ':') + 1, len(line) - 2} {
			for g, gap := range []string{"", "\n", "\x00\x00\x00\x00"} {
				name := fmt.Sprintf("line%d-cut%d-gap%d.jsonl", i+1, c, g)
				save(t, dir, name, lines, i, line[:cut]+gap)
				lostLine[name], parentShown[name] = i, c > 0
			}
		}
	}
	views := repaired(t, dir)
	if len(views) != len(lostLine) {
		t.Fatalf("pi lists %d sessions, want %d and no backup", len(views), len(lostLine))
	}
	for name, got := range views {
		line, lost := lines[lostLine[name]], whole.Entries[lostLine[name]-1]
		branch := got.Branch
		if !parentShown[name] { // the previous entry may be on another branch
			branch = slices.DeleteFunc(branch, func(id string) bool { return !slices.Contains(whole.Branch, id) })
		}
		if !slices.Equal(got.Entries, without(whole.Entries, lost)) || !slices.Equal(branch, without(whole.Branch, lost)) ||
			got.Roots != 1 || got.Context < whole.Context-1 || got.Labels != 1 && !strings.Contains(line, `"label"`) {
			t.Errorf("%s: pi sees %+v, and saw %+v", name, got, whole)
		}
	}
}

func TestLongSession(t *testing.T) {
	lines, whole := written(t, 914)
	dir, i := t.TempDir(), len(lines)-19
	save(t, dir, "s.jsonl", lines, i, lines[i][:100]+"\n")
	if got := node[map[string]view](t, "load", dir)["s.jsonl"]; len(got.Branch) != 18 {
		t.Fatalf("before the repair pi reaches %d entries, want 18", len(got.Branch))
	}
	got := repaired(t, dir)["s.jsonl"]
	if !slices.Equal(got.Branch, without(whole.Branch, whole.Entries[i-1])) || got.Context != whole.Context-1 {
		t.Errorf("pi reaches %d entries of %d, and %d messages of %d", len(got.Branch), len(whole.Branch), got.Context, whole.Context)
	}
}
