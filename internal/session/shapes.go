package session

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Bounds on what is learnt from a file's whole records.
const (
	maxShapes   = 1 << 14
	sampleSize  = 256 << 10
	sampleDepth = 8
)

// shapes is what a file's records look like, and what the objects inside them do.
type shapes struct {
	records map[shape]bool
	nested  map[slot]bool
	arrays  bool // some records are arrays
	sampled int
}

// slot is an object's shape and the key that holds it, "" in an array.
type slot struct {
	key   string
	shape shape
}

func newShapes() shapes {
	return shapes{records: map[shape]bool{}, nested: map[slot]bool{}}
}

func (s *shapes) learn(record string, top shape) {
	if nextByte(record, 0) == '[' {
		s.arrays = true
	} else if len(s.records) < maxShapes {
		s.records[top] = true
	}
	if s.sampled+len(record) <= sampleSize {
		s.sampled += len(record)
		s.learnNested(gjson.Parse(record), sampleDepth)
	}
}

func (s *shapes) learnNested(container gjson.Result, depth int) {
	container.ForEach(func(key, child gjson.Result) bool {
		if child.IsObject() {
			s.nested[slot{strings.Clone(key.Str), readRecord(child.Raw).shape}] = true
		}
		if child.Type == gjson.JSON && depth > 1 {
			s.learnNested(child, depth-1)
		}
		return true
	})
}

// dueKey returns the key whose value a fragment was about to give, "" in an array.
func dueKey(fragment string) string {
	before, ok := strings.CutSuffix(strings.TrimRight(fragment, whitespace), ":")
	if !ok {
		return ""
	}
	before = strings.TrimSuffix(strings.TrimRight(before, whitespace), `"`)
	return before[strings.LastIndexByte(before, '"')+1:]
}

// repeatsKeys reports whether an object opens with the keys that a fragment shows.
func repeatsKeys(object, fragment string) bool {
	var keys []string
	for key := range members(fragment) {
		keys = append(keys, key)
	}
	for key := range members(object) {
		if len(keys) == 0 || key != keys[0] {
			return false
		}
		if keys = keys[1:]; len(keys) == 0 {
			return true
		}
	}
	return false
}
