package session

import (
	"errors"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// validUntil returns where the value at text[start:] ends or, if it is not
// whole, where it stops being JSON.
func validUntil(text string, start int) (end int, whole bool) {
	end, err := jsontree.ValueEnd(text[start:])
	if syntax, ok := errors.AsType[*jsontree.SyntaxError](err); ok {
		return start + syntax.Offset, false
	}
	return start + end, true
}

func valid(text string) bool {
	end, whole := validUntil(text, 0)
	return whole && blank(text[end:])
}

// value is a JSON value as written, and its offset in its record.
type value struct {
	raw string
	at  int
}

func (v value) isString() bool { return strings.HasPrefix(v.raw, `"`) }

// text is the value of a string, or "" for anything else.
func (v value) text() string {
	switch {
	case !v.isString():
		return ""
	case strings.IndexByte(v.raw, '\\') < 0:
		return v.raw[1 : len(v.raw)-1]
	}
	return gjson.Parse(v.raw).Str
}

// members yields the keys and values of an object. In one that is cut off or
// broken it stops at the damage, with an empty value if the key was whole.
func members(object string) iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for i, separator := 0, byte('{'); nextByte(object, i) == separator; separator = ',' {
			keyAt := skipSpace(object, skipSpace(object, i)+1)
			keyEnd, whole := validUntil(object, keyAt)
			if !whole || object[keyAt] != '"' || nextByte(object, keyEnd) != ':' {
				return
			}
			v := value{at: skipSpace(object, skipSpace(object, keyEnd)+1)}
			if i, whole = validUntil(object, v.at); whole {
				v.raw = object[v.at:i]
			}
			if !yield(value{raw: object[keyAt:keyEnd]}.text(), v) || !whole {
				return
			}
		}
	}
}

// shape stands for the set of an object's keys: it is the sum of their hashes.
type shape uint64

var shapeSeed = maphash.MakeSeed()

// The fields, besides the parent, that name another entry.
const (
	firstKeptField     = "firstKeptEntryId"
	fromField          = "fromId"
	targetField        = "targetId"
	logicalParentField = "logicalParentUuid"
)

var (
	parentField = map[Format]string{Pi: "parentId", ClaudeCode: "parentUuid"}

	piTypes = []string{
		"message", "compaction", "branch_summary", "custom", "custom_message",
		"label", "model_change", "thinking_level_change", "session_info",
	}
	// Claude Code writes these between its chained entries.
	unchainedTypes = []string{
		"summary", "file-history-snapshot", "queue-operation", "custom-title",
		"ai-title", "last-prompt", "permission-mode", "agent-name", "pr-link",
	}
)

// record is what the top level of an object, whole or cut off, says about its
// place in a session. As in the agents' loaders, a repeated key's last value counts.
type record struct {
	end              int // of the last member read, or 0 if its value is not whole
	shape            shape
	kind             string
	id, parentID     value
	uuid, parentUUID value
	version          value
	pointers         []pointerValue
	sidechain        bool
	timestamped      bool
	hasMessage       bool
}

type pointerValue struct {
	field string
	value
}

func readRecord(object string) (r record) {
	for key, v := range members(object) {
		r.shape += shape(maphash.String(shapeSeed, key))
		if r.end = 0; v.raw != "" {
			r.end = v.at + len(v.raw)
		}
		switch key {
		case "type":
			r.kind = v.text()
		case "id":
			r.id = v
		case "parentId":
			r.parentID = v
		case "uuid":
			r.uuid = v
		case "parentUuid":
			r.parentUUID = v
		case "version":
			r.version = v
		case "isSidechain":
			r.sidechain = v.raw == "true"
		case "timestamp":
			r.timestamped = v.isString()
		case "message":
			r.hasMessage = true
		case firstKeptField, fromField, targetField, logicalParentField:
			r.pointers = slices.DeleteFunc(r.pointers, func(p pointerValue) bool { return p.field == key })
			r.pointers = append(r.pointers, pointerValue{key, v})
		}
	}
	return r
}

// spans reports whether text, which the record was read from, is a valid line.
// Reading has validated each member, so a healthy line is scanned only once.
func (r *record) spans(text string) bool {
	return r.end > 0 && strings.Trim(text[r.end:], whitespace) == "}" || valid(text)
}

func (r *record) isHeader() bool { return r.kind == "session" && r.id.isString() }

// isPiEntry also holds for the entries of version 1, which have no ids.
func (r *record) isPiEntry() bool {
	return slices.Contains(piTypes, r.kind) &&
		(r.id.isString() && r.parentID.raw != "" || r.timestamped && (r.hasMessage || r.kind != "message"))
}

// chain returns the format whose names the record uses, with its id and parent.
func (r *record) chain() (format Format, id, parent value) {
	if r.parentID.raw == "" && (r.parentUUID.raw != "" || r.uuid.raw != "") {
		return ClaudeCode, r.uuid, r.parentUUID
	}
	return Pi, r.id, r.parentID
}

// link is a field that names an entry, and where its value lies in the file.
type link struct {
	id   string // "" for null
	at   int64
	size int // 0 when there is no such field
}

func newLink(v value, recordAt int64) link {
	if v.text() == "" && v.raw != "null" {
		return link{}
	}
	return link{strings.Clone(v.text()), recordAt + int64(v.at), len(v.raw)}
}

func (l link) present() bool { return l.size > 0 }

type pointer struct {
	field string
	link
}

// entry is all that is remembered of a chained record, or of a lost one.
type entry struct {
	id        string // "" when a lost entry no longer shows it
	rawID     string // as written, which is how a link must spell it
	parent    link
	pointers  []pointer
	format    Format
	line      int
	at        int64
	sidechain bool
	lost      bool
}

func (r *record) entry(line int, at int64) entry {
	format, id, parent := r.chain()
	if !id.isString() {
		id.raw = ""
	}
	id.raw = strings.Clone(id.raw)
	e := entry{
		id: id.text(), rawID: id.raw, parent: newLink(parent, at),
		format: format, line: line, at: at, sidechain: r.sidechain,
	}
	for _, p := range r.pointers {
		if l := newLink(p.value, at); l.id != "" && (p.field == logicalParentField) == (format == ClaudeCode) {
			e.pointers = append(e.pointers, pointer{strings.Clone(p.field), l})
		}
	}
	return e
}

// parentsNamed yields every parent id that damaged text still shows, at any depth.
func parentsNamed(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, format := range [...]Format{Pi, ClaudeCode} {
			key := `"` + parentField[format] + `":`
			for _, rest, found := strings.Cut(text, key); found; _, rest, found = strings.Cut(rest, key) {
				at := skipSpace(rest, 0)
				if nextByte(rest, at) != '"' {
					continue
				}
				if end, whole := validUntil(rest, at); whole && !yield(strings.Clone(value{raw: rest[at:end]}.text())) {
					return
				}
			}
		}
	}
}
