package session

import (
	"iter"
	"slices"
	"strings"
)

// Why text was dropped.
const (
	reasonCut     = "cut off"
	reasonNUL     = "NUL bytes"
	reasonBOM     = "byte order mark inside the file"
	reasonInvalid = "not JSON"
)

// salvage plans the rewriting of every damaged line, and adds what each held,
// whole or lost, to the survey.
func (p *plan) salvage(r *reader, s *survey) error {
	if len(s.damaged) == 0 {
		return nil
	}
	j := newJudge(s)
	// A record's only child may itself lie in a damaged line further on.
	err := eachLine(r, s.damaged, func(_ line, text string) {
		for id := range parentsNamed(text) {
			j.named[id] = true
		}
	})
	if err != nil {
		return err
	}
	return eachLine(r, s.damaged, func(l line, text string) { p.salvageLine(j, l, text) })
}

func eachLine(r *reader, lines []line, visit func(line, string)) error {
	for _, l := range lines {
		text, err := r.text(l.at, l.size)
		if err != nil {
			return err
		}
		visit(l, text)
	}
	return nil
}

func (p *plan) salvageLine(j *judge, l line, text string) {
	j.line = l.number
	ending := l.ending
	if !l.terminated() {
		ending = j.newline
	}
	var (
		done, records int // the end of the last record, and their count
		separator     string
		dropped       damage
	)
	// replace drops the text between the last record and end.
	replace := func(end, extra int) {
		dropped.add(j, text[done:end], l.at+int64(done))
		p.edits = append(p.edits, edit{l.at + int64(done), end - done + extra, separator})
	}
	for part := range betweenNULs(text) {
		j.wholeRecords(text[part.start:part.end], l.terminated() && part.end == len(text), func(c span) {
			replace(part.start+c.start, 0)
			known, object := len(j.entries), text[part.start+c.start:part.start+c.end]
			j.keep(new(readRecord(object)), object, l.number, l.at+int64(part.start+c.start))
			for _, e := range j.entries[known:] {
				j.held[e.id] = true
			}
			done, records, separator = part.start+c.end, records+1, ending
		})
	}
	replace(len(text), len(l.ending))

	if dropped.bytes > 0 {
		p.report.Dropped = append(p.report.Dropped, Dropped{l.number, dropped.bytes, strings.Join(dropped.reasons, ", ")})
	}
	if records > 0 {
		p.report.Recovered = append(p.report.Recovered, Recovered{l.number, records})
		p.report.NewlineAdded = !l.terminated() && blank(text[done:])
	}
}

// betweenNULs yields the parts of a line that hold something. No JSON has a
// NUL in it, so no record reaches across one. A BOM, which joining two files
// leaves in the middle, is passed over.
func betweenNULs(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start < len(text); {
			start = len(text) - len(strings.TrimPrefix(strings.TrimLeft(text[start:], "\x00"), bom))
			part, _, _ := strings.Cut(text[start:], "\x00")
			if !blank(part) && !yield(span{start, start + len(part)}) {
				return
			}
			start += len(part)
		}
	}
}

// damage sums up what one line loses.
type damage struct {
	bytes   int
	reasons []string
}

// add notes dropped text, and the lost entries that it stands for.
func (d *damage) add(j *judge, text string, at int64) {
	if blank(text) {
		return
	}
	d.bytes += len(text)
	if strings.HasPrefix(text, bom) {
		d.because(reasonBOM)
	}
	if strings.Contains(text, "\x00") {
		d.because(reasonNUL)
		j.lose(entry{line: j.line, at: at})
	}
	for part := range betweenNULs(text) {
		text, at := text[part.start:part.end], at+int64(part.start)
		for start := skipSpace(text, 0); start >= 0; {
			f := fragmentAt(text, start)
			if !f.whole && f.broke == len(text) || f.next >= 0 {
				d.because(reasonCut)
			} else {
				d.because(reasonInvalid)
			}
			j.loseFragment(text, f, at)
			start = f.next
		}
	}
}

func (d *damage) because(reason string) {
	if !slices.Contains(d.reasons, reason) {
		d.reasons = append(d.reasons, reason)
	}
}

// loseFragment notes what a fragment still shows of its entry.
func (j *judge) loseFragment(text string, f fragment, at int64) {
	end := f.broke
	if f.next >= 0 {
		end = f.next
	} else if f.whole {
		end = f.start // its fields are not the lost entry's
	}
	r := readRecord(text[f.start:end])
	if r.kind == "session" || slices.Contains(unchainedTypes, r.kind) {
		// It was no entry, but the start of one may be hidden in it.
		if len(j.entries) > 0 && j.entries[0].at < at {
			j.lose(entry{line: j.line, at: at + int64(f.start)})
		}
		return
	}
	e := r.entry(j.line, at+int64(f.start))
	if strings.HasSuffix(e.parent.id, "{") {
		e.parent = link{} // the cut fell inside it, and another record's quote closed it
	}
	if !e.parent.present() && f.next < 0 {
		for id := range parentsNamed(text[end:]) {
			e.parent = link{id: id, size: len(id)}
			break
		}
	}
	j.lose(e)
}

func (j *judge) lose(e entry) {
	if e.id != "" {
		j.gone[e.id] = true
	}
	// One note is enough for a line's run of scraps that show nothing.
	if n := len(j.entries); n > 0 && e.opaque() {
		if last := &j.entries[n-1]; last.lost && last.opaque() && last.line == e.line {
			return
		}
	}
	e.lost = true
	j.entries = append(j.entries, e)
}

func (e *entry) opaque() bool { return e.id == "" && !e.parent.present() }
