package jsontree

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, src string) *Tree {
	t.Helper()
	tree, err := Parse(src, 100)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// decode reads a value through the index into what encoding/json would build.
func decode(v Value) any {
	switch v.Kind() {
	case Object:
		members := map[string]any{}
		for member := range v.Members() {
			var key string
			_ = json.Unmarshal([]byte(member.RawKey()), &key)
			members[key] = decode(member)
		}
		return members
	case Array:
		elements := []any{}
		for element := range v.Elements() {
			elements = append(elements, decode(element))
		}
		return elements
	}
	return standardDecode(v.Raw())
}

func standardDecode(src string) (decoded any) {
	decoder := json.NewDecoder(strings.NewReader(src))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded)
	return decoded
}

func FuzzIndexAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `{}`, `[]`, `[[],{}]`, ` {"a" : [1, -0.5e+3, true, null] ,"b":{"c":"d"}} `, `{"a":1,}`, `[1,]`, `[01]`, `[1.]`, `-`,
		`{"a"1}`, `{a:1}`, `[1}`, `{}{}`, "\ufeff{}", `"\x"`, `"\u12g4"`, `"\`, "\"a\nb\"", `"\ud83c"`, `{"r\u006fle":1,"role":2}`, `nul`,
		`["` + strings.Repeat(`\"k\":1,`, 20) + `\\","` + strings.Repeat(`a\\\"`, 20) + `"]`,
		"{\n\t\"" + strings.Repeat("long", 9) + `": "` + strings.Repeat(`line\n\t\u00e9é`, 9) + "\"\r\n}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) {
		tree, err := Parse(src, 10000)
		if err == nil {
			defer tree.Release()
			err = tree.CheckStrings()
		}
		valid := json.Valid([]byte(src))
		if (err == nil) != valid {
			t.Fatalf("Parse says %v, encoding/json says valid=%v", err, valid)
		}
		if !valid {
			return
		}
		want := standardDecode(src)
		if got := decode(tree.Root()); !reflect.DeepEqual(got, want) {
			t.Fatalf("index holds %v, want %v", got, want)
		}
		if end, err := ValueEnd(src); err != nil || end != int(tree.Root().node().end) {
			t.Fatalf("ValueEnd = %d, %v", end, err)
		}
		tree.Root().Walk(func(v Value) {
			if v.Kind() >= Array {
				v.touch()
			}
		})
		if out := tree.AppendTo(nil); !json.Valid(out) || !reflect.DeepEqual(standardDecode(string(out)), want) {
			t.Fatalf("written child by child it becomes %s", out)
		}
		if root := tree.Root(); root.Size() != len(root.Raw()) {
			t.Fatalf("Size is %d for %s", root.Size(), root.Raw())
		}
	})
}

func TestEveryCutIsReportedAtTheEnd(t *testing.T) {
	const whole = `{"a":[true,null,-1.5e3,"x\u00e9\n\\ and a longer tail"],"b":{}}`
	for cut := range len(whole) {
		_, err := ValueEnd(whole[:cut])
		if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Offset != cut {
			t.Errorf("cut at %d: %v", cut, err)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, c := range []struct {
		name, src string
		want      error
	}{
		{"at the depth limit", nested(100), nil},
		{"past it", nested(101), ErrTooDeep},
		{"only openers", strings.Repeat("[", 6<<20), ErrTooDeep},
		{"too many values", "[" + strings.Repeat("0,", MaxValues) + "0]", ErrTooManyValues},
	} {
		if _, err := Parse(c.src, 100); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
	}
	if _, err := ValueEnd(nested(1 << 20)); err != nil {
		t.Errorf("ValueEnd has no depth limit, but says %v", err)
	}
}

func TestEditsLeaveTheRestAlone(t *testing.T) {
	tree := mustParse(t, "{\n \"big\": 9007199254740993,\n \"l\\u0069st\": [ {\"id\": \"a\"}, 1.0 ],\n \"gone\": 1,\n \"to\": []\n}\n")
	root := tree.Root()
	items := slices.Collect(root.Get("list").Elements())
	root.Get("list").SetElements(items[1:])
	root.Get("to").SetElements([]Value{items[0], root.New(`{"new":[0]}`)})
	items[0].Set("id", Quote("<é>\n"))
	items[0].Ensure("extra", "{}").Set("k", "true")
	root.Delete("gone")

	want := "{\n \"big\": 9007199254740993,\n \"l\\u0069st\": [ 1.0 ],\n \"to\": [{\"id\": \"<é>\\n\",\"extra\":{\"k\":true}},{\"new\":[0]}]\n}\n"
	if got := string(tree.AppendTo(nil)); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := root.Size(); got != len(want)-1 {
		t.Errorf("Size = %d, want %d", got, len(want)-1)
	}
	if got := items[0].Get("id").Path(); got != "list.0.id" {
		t.Errorf("a moved value's path is %q, want where it stood", got)
	}
	if got := items[0].Next().Get("new").Path(); got != "to" {
		t.Errorf("an added value's path is %q, want its container's", got)
	}
}

func TestRepeatedKeys(t *testing.T) {
	tree := mustParse(t, `{"twice":{"a":1,"\u0061":2},"once":{"a":1}}`)
	if got := tree.Root().Get("twice").Get("a").Raw(); got != "2" {
		t.Errorf("read %s, want the last", got)
	}
	if tree.Root().Get("once").Set("a", "3"); tree.Conflict() != nil {
		t.Errorf("an edit elsewhere conflicts: %v", tree.Conflict())
	}
	tree.Root().Get("twice").Delete("a")
	if err, ok := errors.AsType[*DuplicateKeyError](tree.Conflict()); !ok || err.Path != "twice" {
		t.Errorf("Conflict = %v", tree.Conflict())
	}
}

func TestPathsStayPrintable(t *testing.T) {
	got := mustParse(t, `{"a.b":{"\u001b[2J":0}}`).Root().First().First().Path()
	if want := `a\.b."\x1b[2J"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Strings are checked by arithmetic on words, where a carry crosses from byte to byte.
func TestEveryPairOfBytesIsJudgedAsEncodingJSONDoes(t *testing.T) {
	for _, before := range []string{"a", `\n`, `\\`, `\"`, "\xff", "\\n\xff", "] "} {
		for _, first := range []byte{'\\', 0, 0x1f, ' ', 0x7f, 0x80, 0xdc, 0xff} {
			for second := range 256 {
				for indent := range 17 {
					src := `"` + strings.Repeat("x", indent) + before + string([]byte{first, byte(second)}) + `00e9 and enough text to follow"`
					end, err := ValueEnd(src)
					if got, want := err == nil && end == len(src), json.Valid([]byte(src)); got != want {
						t.Fatalf("%q: valid is %v, want %v", src, got, want)
					}
				}
			}
		}
	}
}
