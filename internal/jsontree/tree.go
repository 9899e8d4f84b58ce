// Package jsontree indexes a JSON text in one pass, lets callers edit and move
// its values, and writes it out again. Whatever was not edited keeps its bytes.
package jsontree

import (
	"math"
	"sync"
)

// Kind is the JSON type of a value.
type Kind uint8

// The kinds. Absent is that of a member which is not there.
const (
	Absent Kind = iota
	Null
	False
	True
	Number
	String
	Array
	Object
)

type nodeFlags uint8

const (
	edited     nodeFlags = 1 << iota // the container must be written child by child
	unusualKey                       // the key has escapes or overflows keyLen
	noEscapes                        // the string is known to have none
	added                            // an edit made it, so it has no path of its own
)

// A node holds no pointer, so the garbage collector never reads the index.
type node struct {
	text        uint32 // which of Tree.texts the offsets point into
	start, end  uint32
	key         uint32 // offset of a member's key, or an element's position
	parent      uint32 // where it was parsed; a move does not change it
	first, next uint32
	keyLen      uint16
	kind        Kind
	flags       nodeFlags
}

// Tree is one indexed JSON text and the edits made to it.
type Tree struct {
	texts    []string // the source, then each piece that an edit added
	nodes    []node   // node 0 stands for "absent"
	added    int
	conflict error
}

const maxPooledNodes = 1 << 19

var trees = sync.Pool{New: func() any { return &Tree{nodes: make([]node, 1, 256)} }}

// Parse indexes src. It checks the whole grammar except the contents of
// strings; see CheckStrings. The error is ErrTooDeep, ErrTooManyValues or a
// *SyntaxError.
func Parse(src string, maxDepth int) (*Tree, error) {
	if len(src) > math.MaxInt32 {
		return nil, ErrTooManyValues
	}
	t := trees.Get().(*Tree)
	t.texts = append(t.texts, src)
	end, err := scan(src, 0, maxDepth, t)
	if err == nil {
		if end = skipSpace(src, end); end < len(src) {
			err = syntaxError(src, end, "more text follows the value")
		}
	}
	if err != nil {
		t.Release()
		return nil, err
	}
	return t, nil
}

// CheckStrings finishes the validation that Parse began, and must come before
// any edit is trusted. It is apart because it has to look at every byte, which
// a request that goes out unchanged need not pay for.
func (t *Tree) CheckStrings() error {
	// In valid JSON only line breaks and tabs between values can trip one sweep
	// of the whole text.
	if badStringByte(t.texts[0]) < 0 {
		return nil
	}
	_, err := ValueEnd(t.texts[0])
	return err
}

// Release recycles the tree. None of its values may be used afterwards.
func (t *Tree) Release() {
	if cap(t.nodes) > maxPooledNodes {
		return
	}
	clear(t.texts)
	*t = Tree{texts: t.texts[:0], nodes: t.nodes[:1]}
	trees.Put(t)
}

// Root returns the outermost value.
func (t *Tree) Root() Value { return Value{t, 1} }

// Edited reports whether anything was changed.
func (t *Tree) Edited() bool { return t.nodes[1].flags&edited != 0 }

// Conflict returns a *DuplicateKeyError if an edit touched an object that
// repeats a key. Parsers disagree about such objects, so the edits are unsafe.
func (t *Tree) Conflict() error { return t.conflict }

func (t *Tree) grow() {
	size := 2 * cap(t.nodes)
	if len(t.nodes) <= MaxValues {
		size = min(size, MaxValues+1)
	}
	t.nodes = append(make([]node, 0, size), t.nodes...)
}
