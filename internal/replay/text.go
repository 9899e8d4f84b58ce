package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/llm-hygiene/llm-hygiene/internal/plaintext"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/diff"
)

const clientsShown = 10

var colours = map[diff.Op]string{diff.Removed: "31", diff.Added: "32", diff.Omitted: "2"}

// Place returns where the record is, safe for a terminal.
func (r *Result) Place() string {
	place := r.String()
	if r.CustomID != "" {
		place += " (" + label(r.CustomID) + ")"
	}
	return plaintext.Escape(place)
}

// ProblemText returns a line that says why a record is Unreadable.
func (r *Result) ProblemText() string { return r.Place() + ": " + plaintext.Escape(r.Problem) + "\n" }

// SentText returns a line with the recorded status beside the new one.
func (r *Result) SentText() string {
	recorded, now := r.Statuses()
	text := fmt.Sprintf("%s  %s  %s  recorded %s → %s", r.Place(), r.Provider, r.Outcome, recorded, now)
	if r.Sent.Sends > 1 {
		text += fmt.Sprintf(" after %d sends", r.Sent.Sends)
	}
	if why := cmp.Or(r.Sent.Failure, r.Sent.Error); why != "" {
		text += ": " + plaintext.Escape(clip(strings.Join(strings.Fields(why), " "), 300))
	}
	return text + "\n"
}

// DiffText returns the findings and the changes.
func (r *Result) DiffText(colour bool) string {
	var text strings.Builder
	writeLine := func(code, line string) {
		if colour && code != "" {
			line = "\x1b[" + code + "m" + line + "\x1b[0m"
		}
		text.WriteString(line + "\n")
	}
	writeLine("1", strings.TrimSpace(r.Place()+"  "+r.Provider+"  "+plaintext.Escape(r.Model)))
	for _, f := range r.Findings {
		writeLine("33", plaintext.Escape(fmt.Sprintf("* %s at %s: %s", f.Rule, cmp.Or(f.Path, "the top"), f.Message)))
	}
	for _, row := range r.Diff {
		writeLine(colours[row.Op], row.String())
	}
	return text.String() + "\n"
}

// Text returns the tables with which a replay ends.
func (s Summary) Text() string {
	var text strings.Builder
	groupRow := func(g Group) []string {
		return append([]string{plaintext.Escape(g.Name)}, numbers(g.Requests, g.Clean, g.Repaired, g.Skipped)...)
	}
	writeTable(&text, "PROVIDER REQUESTS CLEAN REPAIRED SKIPPED", 1, s.Providers, groupRow)
	rules := slices.Clone(s.Rules)
	rank := func(provider string) int {
		return slices.IndexFunc(s.Providers, func(g Group) bool { return g.Name == provider })
	}
	slices.SortStableFunc(rules, func(a, b RuleTotal) int { return rank(a.Provider) - rank(b.Provider) })
	writeTable(&text, "PROVIDER RULE REQUESTS FINDINGS", 2, rules, func(r RuleTotal) []string {
		return append([]string{r.Provider, r.Rule}, numbers(r.Requests, r.Findings)...)
	})
	writeTable(&text, "CLIENT REQUESTS CLEAN REPAIRED SKIPPED", 1, s.ClientsAtFault(), groupRow)
	writeTable(&text, "SKIPPED REQUESTS", 1, s.Skips, func(k SkipTotal) []string {
		return append([]string{string(k.Reason)}, numbers(k.Requests)...)
	})
	writeTable(&text, "PROVIDER RECORDED NOW REQUESTS", 3, s.Sends, func(t SendTotal) []string {
		return append([]string{t.Provider, t.Recorded, t.Now}, numbers(t.Requests)...)
	})

	fmt.Fprintf(&text, "%s: %s clean, %s repaired, %s skipped.", plural(s.Requests, "request", ""), Number(s.Clean), Number(s.Repaired), Number(s.Skipped))
	if s.Unrelated > 0 {
		fmt.Fprintf(&text, " %s ignored.", plural(s.Unrelated, "unrelated HAR entry", "unrelated HAR entries"))
	}
	if s.Unreadable > 0 {
		fmt.Fprintf(&text, " %s could not be read.", plural(s.Unreadable, "record", ""))
	}
	if s.Unanswered > 0 {
		fmt.Fprintf(&text, " %s got no reply.", plural(s.Unanswered, "request", ""))
	}
	return text.String() + "\n"
}

// ClientsAtFault returns the few clients whose requests were repaired most.
func (s Summary) ClientsAtFault() []Group {
	top := slices.Clone(s.Clients[:min(len(s.Clients), clientsShown)])
	return slices.DeleteFunc(top, func(g Group) bool { return g.Repaired == 0 })
}

// writeTable aligns the first few columns, which are names, to the left and the rest to the right.
func writeTable[Row any](text *strings.Builder, header string, names int, rows []Row, cells func(Row) []string) {
	if len(rows) == 0 {
		return
	}
	lines := [][]string{strings.Fields(header)}
	for _, row := range rows {
		lines = append(lines, cells(row))
	}
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, line := range lines {
		for i, cell := range line {
			if i < names {
				line[i] = fmt.Sprintf("%-*s", widths[i], cell)
			} else {
				line[i] = fmt.Sprintf("%*s", widths[i], cell)
			}
		}
		text.WriteString(strings.Join(line, "  ") + "\n")
	}
	text.WriteString("\n")
}

// Number writes a count with its thousands marked.
func Number(n int) string { return humanize.Comma(int64(n)) }

func numbers(counts ...int) (cells []string) {
	for _, n := range counts {
		cells = append(cells, Number(n))
	}
	return cells
}

func plural(n int, one, many string) string {
	return Number(n) + " " + english.PluralWord(n, one, many)
}
