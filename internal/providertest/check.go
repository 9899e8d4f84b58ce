package providertest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// Refusal is a provider's answer to a request that it does not take.
type Refusal struct {
	// Fault names the kind of refusal.
	Fault   string
	Status  int
	Message string
	// Body is the message in the provider's envelope.
	Body []byte
}

// Only its issuer can tell a bad signature or ciphertext from a good one, so
// tests mark theirs by putting one of these words inside.
const (
	Foreign = "Foreign0" // issued by someone else
	Stale   = "Stale000" // bound to a prefix that has since changed
	Edited  = "Edited00" // its thinking was changed afterwards
)

// Check returns the provider's refusal of a body, or nil if it would be accepted.
func Check(url string, body []byte) *Refusal {
	r, err := Read(url, body)
	if r.Dialect == "" {
		return nil
	}
	if err != nil {
		return r.Refuse("invalid-json", http.StatusBadRequest, "We could not parse the JSON body of your request.")
	}
	if all := r.Refusals(); len(all) > 0 {
		return all[0]
	}
	return nil
}

// Refusals returns everything that the provider objects to, in the order in which
// it would say so.
func (r *Request) Refusals() []*Refusal {
	c := &checker{Request: r, turns: r.Turns()}
	if r.At("gateway") && len(r.Body.Raw) > gatewayLimit {
		const page = "<html><head><title>413 Request Entity Too Large</title></head></html>"
		return []*Refusal{{"too-large", http.StatusRequestEntityTooLarge, page, []byte(page)}}
	}
	c.surrogates()
	switch r.Dialect {
	case Chat:
		c.chat()
	case Responses:
		c.responses()
	case Anthropic:
		c.anthropic()
	case Gemini:
		c.gemini()
	case Converse:
		c.converse()
	}
	c.tools()
	c.images()
	return c.found
}

const gatewayLimit = 300 << 10

type checker struct {
	*Request
	turns []Turn
	found []*Refusal
}

func (c *checker) refuse(fault, format string, args ...any) {
	c.refuseWith(http.StatusBadRequest, fault, format, args...)
}

func (c *checker) refuseWith(status int, fault, format string, args ...any) {
	c.found = append(c.found, c.Refuse(fault, status, fmt.Sprintf(format, args...)))
}

func (c *checker) last() Turn {
	if len(c.turns) == 0 {
		return Turn{}
	}
	return c.turns[len(c.turns)-1]
}

// Refuse wraps a message in the envelope of the request's provider.
func (r *Request) Refuse(fault string, status int, message string) *Refusal {
	return &Refusal{Fault: fault, Status: status, Message: message, Body: r.envelope(status, message).Bytes()}
}

func (r *Request) envelope(status int, message string) *Value {
	google := JSON(`{"error":{"code":?,"message":?,"status":"INVALID_ARGUMENT"}}`, status, message)
	anthropic := JSON(`{"type":"error","error":{"type":"invalid_request_error","message":?},"request_id":"req_mock"}`, message)
	openAI := JSON(`{"error":{"message":?,"type":"invalid_request_error","param":null,"code":null}}`, message)
	switch {
	case status == http.StatusRequestEntityTooLarge && r.Dialect == Anthropic:
		anthropic.Get("error").SetText("type", "request_too_large")
		return anthropic
	case r.At("bedrock"):
		return JSON(`{"message":?}`, message)
	case r.At("openrouter") && status == http.StatusNotFound:
		return JSON(`{"error":{"message":?,"code":404}}`, message)
	case r.At("openrouter"):
		if r.isClaude() {
			openAI = anthropic
		} else if r.ModelIs("gemini") {
			openAI = google
		}
		return JSON(`{"error":{"message":"Provider returned error","code":?,"metadata":{"raw":?}}}`, status, string(openAI.Bytes()))
	case r.Dialect == Anthropic:
		return anthropic
	case r.isGoogle() && r.isClaude():
		google.Get("error").SetText("message", string(anthropic.Bytes()))
		return google
	case r.isGoogle() && r.Dialect == Chat:
		return JSON(`[?]`, google)
	case r.Dialect == Gemini:
		return google
	case r.At("codex") && !strings.ContainsAny(message, "'."):
		return JSON(`{"detail":?}`, message)
	case r.At("xai"):
		return JSON(`{"code":"invalid-argument","error":?}`, message)
	case r.At("mistral") && status == http.StatusUnprocessableEntity:
		return JSON(`{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body"],"msg":?}]},"type":"invalid_request_error"}`, message)
	case r.At("mistral", "cerebras", "vllm"):
		return JSON(`{"object":"error","message":?,"type":"invalid_request_error","param":null,"code":null}`, message)
	}
	return openAI
}

var escape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..|\\.`)

// MendSurrogates replaces the escapes of lone surrogates in JSON text.
func MendSurrogates(raw string) string {
	return escape.ReplaceAllStringFunc(raw, func(found string) string {
		if len(found) == len(`\ud800`) {
			return `\ufffd`
		}
		return found
	})
}

// surrogates reads the spelling, because decoding replaces lone ones silently.
func (c *checker) surrogates() {
	if c.Dialect != Anthropic || !c.isClaude() {
		return
	}
	for v := range c.Body.Walk {
		if v.Kind() == String && strings.ContainsRune(v.text, '\uFFFD') && MendSurrogates(v.Raw) != v.Raw {
			c.refuse("lone-surrogate", "The request body is not valid JSON: no low surrogate in string: line 1 column 512 (char 511)")
		}
	}
}

// DecodeBase64 takes either alphabet, with or without padding.
func DecodeBase64(text string) ([]byte, bool) {
	text = strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "="))
	data, err := base64.RawStdEncoding.DecodeString(text)
	return data, err == nil
}

func isBase64(text string) bool {
	_, ok := DecodeBase64(text)
	return ok && text != ""
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

var (
	claudeID  = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	bedrockID = regexp.MustCompile(`^[a-zA-Z0-9_.:-]{1,64}$`)
	googleID  = regexp.MustCompile(`^[a-zA-Z0-9]{1,40}$`)
	mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
	plainName = claudeID
)
