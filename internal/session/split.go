package session

import "strings"

// span is a stretch of a line.
type span struct{ start, end int }

// candidates finds, in order, the valid objects in damaged text that could be
// records: those that nothing after them marks as part of something larger.
//
// A cut inside a string swaps strings and structure for the rest of the line.
// So brackets are matched under both readings at once, on one stack for an even
// count of quotes and one for an odd count. A valid object holds no candidate of
// its own reading, so each byte is validated at most twice.
func candidates(text string, arrays bool) []span {
	var (
		found   []span
		open    [2][]int
		reading int
		settled = skipSpace(text, 0) // where a record that follows the last one would start
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			if i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\') {
				i++
			}
		case c == '"':
			reading ^= 1
		case c == '{' || c == '[' && arrays:
			if before := strings.TrimRight(text[:i], whitespace); before != "" && !oneOf(before[len(before)-1], ":[,") {
				open[reading] = open[reading][:0] // no value can start here, so nothing valid surrounds it
			}
			open[reading] = append(open[reading], i)
		case (c == '}' || c == ']' && arrays) && len(open[reading]) > 0:
			top := len(open[reading]) - 1
			start := open[reading][top]
			open[reading] = open[reading][:top]
			if start != settled && oneOf(nextByte(text, i+1), ",]}") {
				continue
			}
			open[reading] = open[reading][:0]
			if !valid(text[start : i+1]) {
				continue
			}
			for len(found) > 0 && found[len(found)-1].end > start {
				found = found[:len(found)-1] // it was text in one of this object's strings
			}
			found = append(found, span{start, i + 1})
			settled = skipSpace(text, i+1)
		}
	}
	return found
}

// fragment is what is left of one record: text[start:broke] is valid so far.
type fragment struct {
	start, broke int
	// next is where another record starts at the break, or -1.
	next int
	// whole marks a complete value that was not taken for a record.
	whole bool
}

func fragmentAt(text string, start int) fragment {
	if !oneOf(text[start], "{[") {
		return fragment{start, start, -1, false}
	}
	broke, whole := validUntil(text, start)
	f := fragment{start, broke, -1, whole}
	if whole || broke == len(text) {
		return f
	}
	if oneOf(text[broke], "{[") {
		f.next = broke
	} else if before, ok := strings.CutSuffix(text[start:broke], `"`); ok {
		// The cut was inside a string, and the next record's first quote closed it.
		if before = strings.TrimRight(before, whitespace); len(before) > 1 && strings.HasSuffix(before, "{") {
			f.next = start + len(before) - 1
		}
	}
	return f
}

// wholeRecords calls keep for each record in text, which is a damaged line or
// a part of one between NULs. Position decides wherever it can; where the bytes
// allow two readings, the rest of the file does. terminated says that a
// newline follows the text.
func (j *judge) wholeRecords(text string, terminated bool, keep func(span)) {
	var (
		from = skipSpace(text, 0) // the first byte that is in no record so far
		cut  = fragment{start: -1}
	)
	for _, c := range candidates(text, j.shapes.arrays) {
		object, after := text[c.start:c.end], skipSpace(text, c.end)
		follower := nextByte(text, after)
		closed := follower == 0 || oneOf(follower, "{[")
		if c.start != from {
			if cut.start < from {
				cut = fragmentAt(text, from)
			}
			for cut.next >= 0 && cut.next < c.start {
				cut = fragmentAt(text, cut.next)
			}
		}

		endsLine := terminated && follower == 0
		var ok bool
		switch {
		case object[0] == '{' && nextByte(object, 1) == '}' && !j.shapes.records[0]:
			// Two braces turn up by chance, and hold nothing.
		case c.start == from && oneOf(follower, `,]}".0123456789`):
			// Either a record's start was lost, or a stray brace ends it early.
			ok = j.familiar(object) && j.resemblesRecord(object, "", false)
		case c.start == from:
			ok = true
		case c.start == cut.next && closed:
			ok = !j.restOf(text[cut.start:c.start], object)
		case after < cut.broke:
			// It is text inside one of the fragment's strings.
		case after == cut.broke:
			// The cut fell where a value was due, or just after a nested object.
			ok = j.resemblesRecord(object, text[cut.start:c.start], endsLine)
		default:
			ok = j.resemblesRecord(object, "", endsLine)
		}
		if ok {
			keep(c)
			from = after
		}
	}
}
