package workload

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// object keeps its keys in order, which a map would not.
type object []member

type member struct {
	key   string
	value any
}

type list []any

// encode writes compact JSON and escapes no more than it must, as JavaScript does.
func encode(value any, sorted bool) json.RawMessage {
	var out bytes.Buffer
	scalars := json.NewEncoder(&out)
	scalars.SetEscapeHTML(false)
	var write func(value any)
	separate := func(i int) {
		if i > 0 {
			out.WriteByte(',')
		}
	}
	write = func(value any) {
		switch v := value.(type) {
		case json.RawMessage:
			out.Write(v)
		case object:
			if sorted {
				v = slices.SortedFunc(slices.Values(v), func(a, b member) int { return strings.Compare(a.key, b.key) })
			}
			out.WriteByte('{')
			for i, m := range v {
				separate(i)
				write(m.key)
				out.WriteByte(':')
				write(m.value)
			}
			out.WriteByte('}')
		case list:
			out.WriteByte('[')
			for i, item := range v {
				separate(i)
				write(item)
			}
			out.WriteByte(']')
		default:
			_ = scalars.Encode(v)       // a string, number or boolean, into memory
			out.Truncate(out.Len() - 1) // the encoder's newline
		}
	}
	write(value)
	return out.Bytes()
}

// with appends item if wanted.
func (l list) with(wanted bool, item any) list {
	if wanted {
		return append(l, item)
	}
	return l
}
