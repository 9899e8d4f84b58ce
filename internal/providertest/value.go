package providertest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds. Absent is that of a nil *Value.
const (
	Absent Kind = iota
	Null
	Literal // a number, true or false
	String
	Array
	Object
)

// Value is a JSON value that remembers its key order and spelling. Its reading
// methods take a nil receiver for a value that is not there.
type Value struct {
	kind Kind
	// Raw is the source text. Edits to a container do not update it.
	Raw  string
	text string
	// Keys name the Items of an object.
	Keys  []string
	Items []*Value
}

// Parse reads one JSON value.
func Parse(data []byte) (*Value, error) {
	if !json.Valid(data) {
		return nil, errors.New("not valid JSON")
	}
	v, _ := split(string(data))
	return v, nil
}

const separators = " \t\r\n,:"

// split cuts the first value off text that encoding/json has found valid. Its
// Decoder would do too, but makes the property tests several times slower.
func split(text string) (v *Value, rest string) {
	text = strings.TrimLeft(text, separators)
	v = &Value{kind: cmp.Or(kindByFirstByte[text[0]], Literal)}
	switch v.kind {
	case String:
		end := 1
		for ; text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		if v.text, rest = text[1:end], text[end+1:]; strings.Contains(v.text, `\`) || !utf8.ValidString(v.text) {
			_ = json.Unmarshal([]byte(text[:end+1]), &v.text) // it is valid
		}
	case Array, Object:
		for rest = strings.TrimLeft(text[1:], separators); rest[0] != ']' && rest[0] != '}'; rest = strings.TrimLeft(rest, separators) {
			var item *Value
			if item, rest = split(rest); v.kind == Object {
				v.Keys = append(v.Keys, item.text)
				item, rest = split(rest)
			}
			v.Items = append(v.Items, item)
		}
		rest = rest[1:]
	default:
		rest = strings.TrimLeft(text, "-+.0123456789Etruefalsn")
	}
	v.Raw = text[:len(text)-len(rest)]
	return v, rest
}

var kindByFirstByte = [256]Kind{'"': String, '[': Array, '{': Object, 'n': Null}

// JSON builds a value from a template in which each ? stands for an argument.
func JSON(template string, args ...any) *Value {
	pieces := strings.SplitN(template, "?", len(args)+1)
	text := pieces[0]
	for i, arg := range args {
		var encoded []byte
		switch arg := arg.(type) {
		case *Value:
			encoded = arg.Bytes()
		case []*Value:
			encoded = (&Value{kind: Array, Items: arg}).Bytes()
		default:
			encoded, _ = json.Marshal(arg)
		}
		text += string(encoded) + pieces[i+1]
	}
	v, err := Parse([]byte(text))
	if err != nil {
		panic(fmt.Sprintf("%v: %s", err, text))
	}
	return v
}

// Kind returns the value's type.
func (v *Value) Kind() Kind {
	if v == nil {
		return Absent
	}
	return v.kind
}

// Missing reports whether the value is absent or null.
func (v *Value) Missing() bool { return v.Kind() <= Null }

// Is reports whether the value is a scalar spelled like this.
func (v *Value) Is(raw string) bool { return v != nil && v.Raw == raw }

// Text returns a string's content, and "" for anything else.
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	return v.text
}

// List returns an array's items, and nil for anything else.
func (v *Value) List() []*Value {
	if v.Kind() != Array {
		return nil
	}
	return v.Items
}

// Members yields an object's keys and values.
func (v *Value) Members(yield func(string, *Value) bool) {
	if v.Kind() != Object {
		return
	}
	for i, key := range v.Keys {
		if !yield(key, v.Items[i]) {
			return
		}
	}
}

// Get follows a dotted path of keys and indexes. As at Google, a camelCase key
// also finds its snake_case twin.
func (v *Value) Get(path string) *Value {
	for step := range strings.SplitSeq(path, ".") {
		at := v.indexOf(step)
		if at < 0 {
			return nil
		}
		v = v.Items[at]
	}
	return v
}

// Str is Get and then Text.
func (v *Value) Str(path string) string { return v.Get(path).Text() }

func (v *Value) indexOf(step string) int {
	if v.Kind() == Object {
		if at := slices.Index(v.Keys, step); at >= 0 {
			return at
		}
		return slices.Index(v.Keys, snakeCase(step))
	}
	if v.Kind() != Array {
		return -1
	}
	if at, err := strconv.Atoi(step); err == nil && at < len(v.Items) {
		return at
	}
	return -1
}

func snakeCase(key string) string {
	at := strings.IndexFunc(key, unicode.IsUpper)
	if at < 0 || key[at] > unicode.MaxASCII {
		return key
	}
	return key[:at] + "_" + strings.ToLower(key[at:at+1]) + snakeCase(key[at+1:])
}

// Set replaces or appends a member of an object.
func (v *Value) Set(key string, value *Value) {
	if at := v.indexOf(key); at >= 0 {
		v.Items[at] = value
	} else if v.Kind() == Object {
		v.Keys, v.Items = append(v.Keys, key), append(v.Items, value)
	}
}

// SetText sets a member to a string.
func (v *Value) SetText(key, text string) { v.Set(key, JSON("?", text)) }

// Delete removes a member of an object.
func (v *Value) Delete(key string) {
	if at := v.indexOf(key); at >= 0 && v.kind == Object {
		v.Keys, v.Items = slices.Delete(v.Keys, at, at+1), slices.Delete(v.Items, at, at+1)
	}
}

// Insert puts items into an array.
func (v *Value) Insert(at int, items ...*Value) { v.Items = slices.Insert(v.Items, at, items...) }

// Remove takes an item out of an array.
func (v *Value) Remove(item *Value) {
	v.Items = slices.DeleteFunc(v.Items, func(other *Value) bool { return other == item })
}

// Walk yields the value and everything inside it.
func (v *Value) Walk(yield func(*Value) bool) { v.walk(yield) }

func (v *Value) walk(yield func(*Value) bool) bool {
	if v == nil {
		return true
	}
	return yield(v) && !slices.ContainsFunc(v.Items, func(item *Value) bool { return !item.walk(yield) })
}

// Strings returns every string inside the value, decoded.
func (v *Value) Strings() []string {
	var all []string
	for inner := range v.Walk {
		if inner.kind == String {
			all = append(all, inner.text)
		}
	}
	return all
}

// Layout is the white space put around punctuation.
type Layout struct{ Colon, Comma, Open, Close string }

// Bytes writes the value compactly. Scalars keep their spelling.
func (v *Value) Bytes() []byte { return v.Format(Layout{}) }

// Format writes the value with a layout.
func (v *Value) Format(layout Layout) []byte { return v.appendTo(nil, layout) }

func (v *Value) appendTo(out []byte, layout Layout) []byte {
	if v == nil {
		return out
	}
	if v.kind < Array {
		return append(out, v.Raw...)
	}
	brackets := "[]"
	if v.kind == Object {
		brackets = "{}"
	}
	out = append(append(out, brackets[0]), layout.Open...)
	for i, item := range v.Items {
		if i > 0 {
			out = append(append(out, ','), layout.Comma...)
		}
		if v.kind == Object {
			key, _ := json.Marshal(v.Keys[i])
			out = append(append(append(out, key...), ':'), layout.Colon...)
		}
		out = item.appendTo(out, layout)
	}
	return append(append(out, layout.Close...), brackets[1])
}
