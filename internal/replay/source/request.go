package source

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// ErrUnrelated marks a browser's other traffic, which may hold secrets of any
// shape and must reach no output.
var ErrUnrelated = errors.New("not a request to a model")

// Request is a recorded request, with any credentials that its file held.
// Body must not be written to.
type Request struct {
	capture.Entry
	// Address is URL, parsed. That of a batch file has no host.
	Address  *url.URL
	CustomID string
}

// Request parses the item. Its errors quote nothing of the text.
func (item Item) Request() (Request, error) {
	if item.err != nil {
		return Request{}, item.err
	}
	// The repairer judges how deep a body may be.
	tree, err := jsontree.Parse(unsafe.String(unsafe.SliceData(item.text), len(item.text)), math.MaxInt)
	if err != nil && bytes.Contains(item.text, []byte("}\r{")) {
		return Request{}, errors.New("lines end in a carriage return alone: save the file with LF or CRLF")
	} else if err != nil {
		return Request{}, err
	}
	defer tree.Release()
	if err := tree.CheckStrings(); err != nil {
		return Request{}, err
	}

	var request Request
	record := tree.Root()
	// A later format may have any shape, so this comes before the others are tried.
	switch version, _ := strconv.ParseFloat(scalar(record.Get("version")), 64); {
	case version > capture.Version:
		err = fmt.Errorf("the record is in version %g of the capture format, and this build reads up to version %d: upgrade llm-hygiene", version, capture.Version)
	case !record.IsObject():
		err = errors.New("the record is not a JSON object")
	case record.Get("request").Get("url").Exists():
		request, err = harEntry(record)
	case record.Get("params").IsObject():
		request = anthropicBatchEntry(record)
	default:
		request, err = capturedRequest(record)
	}
	if err != nil {
		return Request{}, err
	}
	if request.Address, err = url.Parse(request.URL); err != nil || request.Address.Host == "" && !strings.HasPrefix(request.URL, "/") {
		return Request{}, errors.New(`"url" is neither a URL with its scheme nor a path`)
	}
	return request, nil
}

// capturedRequest reads a line of a capture or of an OpenAI batch, which differ
// little: the batch has a path for its URL and an object for its body.
func capturedRequest(record jsontree.Value) (request Request, err error) {
	request.Entry = capture.Entry{
		Time:     timeOf(record.Get("time")),
		URL:      strings.TrimSpace(record.Get("url").Str()),
		Provider: record.Get("provider").Str(),
		Header:   headersOf(record.Get("headers")),
		Status:   statusOf(record.Get("status")),
	}
	request.CustomID = scalar(record.Get("custom_id"))
	if failure := record.Get("error"); failure.IsSet() {
		request.Error = bytesOf(scalar(failure))
	}
	switch body := record.Get("body"); {
	case request.URL == "" && record.Either("response", "result").Exists() && request.CustomID != "":
		err = errors.New("this is a batch's result, which does not hold the request")
	case request.URL == "" && !body.Exists():
		err = errors.New(`the record has no "url" and "body"; for a bare request body, use llm-hygiene fix`)
	case request.URL == "":
		err = errors.New(`the record has no "url"`)
	case body.IsObject():
		request.Body = bytesOf(body.Raw())
		if strings.HasPrefix(request.URL, "/") {
			request.Provider = cmp.Or(request.Provider, "openai")
		}
	case body.IsString():
		request.Body, err = decoded(body, record.Get("body_encoding"))
	default:
		err = errors.New(`the record has no "body" that is a string or an object`)
	}
	return request, err
}

func anthropicBatchEntry(record jsontree.Value) Request {
	return Request{
		Entry:    capture.Entry{URL: "/v1/messages", Provider: "anthropic", Body: bytesOf(record.Get("params").Raw())},
		CustomID: scalar(record.Get("custom_id")),
	}
}

func harEntry(entry jsontree.Value) (request Request, err error) {
	sent, reply := entry.Get("request"), entry.Get("response")
	request.Entry = capture.Entry{
		Time:   timeOf(entry.Get("startedDateTime")),
		URL:    strings.TrimSpace(sent.Get("url").Str()),
		Header: headersOf(sent.Get("headers")),
		Status: statusOf(reply.Get("status")),
	}
	path, _, _ := strings.Cut(request.URL, "?")
	data := sent.Get("postData")
	if _, ok := providers.EndpointAt(path); !ok || data.Get("text").IsEmpty() && sent.Get("method").Str() != http.MethodPost {
		return request, ErrUnrelated
	}
	if content := reply.Get("content"); request.Status >= http.StatusBadRequest {
		request.Error, _ = decoded(content.Get("text"), content.Get("encoding")) // the request can do without
	}
	if !data.Get("text").IsString() {
		return request, errors.New("the entry has no postData.text: the HAR file was saved without request bodies")
	}
	request.Body, err = decoded(data.Get("text"), data.Get("encoding"))
	return request, err
}

func decoded(text, encoding jsontree.Value) ([]byte, error) {
	switch encoding.Str() {
	case "":
		return unescape(text.Literal()), nil
	case "base64":
		plain, err := base64.StdEncoding.DecodeString(text.Str())
		if err != nil {
			return nil, fmt.Errorf("the body is marked as base64: %w", err)
		}
		return plain, nil
	}
	return nil, errors.New("the body has an encoding other than base64")
}

// headersOf reads an object of strings or of lists, or HAR's list of pairs.
func headersOf(headers jsontree.Value) http.Header {
	header := http.Header{}
	for pair := range headers.Elements() {
		header.Add(pair.Get("name").Str(), pair.Get("value").Str())
	}
	for member := range headers.Members() {
		if member.IsString() {
			header.Add(member.Key(), member.Str())
		}
		for value := range member.Elements() {
			header.Add(member.Key(), value.Str())
		}
	}
	return header
}

// scalar returns a string's text, and any other value as JSON.
func scalar(value jsontree.Value) string {
	if value.IsString() || !value.IsSet() {
		return value.Str()
	}
	return value.Raw()
}

func statusOf(value jsontree.Value) int {
	if status, _ := strconv.ParseFloat(scalar(value), 64); status >= 100 && status < 600 {
		return int(status)
	}
	return 0
}

func timeOf(value jsontree.Value) time.Time {
	moment, err := time.Parse(time.RFC3339, value.Str())
	if year := moment.UTC().Year(); err != nil || year < 0 || year > 9999 {
		return time.Time{}
	}
	return moment
}

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
