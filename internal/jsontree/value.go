package jsontree

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Value is a handle on one value of a Tree. The zero Value is absent, and can
// be read like any other. Strings that it returns may share the source's memory.
type Value struct {
	tree *Tree
	at   uint32
}

func (v Value) node() *node { return &v.tree.nodes[v.at] }

func (v Value) sibling(at uint32) Value {
	if at == 0 {
		return Value{}
	}
	return Value{v.tree, at}
}

// Kind returns the JSON type.
func (v Value) Kind() Kind {
	if v.at == 0 {
		return Absent
	}
	return v.node().kind
}

// Exists reports whether the value is there, even as null.
func (v Value) Exists() bool { return v.at != 0 }

// IsSet reports whether the value is there and not null.
func (v Value) IsSet() bool { return v.Kind() > Null }

// IsTrue reports whether the value is the literal true.
func (v Value) IsTrue() bool { return v.Kind() == True }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.Kind() == String }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v.Kind() == Array }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.Kind() == Object }

// IsEmpty reports whether the value is absent, null, "", [] or {}.
func (v Value) IsEmpty() bool {
	switch v.Kind() {
	case Absent, Null:
		return true
	case String:
		return v.Literal() == ""
	case Array, Object:
		return v.node().first == 0
	}
	return false
}

// First returns the first element or member.
func (v Value) First() Value {
	if v.at == 0 {
		return Value{}
	}
	return v.sibling(v.node().first)
}

// Next returns the element or member after this one.
func (v Value) Next() Value {
	if v.at == 0 {
		return Value{}
	}
	return v.sibling(v.node().next)
}

// Parent returns the container in which the value was parsed or first placed.
func (v Value) Parent() Value {
	if v.at == 0 {
		return Value{}
	}
	return v.sibling(v.node().parent)
}

// Children yields the elements of an array or the members of an object. The
// loop may delete the one that it was given.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for child := v.First(); child.Exists(); {
			next := child.Next()
			if !yield(child) {
				return
			}
			child = next
		}
	}
}

// Elements is Children for an array, and yields nothing for any other kind.
func (v Value) Elements() iter.Seq[Value] {
	if !v.IsArray() {
		v = Value{}
	}
	return v.Children()
}

// Members is Children for an object, and yields nothing for any other kind.
func (v Value) Members() iter.Seq[Value] {
	if !v.IsObject() {
		v = Value{}
	}
	return v.Children()
}

// Walk visits the value and everything inside it, parents first.
func (v Value) Walk(visit func(Value)) {
	visit(v)
	for child := range v.Children() {
		child.Walk(visit)
	}
}

// Key returns the decoded name of a member. Only members have one.
func (v Value) Key() string {
	n := v.node()
	if n.flags&unusualKey != 0 {
		return gjson.Parse(v.RawKey()).Str
	}
	return v.tree.texts[n.text][n.key : n.key+uint32(n.keyLen)]
}

// RawKey returns a member's name as written, quotes included.
func (v Value) RawKey() string {
	n := v.node()
	text := v.tree.texts[n.text]
	return text[n.key-1 : stringEnd(text, int(n.key))+1]
}

// Get returns a member. Of repeated keys the last counts, as it does for the
// providers' parsers.
func (v Value) Get(key string) Value {
	if !v.IsObject() {
		return Value{}
	}
	var found uint32
	nodes := v.tree.nodes
	for at := nodes[v.at].first; at != 0; {
		n := &nodes[at]
		if n.flags&unusualKey != 0 {
			if (Value{v.tree, at}).Key() == key {
				found = at
			}
		} else if int(n.keyLen) == len(key) && v.tree.texts[n.text][n.key:][:len(key)] == key {
			found = at
		}
		at = n.next
	}
	return v.sibling(found)
}

// Either returns the member under whichever of two spellings is set.
func (v Value) Either(key, otherKey string) Value {
	member := v.Get(key)
	if !member.IsSet() {
		if other := v.Get(otherKey); other.Exists() {
			return other
		}
	}
	return member
}

// Raw returns the value as JSON, with its edits. An absent value gives "".
func (v Value) Raw() string {
	if v.at == 0 {
		return ""
	}
	n := v.node()
	if n.flags&edited != 0 {
		return string(v.appendTo(nil))
	}
	return v.tree.texts[n.text][n.start:n.end]
}

// Literal returns what stands between a string's quotes, still escaped, and ""
// for any other kind.
func (v Value) Literal() string {
	if !v.IsString() {
		return ""
	}
	n := v.node()
	return v.tree.texts[n.text][n.start+1 : n.end-1]
}

// Str returns a string's decoded text, and "" for any other kind.
func (v Value) Str() string {
	if v.at == 0 {
		return ""
	}
	n := v.node()
	if n.kind != String {
		return ""
	}
	if literal := v.tree.texts[n.text][n.start+1 : n.end-1]; n.flags&noEscapes != 0 || strings.IndexByte(literal, '\\') < 0 {
		return literal
	}
	return gjson.Parse(v.Raw()).Str
}

// Path returns where the value stood in the source, in gjson's dotted form.
// For a value that an edit added, it is the path of its nearest original
// container, or "" if it has none.
func (v Value) Path() string {
	var (
		stack [8]Value
		buf   [64]byte
	)
	steps, path := stack[:0], buf[:0]
	for ; v.Parent().Exists(); v = v.Parent() {
		if v.node().flags&added != 0 {
			steps = steps[:0]
		} else {
			steps = append(steps, v)
		}
	}
	if v.at != 1 {
		return ""
	}
	for _, step := range slices.Backward(steps) {
		if len(path) > 0 {
			path = append(path, '.')
		}
		if step.Parent().IsObject() {
			path = appendPathKey(path, step.Key())
		} else {
			path = strconv.AppendUint(path, uint64(step.node().key), 10)
		}
	}
	return string(path)
}

// appendPathKey keeps a client's key short and printable: paths reach logs.
func appendPathKey(path []byte, key string) []byte {
	const longest = 64
	key = key[:min(len(key), longest)]
	for i := range len(key) {
		if key[i] < ' ' || key[i] > '~' {
			return strconv.AppendQuoteToASCII(path, key)
		}
	}
	return append(path, gjson.Escape(key)...)
}
