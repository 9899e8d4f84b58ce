package source

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
)

const (
	captured  = `{"url":"https://h/v1/messages","provider":"minimax","status":400,"error":"no","body":"{\"a\":\"\u00e9]\\n\"}"}`
	openAI    = `{"custom_id":"one","method":"POST","url":"/v1/responses","body":{"b": 1.0}}`
	anthropic = `{"custom_id":"two","params":{"c":"}\"\\"}}`
	harChat   = `{"request":{"method":"POST","url":"https://h/v1/messages","headers":[{"name":"anthropic-beta","value":"b"}],` +
		`"postData":{"text":"{\"d\":1}"}},"response":{"status":400,"content":{"text":"bm8=","encoding":"base64"}}}`
	harOthers = `{"request":{"method":"OPTIONS","url":"https://h/v1/messages"}},{"request":{"method":"POST","url":"https://h/login"}}`
	har       = `{"log":{"version":"1.2","pages":[{"entries":[1]}],"entries":[` + harOthers + `,` + harChat + `]}}`

	wantCaptured  = `minimax https://h/v1/messages 400 no {"a":"é]\n"}`
	wantOpenAI    = `openai /v1/responses 0 one {"b": 1.0}`
	wantAnthropic = `anthropic /v1/messages 0 two {"c":"}\"\\"}`
	wantHAR       = `https://h/v1/messages 400 no b {"d":1}`
)

func describe(stream io.Reader, limit int) (items []string) {
	for item := range split("f", stream, limit) {
		r, err := item.Request()
		text := fmt.Sprint(r.Provider, " ", r.URL, " ", r.Status, " ", string(r.Error), " ", r.CustomID, " ", r.Header.Get("Anthropic-Beta"), " ", string(r.Body))
		if errors.Is(err, ErrUnrelated) {
			continue
		} else if err != nil {
			text = err.Error()
		}
		items = append(items, item.String()+" "+strings.Join(strings.Fields(text), " "))
	}
	return items
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func indented(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "  ")
	return out.String()
}

var files = []struct {
	name, text string
	want       []string
}{
	{"empty", " \n", nil},
	{"lines", captured + "\n\n" + openAI + "\n" + anthropic, []string{"f:1 " + wantCaptured, "f:3 " + wantOpenAI, "f:4 " + wantAnthropic}},
	{"batch", `{"requests":[` + anthropic + ",\n" + anthropic + "]}", []string{"f:1 entry 1 " + wantAnthropic, "f:2 entry 2 " + wantAnthropic}},
	{"list", "[\n" + openAI + "\n]", []string{"f:2 entry 1 " + wantOpenAI}},
	{"har", har, []string{"f:1 entry 3 " + wantHAR}},
	{"indented har", indented(har), []string{"f:24 entry 3 " + wantHAR}},
	{"har with a note first", `{"note":[1],` + har[1:], []string{"f:1 entry 3 " + wantHAR}},
	{"indented records", indented(captured) + "\n" + indented(captured), []string{"f:1 " + wantCaptured, "f:8 " + wantCaptured}},
	{"torn first line", captured[:20] + "\n" + captured, []string{"f:1 invalid JSON at byte 20: the text ends too early", "f:2 " + wantCaptured}},
	{"bad entry", `[{"a":tru},` + openAI + "]", []string{"f:1 entry 1 invalid JSON at byte 8: expected a value", "f:1 entry 2 " + wantOpenAI}},
	{"cut list", "[" + openAI + ",\n" + openAI[:30], []string{"f:1 entry 1 " + wantOpenAI, "f:2 the file ends too early"}},
}

func TestEveryFormatHoweverItIsSaved(t *testing.T) {
	for _, file := range files {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file.text)
		half := len(file.text) / 2
		for form, text := range map[string]string{
			"plain": file.text, "BOM": "\ufeff" + file.text, "CRLF": strings.ReplaceAll(file.text, "\n", "\r\n"), "UTF-16": wide,
			"gzip": gzipped("\ufeff" + file.text), "joined gzip": gzipped(file.text[:half]) + gzipped(file.text[half:]),
		} {
			if got := describe(iotest.OneByteReader(strings.NewReader(text)), MaxItemBytes); !slices.Equal(got, file.want) {
				t.Errorf("%s, %s:\n got %q\nwant %q", file.name, form, got, file.want)
			}
		}
	}
}

func TestBadLinesSayWhyAndTheRestGoesOn(t *testing.T) {
	for line, want := range map[string]string{
		`{"version":2,"request":{"url":"/"}}`:              "version 2 of the capture format",
		`{"url":"api.openai.com/v1","body":""}`:            "neither a URL",
		`{"url":"https://me:secret@h:port/","body":""}`:    "neither a URL",
		`{"url":"/a","body":7}`:                            `no "body"`,
		captured + "\r" + captured:                         "carriage return",
		`{"body":"{}"}`:                                    `no "url"`,
		`{"messages":[]}`:                                  "use llm-hygiene fix",
		`{"custom_id":"a","response":{}}`:                  "batch's result",
		`{"url":"/a","body":"*","body_encoding":"base64"}`: "marked as base64",
		`{"request":{"method":"POST","url":"/messages"}}`:  "without request bodies",
		`"secret"`:                 "not a JSON object",
		strings.Repeat("[", 1<<20): "larger than 1 MiB",
	} {
		got := describe(strings.NewReader(captured+"\n"+line+"\n"+captured), 1<<20)
		if len(got) != 3 || !strings.HasPrefix(got[1], "f:2 ") || !strings.Contains(got[1], want) || strings.Contains(got[1], "secret") || got[2] != "f:3 "+wantCaptured {
			t.Errorf("%.50s: %q", line, got)
		}
	}
}

func TestCutGzipIsReportedAfterWhatItHolds(t *testing.T) {
	packed := gzipped(captured + "\n")
	want := []string{"f:1 " + wantCaptured, "f:2 the file ends too early"}
	if got := describe(strings.NewReader(packed[:len(packed)-4]), MaxItemBytes); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzUnescape(f *testing.F) {
	f.Add(`plain text, then \"\\\/\b\f\n\r\t é \u00e9\ud83d\ude00 \ud83d\u0041\ude00\ud83d`)
	f.Fuzz(func(t *testing.T, literal string) {
		var want string
		if json.Unmarshal([]byte(`"`+literal+`"`), &want) == nil && utf8.ValidString(literal) && string(unescape(literal)) != want {
			t.Fatalf("got %q, want %q", unescape(literal), want)
		}
	})
}

func FuzzReaders(f *testing.F) {
	for _, file := range files {
		f.Add(file.text)
	}
	f.Add("\xff\x00\"\\")
	f.Fuzz(func(t *testing.T, text string) {
		if whole, dripped := describe(strings.NewReader(text), 1<<20), describe(iotest.OneByteReader(strings.NewReader(text)), 1<<20); !slices.Equal(whole, dripped) {
			t.Fatalf("the size of reads matters: %q, %q", whole, dripped)
		}
		line, _ := capture.Record{Version: capture.Version, URL: "/", Body: []byte(text)}.AppendLine(nil)
		if request, err := (Item{text: line}).Request(); err != nil || string(request.Body) != text {
			t.Fatalf("a captured body came back as %q, %v", request.Body, err)
		}
		if !json.Valid([]byte(text)) {
			return
		}
		var got []string
		for item := range Split("f", strings.NewReader(`{"requests":[`+text+","+text+"]}")) {
			got = append(got, string(item.text))
		}
		if element := strings.TrimSpace(text); !slices.Equal(got, []string{element, element}) {
			t.Fatalf("a list was split into %q", got)
		}
	})
}
