package session

import "slices"

// judge decides whether an object in a damaged line is a record of this file
// or was nested in one, when its position cannot tell.
type judge struct {
	*survey
	held     map[string]bool // the ids of whole entries
	gone     map[string]bool // the ids that fragments show
	named    map[string]bool // the ids that are given as a parent
	lastLine int             // the line of the last whole entry
	line     int             // the line being searched
}

func newJudge(s *survey) *judge {
	j := &judge{survey: s, held: map[string]bool{}, gone: map[string]bool{}, named: map[string]bool{}}
	for _, e := range s.entries {
		j.held[e.id] = true
		j.named[e.parent.id] = true
		j.lastLine = e.line
	}
	return j
}

// familiar reports whether an object has just the keys of a whole record.
func (j *judge) familiar(object string) bool {
	r := readRecord(object)
	return r.shape != 0 && j.shapes.records[r.shape] || r.isHeader() && r.timestamped
}

// restOf reports whether an object is only the rest of a fragment's record, in
// which a comma has turned into a brace.
func (j *judge) restOf(fragment, object string) bool {
	rest := readRecord(object).shape
	return rest != 0 && !j.shapes.records[rest] && j.shapes.records[readRecord(fragment).shape+rest]
}

// resemblesRecord judges an object that may be a value of the fragment before
// it, or that follows bytes which are no fragment at all.
func (j *judge) resemblesRecord(object, fragment string, endsLine bool) bool {
	r := readRecord(object)
	format, id, parent := r.chain()
	switch {
	case r.shape == 0:
		return false
	case id.isString() && parent.raw != "" && j.mayBe(format):
		return j.fitsChain(&r, object, fragment, endsLine)
	case r.isHeader():
		return !j.first.seen || j.line == j.damaged[0].number && j.opening.damaged
	case j.shapes.nested[slot{dueKey(fragment), r.shape}]:
		return false
	case j.claudeEntries && slices.Contains(unchainedTypes, r.kind),
		j.first.header && j.first.version < 2 && r.isPiEntry():
		return true
	}
	return j.shapes.records[r.shape] || repeatsKeys(object, fragment)
}

func (j *judge) mayBe(format Format) bool {
	switch {
	case j.first.header:
		return format == Pi
	case j.claudeEntries:
		return format == ClaudeCode
	}
	return j.opening.damaged
}

// fitsChain tells an entry of this session from a copy of one, or one of
// another session, that a tool's input or result held.
func (j *judge) fitsChain(r *record, object, fragment string, endsLine bool) bool {
	_, idValue, parentValue := r.chain()
	cut := readRecord(fragment)
	_, cutIDValue, cutParent := cut.chain()
	id, parent, cutID := idValue.text(), parentValue.text(), cutIDValue.text()
	switch {
	case j.held[id]:
		return false
	case j.named[id], cutID != "" && parent == cutID:
		return true
	case cutID != "" && j.named[cutID]:
		return false // the session went on from the fragment, not from this
	case j.held[parent], j.gone[parent], parentValue.raw == cutParent.raw:
		return true
	case cutID != "":
		return false
	}
	// Its parent may be the fragment, whose id is not shown.
	last := endsLine && j.line > j.lastLine
	if parent == "" {
		return last && len(j.held) == 0
	}
	return last || fragment != "" && (j.shapes.records[r.shape] || repeatsKeys(object, fragment))
}
