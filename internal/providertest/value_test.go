package providertest

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func TestParseAgreesWithEncodingJSON(t *testing.T) {
	const text = ` { "a\u0062" : [ -1.50E+3, true,false , null, "x\\", "\"]\ud83c\udf3b", {}, [ ] ] , "b_c":{"":0}} `
	v, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	if err := json.Compact(&want, []byte(v.Get("ab").Raw)); err != nil {
		t.Fatal(err)
	}
	if got := v.Get("ab").Bytes(); !bytes.Equal(got, want.Bytes()) || len(v.Get("ab").List()) != 8 {
		t.Errorf("got %s, want %s", got, &want)
	}
	if got := v.Strings(); !slices.Equal(got, []string{`x\`, `"]🌻`}) {
		t.Errorf("the strings are %q", got)
	}
	if v.Get("bC").Raw != `{"":0}` || !v.Get("ab.3").Missing() || v.Get("ab.8") != nil {
		t.Errorf("Get misreads %s", text)
	}
}
