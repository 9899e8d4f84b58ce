// Package diff lays two versions of a request side by side, turn by turn, in an
// outline that people can read.
package diff

import (
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

const (
	// contextLines are shown on each side of a change.
	contextLines = 4
	// fewestOmitted keeps a short turn whole.
	fewestOmitted = 7
)

// Op says which version has a row.
type Op string

// The ops. The Text of an Omitted row says what was left out.
const (
	Kept    Op = " "
	Removed Op = "-"
	Added   Op = "+"
	Omitted Op = "~"
)

// Row is one line of a comparison. Its texts are safe for a terminal.
type Row struct {
	Op Op
	// Text is a line of the outline, or in a heading the turn's role.
	Text string
	// Before and After are set in the heading of a turn, to its path in each version.
	Before, After string
}

// IsHeading reports whether the row begins a turn or a setting.
func (r Row) IsHeading() bool { return r.Before != "" || r.After != "" }

func (r Row) String() string {
	switch {
	case r.Op == Omitted:
		return "  … " + r.Text
	case !r.IsHeading():
		return string(r.Op) + "   " + r.Text
	}
	path := r.Before + r.After
	if r.Op == Kept {
		if path = r.Before; r.After != r.Before {
			path += " → " + r.After
		}
	}
	return strings.TrimRight(fmt.Sprintf("%s %s  %s", r.Op, path, r.Text), " ")
}

// Compare returns what changed between two JSON bodies, with a little context.
func Compare(before, after []byte) []Row {
	var versions [2][]part
	for i, body := range [][]byte{before, after} {
		tree, err := jsontree.Parse(unsafe.String(unsafe.SliceData(body), len(body)), math.MaxInt)
		if err != nil {
			return []Row{{Op: Omitted, Text: "the bodies cannot be compared: " + err.Error()}}
		}
		defer tree.Release()
		versions[i] = appendParts(nil, tree.Root(), 0)
	}
	old, fresh := versions[0], versions[1]

	var rows, stretch []Row // a stretch has no turn left out
	i, j := 0, 0
	advance := func(oldEnd, freshEnd int) {
		stretch = append(stretch, compareLines(outline(old[i:oldEnd]), outline(fresh[j:freshEnd]))...)
		i, j = oldEnd, freshEnd
	}
	// Of the parts between changes, only a neighbouring turn is shown: it has
	// the call that a new result answers.
	passUntil := func(end int, afterChange, beforeChange bool) {
		if afterChange && i < end && old[i].isTurn {
			advance(i+1, j+1)
		}
		hiddenEnd := end
		if beforeChange && i < end && old[end-1].isTurn {
			hiddenEnd--
		}
		if i < hiddenEnd || !beforeChange {
			rows, stretch = appendOmittedTurns(appendInContext(rows, stretch), old[i:hiddenEnd]), nil
			i, j = hiddenEnd, j+hiddenEnd-i
		}
		advance(end, j+end-i)
	}
	changes := align(identities(old), identities(fresh))
	for k, change := range changes {
		passUntil(change.Start, k > 0, true)
		advance(change.End, change.ReplEnd)
	}
	passUntil(len(old), len(changes) > 0, false)
	return rows
}

func appendOmittedTurns(rows []Row, parts []part) []Row {
	turns := 0
	for _, p := range parts {
		if p.isTurn {
			turns++
		}
	}
	return appendOmitted(rows, turns, "turn")
}

func appendOmitted(rows []Row, count int, noun string) []Row {
	if count == 0 {
		return rows
	}
	if count > 1 {
		noun += "s"
	}
	return append(rows, Row{Op: Omitted, Text: fmt.Sprintf("%d unchanged %s", count, noun)})
}

func compareLines(old, fresh []line) []Row {
	rows := make([]Row, 0, len(fresh))
	i, j := 0, 0
	keepUntil := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			rows = append(rows, Row{Kept, old[i].text, old[i].path, fresh[j].path})
		}
	}
	for _, change := range align(identities(old), identities(fresh)) {
		keepUntil(change.Start)
		removed, added := old[i:change.End], fresh[j:change.ReplEnd]
		for k, l := range removed {
			rows = append(rows, Row{Op: Removed, Text: shorten(l.text, counterpart(added, k)), Before: l.path})
		}
		for k, l := range added {
			rows = append(rows, Row{Op: Added, Text: shorten(l.text, counterpart(removed, k)), After: l.path})
		}
		i, j = change.End, change.ReplEnd
	}
	keepUntil(len(old))
	return rows
}

func counterpart(lines []line, k int) string {
	if k < len(lines) {
		return lines[k].text
	}
	return ""
}

// appendInContext keeps the changes, the lines near them and every heading.
func appendInContext(rows, all []Row) []Row {
	near := make([]bool, len(all))
	for i, row := range all {
		if row.Op != Kept {
			for k := max(i-contextLines, 0); k <= min(i+contextLines, len(all)-1); k++ {
				near[k] = true
			}
		}
		near[i] = near[i] || row.IsHeading()
	}
	for i := 0; i < len(all); {
		end := i + 1
		for !near[i] && end < len(all) && !near[end] {
			end++
		}
		if end-i >= fewestOmitted {
			rows, i = appendOmitted(rows, end-i, "line"), end
		}
		for ; i < end; i++ {
			row := all[i]
			if row.Op == Kept {
				row.Text = shorten(row.Text, "")
			}
			rows = append(rows, row)
		}
	}
	return rows
}
