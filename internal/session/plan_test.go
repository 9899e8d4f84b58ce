package session

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestHealthy(t *testing.T) {
	for name, text := range map[string]string{
		"empty":              "",
		"BOM alone":          bom,
		"blank":              "\n \r\n\t",
		"BOM, CRLF, blanks":  bom + piHeader + "\r\n\r\n" + piEntry("a", "", "1") + "\r\n  ",
		"scalars and arrays": jsonl(`1`, `"a"`, `null`, ` [1] `),
		"invalid UTF-8":      jsonl("{\"a\":\"\xff\"}"),
		"deep":               jsonl(`{"a":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + "}"),
		"longer than buffer": jsonl(`{"a":"`+strings.Repeat("x", 2*bufferSize)+`"}`, `{}`),
		"another tool's ids": jsonl(`{"type":"folder","id":"a","parentId":"gone"}`),
		"continues a file":   jsonl(claudeEntry("a", "elsewhere", "1"), claudeEntry("b", "a", "1")),
		"forked pi session":  jsonl(piHeader, `{"type":"branch_summary","id":"a","parentId":null,"fromId":"elsewhere"}`),
		"escaped id":         jsonl(piHeader, piEntry("a", "", "1"), piEntry("b", `\u0061`, "1")),
	} {
		t.Run(name, func(t *testing.T) { wantMended(t, text, text) })
	}
}

func TestDamage(t *testing.T) {
	const a, b, c = `{"n":1,"v":{"x":1}}`, `{"n":2,"v":[]}`, `{"other":3}`
	const tree = `{"n":1,"child":{"n":2,"child":null}}`
	long := `{"n":4,"v":"` + strings.Repeat("x", 2*bufferSize) + `"}`
	for name, test := range map[string]struct{ text, want string }{
		"no final newline":       {a, jsonl(a)},
		"no final CRLF":          {a + "\r\n" + b, a + "\r\n" + b + "\r\n"},
		"half a CRLF":            {a + "\r\n" + b + "\r", a + "\r\n" + b + "\r\n"},
		"joined":                 {a + b + " " + c + "\n", jsonl(a, b, c)},
		"joined, CRLF":           {a + b + "\r\n", a + "\r\n" + b + "\r\n"},
		"joined by a comma":      {jsonl(a, a+","+b), jsonl(a, a, b)},
		"joined arrays":          {jsonl(`[0]`, `[1][2]`, `[3,[4]`), jsonl(`[0]`, `[1]`, `[2]`)},
		"CR for newline":         {a + "\r" + b + "\r", jsonl(a, b)},
		"BOM stays":              {bom + `{"n"` + "\n" + jsonl(a), bom + jsonl(a)},
		"BOM of a joined file":   {jsonl(a, bom+c), jsonl(a, c)},
		"blank lines stay":       {jsonl(a, "", "{", " ", b), jsonl(a, "", " ", b)},
		"first line cut at {":    {jsonl("{", a), jsonl(a)},
		"first line cut at :":    {jsonl(`{"n":`, a, b), jsonl(a, b)},
		"NULs first":             {"\x00\x00\x00\x00" + jsonl(c), jsonl(c)},
		"NULs last":              {jsonl(a) + "\x00\x00", jsonl(a)},
		"text after a record":    {jsonl(a, c+"Killed"), jsonl(a, c)},
		"text before a record":   {jsonl(a, "warning: "+b), jsonl(a, b)},
		"object in a log line":   {jsonl(a, "error: "+c), jsonl(a)},
		"new keys, cut string":   {jsonl(a, `{"n":5,"v":"a,`+c), jsonl(a, c)},
		"more keys, cut value":   {jsonl(a, `{"n":5,"v":{"n":6,"v":1,"w":2}`), jsonl(a, `{"n":6,"v":1,"w":2}`)},
		"between two fragments":  {jsonl(a, `{"n":"x`+c+`{"n":`), jsonl(a, c)},
		"records that recurse":   {jsonl(tree, tree[:len(tree)-1]), jsonl(tree)},
		"a newline in a record":  {jsonl(a, `{"n":1,"v":`, `{"x":1}}`), jsonl(a)},
		"long lines":             {jsonl(a, long[:bufferSize+9]+long), jsonl(a, long)},
		"header written twice":   {jsonl(piHeader[:28]+piHeader, piEntry("a", "", "1")), jsonl(piHeader, piEntry("a", "", "1"))},
		"text before the header": {jsonl("starting", piHeader), jsonl(piHeader)},
		"copy of an entry": {
			jsonl(piHeader, piEntry("a", "", "1"), strings.TrimSuffix(piEntry("b", "a", piEntry("a", "", "1")), "}}")),
			jsonl(piHeader, piEntry("a", "", "1")),
		},
		"restart after a cut": {
			jsonl(piHeader, piEntry("a", "", "1"), strings.TrimSuffix(piEntry("b", "a", ""), "}}")+piEntry("c", "a", "1")),
			jsonl(piHeader, piEntry("a", "", "1"), piEntry("c", "a", "1")),
		},
		"version 1 has no chain": {
			jsonl(`{"type":"session","id":"s"}`, `{"type":"message","timestamp":`+`{"type":"model_change","timestamp":"t"}`, piEntry("b", "a", "1")),
			jsonl(`{"type":"session","id":"s"}`, `{"type":"model_change","timestamp":"t"}`, piEntry("b", "a", "1")),
		},
	} {
		t.Run(name, func(t *testing.T) { wantMended(t, test.text, test.want) })
	}
}

func TestRefusals(t *testing.T) {
	var little, big string
	for _, unit := range utf16.Encode([]rune(jsonl(`{"a":1}`))) {
		little, big = little+string([]byte{byte(unit), 0}), big+string([]byte{0, byte(unit)})
	}
	for name, test := range map[string]struct {
		text string
		want error
	}{
		"pretty":            {"{\n  \"a\": [\n    {\"b\":1},\n    {\"b\":2}\n  ]\n}\n", errPretty},
		"pretty, CRLF, BOM": {bom + "\r\n{\r\n\t\"a\": 1\r\n}", errPretty},
		"pretty, several":   {"{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}\n", errPretty},
		"pretty, cut":       {"{\n  \"a\": [\n    {\"b\":1}\n", errPretty},
		"pretty, comments":  {"{\n  // c\n  \"a\": [\n    {\"b\":1}\n  ]\n}\n", errPretty},
		"array of lines":    {"[\n" + strings.Repeat(`{"a":1},`+"\n", sniffSize/4) + "{\"a\":2}\n]\n", errPretty},
		"UTF-16 with BOM":   {"\xff\xfe" + little, errUTF16},
		"UTF-16LE":          {little, errUTF16},
		"UTF-16BE":          {big, errUTF16},
		"archive":           {"a.jsonl\x00\x00\x000000644\x000001750\x00\x00" + jsonl(`{"a":1}`, `{"a":2}`, `{"a":3}`), errBinary},
		"image":             {"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\n7\n", errBinary},
		"prose":             {jsonl("# Notes", "For example:", `{"a":1}`), errText},
		"much prose":        {strings.Repeat("text\n", 2*maxStrayLines), errText},
		"one cut line":      {`{"a":`, errEmpty},
		"only NULs":         {"\x00\x00\x00", errEmpty},
		"no header":         {jsonl(piEntry("a", "", "1")), ErrNoHeader},
		"cut header":        {piHeader[:40] + jsonl(piEntry("a", "", "1")), ErrNoHeader},
		"only a cut header": {piHeader[:40], ErrNoHeader},
		"version 1 header":  {jsonl(piHeader[:9], `{"type":"message","timestamp":"t","message":{}}`), ErrNoHeader},
	} {
		if _, _, err := mend(test.text); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestRelinking(t *testing.T) {
	pi := func(id, parent string) string { return piEntry(id, parent, "1") }
	claude := func(id, parent string) string { return claudeEntry(id, parent, "1") }
	side := func(id, parent string) string { return strings.Replace(claude(id, parent), "false", "true", 1) }
	pointing := func(kind, id, parent, field, target string) string {
		return `{"type":"` + kind + `","id":"` + id + `","parentId":"` + parent + `","` + field + `":"` + target + `"}`
	}
	const cut = 50 // past a pi entry's id and parent, and before a Claude Code entry's id
	for name, test := range map[string]struct {
		lines []string
		want  []Relinked
	}{
		"the fragment shows the parent": {
			[]string{piHeader, pi("a", ""), pi("b", "a"), pi("c", "a")[:cut], pi("d", "c"), pi("e", "c")},
			[]Relinked{{5, "parentId", "c", new("a"), LostParent}, {6, "parentId", "c", new("a"), LostParent}},
		},
		"it shows half the parent": {
			[]string{piHeader, pi("a", ""), pi("b", "a"), pi("c", "a")[:40], pi("d", "c"), pi("e", "c")},
			[]Relinked{{5, "parentId", "c", new("b"), PreviousEntry}, {6, "parentId", "c", new("b"), PreviousEntry}},
		},
		"it shows the parent after a wrong byte": {
			[]string{piHeader, pi("a", ""), pi("b", "a"), "x" + pi("c", "a")[1:], pi("d", "c")},
			[]Relinked{{5, "parentId", "c", new("a"), LostParent}},
		},
		"several in a row": {
			[]string{claude("a", ""), claude("b", "a"), claude("c", "a")[:cut], claude("d", "c")[:cut], `{"type":"summary","su`, claude("e", "d")},
			[]Relinked{{6, "parentUuid", "d", new("a"), LostParent}},
		},
		"the root": {
			[]string{piHeader, pi("a", "")[:cut], pi("b", "a")},
			[]Relinked{{3, "parentId", "a", nil, LostParent}},
		},
		"the root, illegible": {
			[]string{piHeader, "{", pi("b", "a")},
			[]Relinked{{3, "parentId", "a", nil, NoPreviousEntry}},
		},
		"another tool dropped the line": {
			[]string{piHeader, pi("a", ""), pi("c", "b")},
			[]Relinked{{3, "parentId", "b", new("a"), PreviousEntry}},
		},
		"a parent in another file": {
			[]string{claude("a", "elsewhere"), claude("b", "a")[:cut]}, nil,
		},
		"a parent in another file, after a cut summary": {
			[]string{`{"type":"summary","su`, claude("a", "elsewhere")}, nil,
		},
		"a fragment hidden in a cut summary": {
			[]string{claude("a", ""), `{"type":"summary","{`, claude("c", "b")},
			[]Relinked{{3, "parentUuid", "b", new("a"), PreviousEntry}},
		},
		"sidechains stay apart": {
			[]string{claude("a", ""), side("s", ""), `{"par`, claude("c", "b")},
			[]Relinked{{4, "parentUuid", "b", new("a"), PreviousEntry}},
		},
		"the previous entry is a descendant": {
			[]string{piHeader, pi("a", ""), pi("d", "c"), "{", pi("c", "b")},
			[]Relinked{{5, "parentId", "b", new("a"), PreviousEntry}},
		},
		"a compaction keeps from the next entry on its own branch": {
			[]string{piHeader, pi("a", ""), pi("b", "a")[:cut], pi("x", "a"), pi("c", "b"), pi("d", "c"), pointing("compaction", "e", "d", firstKeptField, "b")},
			[]Relinked{{5, "parentId", "b", new("a"), LostParent}, {7, firstKeptField, "b", new("c"), NextEntry}},
		},
		"a compaction whose first entry left no trace": {
			[]string{piHeader, pi("a", ""), "\x00\x00" + pi("d", "c"), pointing("compaction", "e", "d", firstKeptField, "b")},
			[]Relinked{{3, "parentId", "c", new("a"), PreviousEntry}, {4, firstKeptField, "b", new("d"), NextEntry}},
		},
		"a summary of a branch from the root": {
			[]string{piHeader, pi("a", "")[:cut], pointing("branch_summary", "b", "a", fromField, "a")},
			[]Relinked{{3, "parentId", "a", nil, LostParent}, {3, fromField, "a", new("root"), LostParent}},
		},
		"a label moves to the parent": {
			[]string{piHeader, pi("a", ""), pi("b", "a")[:cut], pointing("label", "c", "a", targetField, "b")},
			[]Relinked{{4, targetField, "b", new("a"), LostParent}},
		},
		"a label displaces no other": {
			[]string{piHeader, pi("a", ""), pi("b", "a")[:cut], pointing("label", "c", "a", targetField, "a"), pointing("label", "d", "c", targetField, "b")},
			[]Relinked{{5, targetField, "b", new("d"), OwnEntry}},
		},
		"a compaction boundary": {
			[]string{claude("a", ""), claude("b", "a")[:cut], `{"parentUuid":null,"logicalParentUuid":"b","uuid":"c"}`},
			[]Relinked{{3, logicalParentField, "b", new("a"), LostParent}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, report := mustMend(t, jsonl(test.lines...))
			if !reflect.DeepEqual(report.Relinked, test.want) {
				t.Errorf("got %+v, want %+v, in\n%s", report.Relinked, test.want, got)
			}
			for _, l := range test.want {
				if strings.Contains(got, `"`+l.From+`"`) {
					t.Errorf("%q is still named in\n%s", l.From, got)
				}
			}
		})
	}
}

func TestRelinkingKeepsTheSpellingOfAnID(t *testing.T) {
	const id = "\"\x97<\\ud83d\""
	start := jsonl(piHeader, `{"id":`+id+`,"parentId":null}`)
	wantMended(t, start+jsonl("{", `{"id":"c","parentId":"b"}`), start+jsonl(`{"id":"c","parentId":`+id+`}`))
}

func TestRelinkingChangesOnlyTheParent(t *testing.T) {
	child := func(parent string) string {
		return ` { "data":{"parentId":"b"}, "parentId":"first", "n":1.0e2, "parent\u0049d" : "` + parent + `" ,"id":"c","type":"custom"} ` + "\r\n"
	}
	start := jsonl(piHeader, piEntry("a", "", "1"))
	wantMended(t, start+jsonl(piEntry("b", "a", "1")[:60])+child("b"), start+child("a"))
}
