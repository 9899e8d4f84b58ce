package jsontree

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// MaxValues bounds the index, which costs 32 bytes a value.
const MaxValues = 4 << 20

var (
	// ErrTooDeep means that arrays and objects nest past the caller's limit.
	ErrTooDeep = errors.New("JSON nests too deeply")
	// ErrTooManyValues means that the text is past what the index can hold.
	ErrTooManyValues = fmt.Errorf("JSON holds more than %d values", MaxValues)
)

// SyntaxError says where text stops being JSON. Offset is the length of the
// text when it is cut off.
type SyntaxError struct {
	Offset int
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset, e.Reason)
}

func syntaxError(s string, i int, reason string) error {
	if i >= len(s) {
		return &SyntaxError{len(s), "the text ends too early"}
	}
	return &SyntaxError{i, reason}
}

// ValueEnd validates the one JSON value at the start of src, at any depth, and
// returns the offset just past it. Its error is a *SyntaxError.
func ValueEnd(src string) (end int, err error) {
	return scan(src, 0, math.MaxInt, nil)
}

// scan reads the value at s[i:] without recursion. With a tree it appends a
// node for each value and leaves the contents of strings to Tree.CheckStrings;
// without one it checks them as it goes.
func scan(s string, i, maxDepth int, t *Tree) (int, error) {
	var (
		stack      [32]byte
		closers    = stack[:0] // one for each open container
		closer     byte
		open, last uint32 // the innermost open container, and its latest child
		text       uint32
	)
	if t != nil {
		text = uint32(len(t.texts) - 1)
	}
	for {
		var (
			key, keyLen uint32
			flags       nodeFlags
			kind        Kind
			err         error
		)
		i = skipSpace(s, i)
		if closer == '}' {
			if i == len(s) || s[i] != '"' {
				return 0, syntaxError(s, i, "expected a key in double quotes")
			}
			i++
			end := shortStringEnd(s, i)
			if end < 0 || t == nil {
				if end, err = longStringEnd(s, i, t == nil); err != nil {
					return 0, err
				}
				if end-i > math.MaxUint16 || strings.IndexByte(s[i:end], '\\') >= 0 {
					flags = unusualKey
				}
			}
			key, keyLen = uint32(i), uint32(end-i)
			if i = skipSpace(s, end+1); i == len(s) || s[i] != ':' {
				return 0, syntaxError(s, i, "expected a colon")
			}
			i = skipSpace(s, i+1)
		}
		if i == len(s) {
			return 0, syntaxError(s, i, "")
		}

		start := i
		switch s[i] {
		case '"':
			kind = String
			end := shortStringEnd(s, i+1)
			if end < 0 || t == nil {
				end, err = longStringEnd(s, i+1, t == nil)
			} else {
				flags |= noEscapes
			}
			i = end + 1
		case '{':
			kind, i = Object, i+1
		case '[':
			kind, i = Array, i+1
		case 't':
			kind = True
			i, err = literalEnd(s, i, "true")
		case 'f':
			kind = False
			i, err = literalEnd(s, i, "false")
		case 'n':
			kind = Null
			i, err = literalEnd(s, i, "null")
		default:
			kind = Number
			i, err = numberEnd(s, i)
		}
		if err != nil {
			return 0, err
		}

		if t != nil {
			at := uint32(len(t.nodes))
			if at == uint32(cap(t.nodes)) {
				if text == 0 && at > MaxValues {
					return 0, ErrTooManyValues
				}
				t.grow()
			}
			nodes := t.nodes[:at+1]
			t.nodes = nodes
			if last != 0 {
				nodes[last].next = at
				if closer == ']' {
					key = nodes[last].key + 1
				}
			} else if open != 0 {
				nodes[open].first = at
			}
			n := &nodes[at]
			n.text, n.start, n.end, n.key, n.keyLen = text, uint32(start), uint32(i), key, uint16(keyLen)
			n.parent, n.first, n.next, n.kind, n.flags = open, 0, 0, kind, flags
			last = at
		}

		if kind >= Array {
			if len(closers) >= maxDepth {
				return 0, ErrTooDeep
			}
			closer = s[start] + 2 // ']' and '}' each sit two past their opener
			closers = append(closers, closer)
			open, last = last, 0
			if i = skipSpace(s, i); i == len(s) || s[i] != closer {
				continue
			}
		}
		for {
			if len(closers) == 0 {
				return i, nil
			}
			if i = skipSpace(s, i); i < len(s) && s[i] == ',' {
				i++
				break
			}
			if i == len(s) || s[i] != closer {
				return 0, syntaxError(s, i, "expected a comma or a closing bracket")
			}
			i++
			if closers = closers[:len(closers)-1]; len(closers) > 0 {
				closer = closers[len(closers)-1]
			}
			if t != nil {
				t.nodes[open].end = uint32(i)
				open, last = t.nodes[open].parent, open
			}
		}
	}
}

func longStringEnd(s string, i int, check bool) (int, error) {
	end := stringEnd(s, i)
	if end < 0 {
		end, check = len(s), true
	}
	if check {
		if err := checkString(s, i, end); err != nil {
			return 0, err
		}
	}
	if end == len(s) {
		return 0, syntaxError(s, end, "")
	}
	return end, nil
}

func checkString(s string, start, end int) error {
	if bad := badStringByte(s[start:end]); bad >= 0 {
		return syntaxError(s, start+bad, "a control character or a broken escape in a string")
	}
	return nil
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(s string, i int) int {
	for i < len(s) && isSpace(s[i]) {
		i++
	}
	return i
}

func literalEnd(s string, i int, literal string) (int, error) {
	for j := range len(literal) {
		if i+j == len(s) || s[i+j] != literal[j] {
			return 0, syntaxError(s, i+j, "expected a value")
		}
	}
	return i + len(literal), nil
}

func numberEnd(s string, i int) (_ int, err error) {
	if s[i] == '-' {
		i++
	}
	if i < len(s) && s[i] == '0' {
		i++
	} else if i, err = digitsEnd(s, i, "expected a value"); err != nil {
		return 0, err
	}
	if i < len(s) && s[i] == '.' {
		if i, err = digitsEnd(s, i+1, "expected a digit"); err != nil {
			return 0, err
		}
	}
	if i < len(s) && s[i]|0x20 == 'e' {
		if i++; i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		return digitsEnd(s, i, "expected a digit")
	}
	return i, nil
}

func digitsEnd(s string, start int, reason string) (int, error) {
	i := start
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	if i == start {
		return 0, syntaxError(s, i, reason)
	}
	return i, nil
}
