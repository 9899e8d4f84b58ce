// Package capture writes requests to JSON Lines files, without their credentials.
package capture

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/llm-hygiene/llm-hygiene/repair"
)

// Version is that of the format which this build writes, and the newest that it reads.
const Version = 1

// Entry is one request as it was seen, credentials included.
type Entry struct {
	Time time.Time
	// URL is the upstream's.
	URL      string
	Provider string
	// Header holds all the request's headers. Few are kept, but the credentials
	// among the others are looked for in URL, Body and Error.
	Header http.Header
	// Body and Error are not compressed.
	Body     []byte
	Findings []repair.Finding
	Outcome  string
	Status   int
	Error    []byte
}

// Record is an Entry without its credentials, as a line of a capture holds it.
type Record struct {
	Version  int               `json:"version"`
	Time     time.Time         `json:"time,omitzero"`
	URL      string            `json:"url"`
	Provider string            `json:"provider,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	// CustomID names a request that came from a batch file.
	CustomID string           `json:"custom_id,omitempty"`
	Outcome  string           `json:"outcome,omitempty"`
	Findings []repair.Finding `json:"findings,omitempty"`
	Status   int              `json:"status,omitempty"`
	Error    string           `json:"error,omitempty"`
	// Body may share the Entry's memory.
	Body []byte `json:"-"`
}

// Record removes the credentials.
func (e Entry) Record() Record {
	redactor := NewRedactor(e.URL, e.Header)
	body := redactor.Body(e.Body) // first, to learn what the error may echo
	return Record{
		Version:  Version,
		Time:     e.Time.UTC(),
		URL:      redactor.URL(),
		Provider: e.Provider,
		Headers:  redactor.Headers(),
		Outcome:  e.Outcome,
		Findings: e.Findings,
		Status:   e.Status,
		Error:    redactor.Message(string(e.Error)),
		Body:     body,
	}
}

// AppendLine appends the record and a line break.
func (r Record) AppendLine(dst []byte) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	buffer.Grow(len(r.Body) + len(r.Body)/4 + 512)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return dst, err
	}
	// The body goes last, where it does not hide the rest from a reader.
	line := bytes.TrimSuffix(buffer.Bytes(), []byte("}\n"))
	if utf8.Valid(r.Body) {
		line = appendEscaped(append(line, `,"body":"`...), r.Body)
	} else {
		line = base64.StdEncoding.AppendEncode(append(line, `,"body_encoding":"base64","body":"`...), r.Body)
	}
	return append(line, "\"}\n"...), nil
}

var escapes = func() (table [256]string) {
	for c := range byte(' ') {
		quoted, _ := json.Marshal(string(rune(c)))
		table[c] = string(quoted[1 : len(quoted)-1])
	}
	table['"'], table['\\'] = `\"`, `\\`
	return table
}()

// appendEscaped spares the two copies of a body that encoding/json would make.
func appendEscaped(dst, text []byte) []byte {
	start := 0
	for i, c := range text {
		if c < ' ' || c == '"' || c == '\\' {
			dst = append(append(dst, text[start:i]...), escapes[c]...)
			start = i + 1
		}
	}
	return append(dst, text[start:]...)
}
