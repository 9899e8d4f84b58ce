package jsontree

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
)

// DuplicateKeyError names an edited object that repeats a key.
type DuplicateKeyError struct{ Path string }

func (e *DuplicateKeyError) Error() string {
	if e.Path == "" {
		return "the top-level object repeats a key"
	}
	return "the object at " + e.Path + " repeats a key"
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	plain := 0
	for plain < len(s) && s[plain]-' ' <= '~'-' ' && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	if plain == len(s) {
		return `"` + s + `"`
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}

// New adds a value that stands nowhere until SetElements places it. Like every
// edit, it panics unless raw is JSON.
func (v Value) New(raw string) Value { return v.tree.add("", raw) }

// add indexes raw, with prefix holding the key if it is to be a member.
func (t *Tree) add(prefix, raw string) Value {
	text, at := prefix+raw, uint32(len(t.nodes))
	t.texts = append(t.texts, text)
	t.added += len(text) + len(",")
	if end, err := scan(text, len(prefix), math.MaxInt, t); err != nil || skipSpace(text, end) != len(text) {
		panic(fmt.Sprintf("jsontree: an edit is not JSON: %v", err))
	}
	n := &t.nodes[at]
	n.flags |= added
	if open := strings.IndexByte(prefix, '"'); open >= 0 {
		key := prefix[open+1 : stringEnd(prefix, open+1)]
		n.key, n.keyLen = uint32(open+1), uint16(len(key))
		if len(key) > math.MaxUint16 || strings.Contains(key, `\`) {
			n.flags |= unusualKey
		}
	}
	return Value{t, at}
}

// Replace gives the value new JSON. Handles on it stay valid.
func (v Value) Replace(raw string) {
	v.rewrite(v.prefix(v.Parent().IsObject()), raw)
}

// SetRawKey renames a member, given a JSON string. Handles on values inside it
// are no longer part of the tree.
func (v Value) SetRawKey(rawKey string) {
	v.rewrite(rawKey+":", v.Raw())
}

func (v Value) rewrite(prefix, raw string) {
	parent := v.Parent()
	parent.touch()
	fresh := v.tree.add(prefix, raw)
	for child := range fresh.Children() {
		child.node().parent = v.at
		child.node().flags |= added
	}
	old, n := v.node(), *fresh.node()
	n.parent, n.next = old.parent, old.next
	n.flags = n.flags&^added | old.flags&added
	if !parent.IsObject() {
		n.key = old.key
	}
	*old = n
}

// Set replaces a member of an object, or adds it at the end, and returns it.
func (v Value) Set(key, raw string) Value {
	if !v.IsObject() {
		panic("jsontree: Set on a value that is not an object")
	}
	if member := v.Get(key); member.Exists() {
		member.Replace(raw)
		return member
	}
	member := v.tree.add(Quote(key)+":", raw)
	v.setChildren(append(slices.Collect(v.Children()), member))
	return member
}

// Ensure returns the member under key, first setting it to empty ("{}" or "[]")
// unless it is already of that kind.
func (v Value) Ensure(key, empty string) Value {
	if member := v.Get(key); member.IsObject() && empty == "{}" || member.IsArray() && empty == "[]" {
		return member
	}
	return v.Set(key, empty)
}

// Delete removes the members with these keys, and reports whether there were any.
func (v Value) Delete(keys ...string) bool {
	return v.IsObject() && v.DeleteFunc(func(member Value) bool { return slices.Contains(keys, member.Key()) })
}

// DeleteFunc removes the elements or members that doomed picks, and reports
// whether there were any.
func (v Value) DeleteFunc(doomed func(Value) bool) (deleted bool) {
	var kept Value
	for child := range v.Children() {
		if !doomed(child) {
			kept = child
			continue
		}
		v.touch()
		deleted = true
		if kept.Exists() {
			kept.node().next = child.node().next
		} else {
			v.node().first = child.node().next
		}
	}
	return deleted
}

// SetElements makes elements the contents of an array. One that is taken from
// another array leaves that array unreadable until it is set or dropped too.
func (v Value) SetElements(elements []Value) {
	if !v.IsArray() {
		panic("jsontree: SetElements on a value that is not an array")
	}
	v.setChildren(elements)
}

func (v Value) setChildren(children []Value) {
	v.touch()
	link := &v.node().first
	for _, child := range children {
		n := child.node()
		if n.parent == 0 {
			n.parent = v.at
		}
		*link, link = child.at, &n.next
	}
	*link = 0
}

// Discard declares that an object is being dropped or rebuilt on the strength
// of its members, which is unsafe if it repeats a key.
func (v Value) Discard() {
	if v.IsObject() && v.tree.conflict == nil && v.repeatsKey() {
		v.tree.conflict = &DuplicateKeyError{v.Path()}
	}
}

// touch marks a container and those around it as edited. A moved value still
// points at its old parent, but its new one was marked by the move.
func (v Value) touch() {
	for ; v.Exists() && v.node().flags&edited == 0; v = v.Parent() {
		v.Discard()
		v.node().flags |= edited
	}
}

func (v Value) repeatsKey() bool {
	var stack [8]string
	keys := stack[:0]
	for member := v.First(); member.Exists(); member = member.Next() {
		key := member.Key()
		if len(keys) < len(stack) && slices.Contains(keys, key) {
			return true
		}
		keys = append(keys, key)
	}
	if len(keys) <= len(stack) {
		return false
	}
	slices.Sort(keys)
	return len(slices.Compact(keys)) < len(keys)
}
