package session

import (
	"strconv"
	"strings"
)

// maxStrayLines is how much text may come before the first record. It spares
// reading all of a large file that is something else.
const maxStrayLines = 10_000

// survey is what one pass over a file finds, and what its damaged lines add.
type survey struct {
	damaged []line
	entries []entry
	shapes  shapes
	last    line   // the last line that is not blank
	newline string // the line ending in use

	records    int
	containers int // the records that are objects or arrays
	strays     int // the damaged lines that show no trace of a record
	opening    opening
	first      firstRecord

	piEntries, claudeEntries bool
}

// opening describes the first line that is not blank.
type opening struct {
	seen, damaged, stray bool
	openArray            bool // it starts an array that it does not close
	loneBrace            bool
}

// firstRecord describes the earliest whole record.
type firstRecord struct {
	seen            bool
	at              int64
	header, piEntry bool
	version         float64
}

func takeSurvey(r *reader) (*survey, error) {
	s := &survey{newline: "\n", shapes: newShapes()}
	for l, text := range r.lines() {
		if l.terminated() {
			s.newline = l.ending
		}
		if blank(text) {
			continue
		}
		s.last = l
		if record := readRecord(text); record.spans(text) {
			s.opening.seen = true
			s.keep(&record, text, l.number, l.at)
			continue
		}
		stray := !strings.HasPrefix(text, "\x00") && nextByte(text, 0) != '{'
		if !s.opening.seen {
			end, _ := validUntil(text, 0)
			s.opening = opening{true, true, stray, nextByte(text, 0) == '[' && end == len(text), strings.TrimSpace(text) == "{"}
		}
		if stray {
			s.strays++
		}
		if s.damaged = append(s.damaged, l); s.containers == 0 && s.strays > maxStrayLines {
			return nil, ErrNotJSONL
		}
	}
	return s, r.err
}

// keep notes a whole record.
func (s *survey) keep(r *record, text string, line int, at int64) {
	s.records++
	if oneOf(nextByte(text, 0), "{[") {
		s.containers++
		s.shapes.learn(text, r.shape)
	}
	if !s.first.seen || at < s.first.at {
		version, _ := strconv.ParseFloat(strings.Trim(r.version.raw, `"`), 64)
		s.first = firstRecord{true, at, r.isHeader(), r.isPiEntry(), version}
	}
	format, id, parent := r.chain()
	chained := id.isString() && parent.raw != ""
	s.piEntries = s.piEntries || chained && format == Pi && r.isPiEntry()
	s.claudeEntries = s.claudeEntries || chained && format == ClaudeCode
	if id.text() != "" && !r.isHeader() && (format == ClaudeCode || s.first.header || s.opening.damaged) {
		s.entries = append(s.entries, r.entry(line, at))
	}
}

// format decides what the file is, once its damaged lines have been searched.
// It returns ErrNotJSONL itself when only the file's bytes can name the cause.
func (s *survey) format() (Format, error) {
	switch {
	case s.first.header:
		return Pi, nil
	case s.opening.openArray && !s.shapes.arrays:
		return "", errPretty
	case s.claudeEntries:
		return ClaudeCode, nil
	case s.piEntries, s.opening.damaged && s.first.piEntry:
		return "", ErrNoHeader
	case len(s.damaged) == 0:
	case s.opening.loneBrace && s.strays > s.records:
		return "", errPretty
	case s.containers == 0 && len(s.damaged) >= s.records, s.opening.stray && s.strays > s.records:
		return "", ErrNotJSONL
	}
	return Plain, nil
}
