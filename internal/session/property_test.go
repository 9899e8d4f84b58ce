package session

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Every line is cut at every byte, and followed in each way that a crash leaves.
func TestCutAtEveryByte(t *testing.T) {
	for _, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for i := 1; i < len(s.lines); i++ {
				before, after := s.text(0, i), s.text(i+1, len(s.lines))
				want := s.without(map[int]bool{i: true}).String()
				for n := 1; n < len(s.lines[i].text); n++ {
					cut := before + s.lines[i].text[:n]
					wantMended(t, cut, before)
					for _, gap := range []string{"", "\n", "\x00\x00\x00"} {
						report := wantMended(t, cut+gap+after, want)
						if len(report.Dropped) != 1 || report.Dropped[0].Line != i+1 {
							t.Fatalf("line %d cut at %d: dropped %+v", i+1, n, report.Dropped)
						}
					}
				}
			}
		})
	}
}

// A block of NULs lands on every byte. Lines that it does not touch survive.
func TestNULsAtEveryByte(t *testing.T) {
	for _, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			text := s.String()
			for _, size := range []int{5, 300} {
				for at := len(s.lines[0].text) + 1; at+size <= len(text); at++ {
					lost, start := map[int]bool{}, 0
					for i, l := range s.lines {
						lost[i] = start < at+size && at < start+len(l.text)
						start += len(l.text) + 1
					}
					wantMended(t, text[:at]+strings.Repeat("\x00", size)+text[at+size:], s.without(lost).String())
				}
			}
		})
	}
}

// One wrong byte costs its own line and no more, and makes no record up.
func TestWrongByteAtEveryByte(t *testing.T) {
	for _, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for i := 1; i < len(s.lines); i++ {
				line := s.lines[i].text
				want := s.without(map[int]bool{i: true}).String()
				for n := range len(line) {
					for _, wrong := range []string{`"`, "{", "}", "\x01"} {
						// Some leave a valid record, alone or with a brace to spare.
						damaged := line[:n] + wrong + line[n+1:]
						if !json.Valid([]byte(damaged)) && !json.Valid([]byte(damaged[:len(damaged)-1])) {
							wantMended(t, s.text(0, i)+damaged+"\n"+s.text(i+1, len(s.lines)), want)
						}
					}
				}
			}
		})
	}
}

// Many lines are cut or lose their newline at once, in a session with branches.
func TestManyFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]Format{Pi, ClaudeCode, Plain}).Draw(t, "format")
		contents := rapid.SliceOfN(rapid.SampledFrom(awkward[:5]), 2, 20).Draw(t, "contents")
		branches := rapid.Bool().Draw(t, "branches")
		s := newSample(format, contents, func(i int) int {
			if branches && i > 0 {
				return rapid.IntRange(0, i-1).Draw(t, "parent")
			}
			return i - 1
		})
		text, lost := s.text(0, 1), map[int]bool{}
		for i := 1; i < len(s.lines); i++ {
			line := s.lines[i].text
			if lost[i] = rapid.IntRange(0, 2).Draw(t, "fate") == 2; lost[i] {
				line = line[:rapid.IntRange(1, len(line)-1).Draw(t, "cut")]
			}
			endings := []string{"\n", "\x00\x00", ""}
			if branches && strings.ContainsAny(line[len(line)-1:], ":[,") {
				endings = endings[:2] // a leaf glued here reads just like a nested entry
			}
			text += line + rapid.SampledFrom(endings).Draw(t, "ending")
		}
		want := s.without(lost)
		if !branches {
			wantMended(t, text+"\x00", want.String())
			return
		}
		// Where a fragment hides its parent any earlier entry will do.
		got, _ := mustMend(t, text+"\x00")
		lines := strings.Split(strings.TrimSuffix(got, "\n"), "\n")
		if len(lines) != len(want.lines) {
			t.Fatalf("from\n%s\ngot\n%s\nwant\n%s", text, got, want)
		}
		for i, l := range want.lines {
			key := `"` + parentField[format] + `":`
			if lines[i] != l.text && !slices.ContainsFunc(want.lines[:i], func(earlier sampleLine) bool {
				return earlier.id != "" && lines[i] == strings.Replace(l.text, key+quoteID(l.parent), key+quoteID(earlier.id), 1)
			}) {
				t.Fatalf("from\n%s\ngot\n%s\nwant %s", text, got, l.text)
			}
		}
	})
}

// Ids repeat, and parents point anywhere: forwards, at fragments, at nothing.
func TestNeverMakesACycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f", "g", "h"})
		text := piHeader + "\n"
		for range rapid.IntRange(1, 8).Draw(t, "entries") {
			line := piEntry(id.Draw(t, "id"), id.Draw(t, "parent"), "1")
			if rapid.Bool().Draw(t, "lost") {
				line = line[:rapid.IntRange(1, len(line)-1).Draw(t, "cut")]
			}
			text += line + "\n"
		}
		if got, _ := mustMend(t, text); hasCycle(got, Pi) && !hasCycle(text, Pi) {
			t.Fatalf("from\n%s\ngot\n%s", text, got)
		}
	})
}

func TestAncestry(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parents := make([]int, rapid.IntRange(1, 60).Draw(t, "entries"))
		for i := range parents {
			parents[i] = max(none, i-rapid.IntRange(1, 3).Draw(t, "back"))
		}
		last := len(parents) - 1
		from, want := rapid.IntRange(0, last).Draw(t, "from"), last
		for parents[want] >= from {
			want = parents[want]
		}
		if got := newAncestry(parents).earliestFrom(last, from); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func FuzzRepair(f *testing.F) {
	for _, s := range samples() {
		text := s.text(0, 5)
		f.Add(text)
		f.Add(text[:200] + text[330:])
		f.Add(bom + text[:260] + "\x00\x00" + strings.ReplaceAll(text[300:], "\n", "\r\n"))
	}
	f.Add(jsonl(piHeader, piEntry("a", "", "1")[:45], `{"type":"label","id":"b","parentId":"a","targetId":"a"}`,
		`{"type":"compaction","id":"c","parentId":"b","firstKeptEntryId":"a"}`))
	f.Fuzz(func(t *testing.T, text string) {
		if _, _, err := mend(text); errors.Is(err, ErrNotJSONL) || errors.Is(err, ErrNoHeader) {
			return
		}
		got, report := mustMend(t, text)
		if err := keepsValidLines(text, got, report); err != nil {
			t.Fatalf("%v, from\n%q\nto\n%q", err, text, got)
		}
		if report.Format != Plain && hasCycle(got, report.Format) && len(report.Recovered) == 0 && !hasCycle(text, report.Format) {
			t.Fatalf("a cycle, from\n%q\nto\n%q", text, got)
		}
	})
}

// keepsValidLines checks with the standard library that only JSON is left, and
// that each valid line which was not relinked is still there, in order.
func keepsValidLines(before, after string, report Report) error {
	if len(before) > 10_000 {
		return nil // it may nest deeper than encoding/json goes
	}
	for line := range strings.Lines(strings.TrimPrefix(after, bom)) {
		if strings.Trim(line, " \t\r\n") != "" && (!json.Valid([]byte(line)) || !strings.HasSuffix(line, "\n")) {
			return fmt.Errorf("invalid line %q", line)
		}
	}
	for i, line := range slices.Collect(strings.Lines(strings.TrimPrefix(before, bom))) {
		if !json.Valid([]byte(line)) || slices.ContainsFunc(report.Relinked, func(r Relinked) bool { return r.Line == i+1 }) {
			continue
		}
		var found bool
		if _, after, found = strings.Cut(after, line); !found {
			return fmt.Errorf("line %d is gone", i+1)
		}
	}
	return nil
}
