package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/llm-hygiene/llm-hygiene/internal/plaintext"
)

func compare(before, after string) string {
	var text strings.Builder
	for _, row := range Compare([]byte(before), []byte(after)) {
		fmt.Fprintln(&text, row)
	}
	return text.String()
}

func TestInsertedTurnAndRemovedSetting(t *testing.T) {
	const body = `{"request":{%s"contents":[{"role":"user","n":1},{"role":"model","n":2},%s{"role":"model","n":3},{"role":"user","n":4}]}}`
	got := compare(fmt.Sprintf(body, "", ""), fmt.Sprintf(body, "", `{"role":"user","parts":[{"a":[1],"b":{}}]},`))
	want := `  … 1 unchanged turn
  request.contents.1  model
    n: 2
+ request.contents.2  user
+   parts:
+     - a:
+         - 1
+       b: {}
  request.contents.2 → request.contents.3  model
    n: 3
  … 1 unchanged turn
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
	if got := compare(fmt.Sprintf(body, `"old":true,`, ""), fmt.Sprintf(body, "", "")); !strings.HasPrefix(got, "- request.old\n-   true\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestATurnThatOnlyMovedIsNotAChange(t *testing.T) {
	turn := func(role string, texts ...string) string {
		return `{"role":"` + role + `","parts":["` + strings.Join(texts, `","`) + `"]}`
	}
	got := compare(`{"contents":[`+turn("model", "hello")+","+turn("user", "a")+","+turn("user", "b")+"]}",
		`{"contents":[`+turn("user", "new")+","+turn("model", "hello")+","+turn("user", "a", "b")+"]}")
	if !strings.Contains(got, "  contents.0 → contents.1  model\n    parts:\n      - \"hello\"\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestLongValuesStayShortAndShowTheirDifference(t *testing.T) {
	prose := strings.Repeat("słowo ", 5000)
	for _, c := range []struct{ before, after, removed, added string }{
		{"data:image/png;base64," + strings.Repeat(`iVB\/`, 4000), "data:image/jpeg;base64," + strings.Repeat("/9j/", 1000), "png;base64,<base64, 15 kB", "jpeg;base64,<base64, 3.0 kB"},
		{prose + `\ud83d` + prose, prose + "!" + prose, `słowo \ud83dsłowo`, "słowo !słowo"},
		{`\u4f60\u001b[2J`, "\u009b2J\u202e\xff", `你\u001b[2J`, `\u009b2J\u202e\xff`},
	} {
		got := compare(`{"input":[{"text":"`+c.before+`"}]}`, `{"input":[{"text":"`+c.after+`"}]}`)
		if len(got) > 700 || !strings.Contains(got, c.removed) || !strings.Contains(got, c.added) {
			t.Errorf("want %s and %s in\n%.1000s", c.removed, c.added, got)
		}
	}
}

func TestThousandsOfChangesStayAligned(t *testing.T) {
	body := func(prefix string) string {
		var turns []string
		for i := range 2000 {
			turns = append(turns, fmt.Sprintf(`{"role":"tool","id":"%s%d","content":"same"}`, prefix, i))
		}
		return `{"messages":[` + strings.Join(turns, ",") + `]}`
	}
	if got := compare(body("a"), body("b")); strings.Count(got, "\n-") != 2000 || strings.Count(got, "\n+   id:") != 2000 {
		t.Errorf("got\n%.500s", got)
	}
}

func TestAlignTurnsOneListIntoTheOther(t *testing.T) {
	lists := rapid.SliceOfN(rapid.SampledFrom(strings.Split("abcdefg", "")), 0, 300)
	for seed := range 300 {
		a, b := lists.Example(2*seed), lists.Example(2*seed+1)
		var got []string
		at := 0
		for _, change := range align(a, b) {
			got, at = slices.Concat(got, a[at:change.Start], b[change.ReplStart:change.ReplEnd]), change.End
		}
		if got = append(got, a[at:]...); !slices.Equal(got, b) {
			t.Fatalf("%q to %q gave %q", a, b, got)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add(`{"messages":[{"role":"a","b":[1,{"c":"\u00e9"}]},2],"d":1}`, `{"requests":[{"params":{"messages":[[]]}}]}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, row := range Compare([]byte(before), []byte(after)) {
			if text := row.String(); plaintext.Escape(text) != text {
				t.Fatalf("%q is not plain text", text)
			}
		}
	})
}
