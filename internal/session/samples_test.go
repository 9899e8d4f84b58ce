package session

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// sample is a healthy session, with what a test needs to know of each line.
type sample struct {
	name   string
	format Format
	lines  []sampleLine
}

type sampleLine struct {
	text       string
	id, parent string // "" for an unchained line, and for a null parent
}

// Values that look like structure, like records, or like another spelling.
var awkward = []string{
	`"plain, with: punctuation {} [1] }{"`,
	`"{\"type\":\"message\",\"id\":\"in-text\",\"parentId\":null}\\"`,
	`[{"type":"text","text":"é \u00e9 \ud83d"},{"type":"toolCall","id":"t1","arguments":{}}]`,
	`{"big":12345678901234567890123,"n":-1.50e+3,"ok":true,"no":null}`,
	`["{",":","}",[[]],{"type":"message"}]`,
	`{"type":"message","id":"foreign","parentId":"elsewhere","timestamp":"t","message":{"role":"user"}}`,
	`{"parentUuid":null,"type":"user","uuid":"foreign"}`,
	`{"type":"session","id":"foreign","version":3}`,
}

func quoteID(id string) string {
	if id == "" {
		return "null"
	}
	return `"` + id + `"`
}

const piHeader = `{"type":"session","version":3,"id":"s","timestamp":"2026-01-01T00:00:00Z","cwd":"/"}`

func piEntry(id, parent, content string) string {
	return fmt.Sprintf(`{"type":"message","id":%q,"parentId":%s,"timestamp":"t","message":{"role":"user","content":%s}}`,
		id, quoteID(parent), content)
}

func claudeEntry(id, parent, content string) string {
	return fmt.Sprintf(`{"parentUuid":%s,"isSidechain":false,"type":"user","message":{"role":"user","content":%s},"uuid":%q,"timestamp":"t"}`,
		quoteID(parent), content, id)
}

// newSample gives each content an entry, whose parent is the entry at parent(i), or none at -1.
func newSample(format Format, contents []string, parent func(i int) int) sample {
	s := sample{name: string(format), format: format}
	if format == Pi {
		s.lines = append(s.lines, sampleLine{text: piHeader})
	}
	for i, content := range contents {
		l := sampleLine{id: fmt.Sprintf("e%03d", i)}
		if p := parent(i); p >= 0 {
			l.parent = fmt.Sprintf("e%03d", p)
		}
		switch format {
		case Pi:
			l.text = piEntry(l.id, l.parent, content)
		case ClaudeCode:
			if i%3 == 2 {
				s.lines = append(s.lines, sampleLine{text: fmt.Sprintf(`{"type":"file-history-snapshot","messageId":"m%d","snapshot":{"files":{}}}`, i)})
			}
			l.text = claudeEntry(l.id, l.parent, content)
		default:
			l = sampleLine{text: fmt.Sprintf(`{"timestamp": "t%d", "type": "response_item", "payload": {"type": "message", "content": %s}}`, i, content)}
		}
		s.lines = append(s.lines, l)
	}
	return s
}

func inOrder(i int) int { return i - 1 }

func samples() []sample {
	return []sample{newSample(Pi, awkward, inOrder), newSample(ClaudeCode, awkward, inOrder), newSample(Plain, awkward, inOrder)}
}

func (s sample) text(from, to int) string {
	var b strings.Builder
	for _, l := range s.lines[from:to] {
		b.WriteString(l.text + "\n")
	}
	return b.String()
}

// without is the sample as it should be once some lines are lost: each child of
// a lost entry hangs from its nearest whole ancestor.
func (s sample) without(lost map[int]bool) sample {
	heir := map[string]string{}
	kept := sample{name: s.name, format: s.format}
	for i, l := range s.lines {
		if to, ok := heir[l.parent]; ok {
			key := `"` + parentField[s.format] + `":`
			l.text, l.parent = strings.Replace(l.text, key+quoteID(l.parent), key+quoteID(to), 1), to
		}
		if !lost[i] {
			kept.lines = append(kept.lines, l)
		} else if l.id != "" {
			heir[l.id] = l.parent
		}
	}
	return kept
}

func (s sample) String() string { return s.text(0, len(s.lines)) }

func jsonl(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

// mend repairs a file in memory.
func mend(text string) (string, *plan, error) {
	p, err := makePlan(strings.NewReader(text), int64(len(text)))
	if err != nil {
		return "", nil, err
	}
	var out bytes.Buffer
	err = p.apply(&out, strings.NewReader(text))
	return out.String(), p, err
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// mustMend also checks what holds for every repair: the result is healthy, and
// the report counts its records.
func mustMend(t failer, text string) (string, Report) {
	t.Helper()
	got, p, err := mend(text)
	if err != nil {
		t.Fatalf("%v, for\n%q", err, text)
	}
	if (got != text) != (len(p.edits) > 0) {
		t.Fatalf("%d edits, yet from\n%q\nto\n%q", len(p.edits), text, got)
	}
	_, again, err := mend(got)
	if err != nil || len(again.edits) > 0 || again.report.Records != p.report.Records {
		t.Fatalf("second run: %v, %+v after %+v, from\n%q\nto\n%q", err, again, p.report, text, got)
	}
	return got, p.report
}

func wantMended(t failer, text, want string) Report {
	t.Helper()
	got, report := mustMend(t, text)
	if got != want {
		same := 0
		for same < min(len(got), len(want), len(text)) && got[same] == want[same] && got[same] == text[same] {
			same++
		}
		same = strings.LastIndexByte(got[:same], '\n') + 1
		t.Fatalf("after byte %d, from\n%.600q\ngot\n%.400q\nwant\n%.400q", same, text[same:], got[same:], want[same:])
	}
	return report
}

// hasCycle follows parents as the agents' loaders do, with the standard decoder.
func hasCycle(text string, format Format) bool {
	idKey := map[Format]string{Pi: "id", ClaudeCode: "uuid"}[format]
	parents := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(text, bom)) {
		var fields map[string]json.RawMessage
		var kind, id, parent string
		if json.Unmarshal([]byte(line), &fields) != nil || json.Unmarshal(fields[idKey], &id) != nil || id == "" {
			continue
		}
		if !utf8.Valid(fields[idKey]) || !utf8.Valid(fields[parentField[format]]) {
			continue // the decoder would merge ids that differ
		}
		_, _ = json.Unmarshal(fields["type"], &kind), json.Unmarshal(fields[parentField[format]], &parent)
		if kind != "session" {
			parents[id] = parent
		}
	}
	for id := range parents {
		for steps := 0; id != ""; steps++ {
			if id = parents[id]; steps > len(parents) {
				return true
			}
		}
	}
	return false
}
