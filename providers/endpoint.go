package providers

import (
	"net/url"
	"strings"
)

// Dialect is one way of spelling a transcript.
type Dialect uint8

// The dialects. UnknownDialect asks for the body to be examined.
const (
	UnknownDialect Dialect = iota
	Chat
	Responses
	Anthropic
	Gemini
	Converse
)

func (d Dialect) String() string {
	return [...]string{"unknown", "chat", "responses", "anthropic", "gemini", "converse"}[d]
}

// Envelope says how a body holds its transcripts.
type Envelope uint8

const (
	// Single is one request, bare or in the wrapper that its dialect knows.
	Single Envelope = iota
	// Batch is a list of requests.
	Batch
	// BedrockCount is a Converse request, or an invoke body in base64.
	BedrockCount
	// BedrockInvoke is a body for a model that the path does not name. It holds
	// a transcript only if it carries Anthropic's version field.
	BedrockInvoke
	// CachedPrefix is the head of a conversation, which later requests continue.
	CachedPrefix
)

// Endpoint is what a path tells about the body posted to it.
type Endpoint struct {
	Dialect  Dialect
	Envelope Envelope
	// Model is set where the path names it.
	Model string
}

// Target is where a request is going.
type Target struct {
	Provider *Provider
	Endpoint
}

// ForURL finds the target of a POST to an upstream URL. ok is false if the
// endpoint carries no transcript; the provider is set either way.
func ForURL(u *url.URL) (target Target, ok bool) {
	endpoint, ok := EndpointAt(u.EscapedPath())
	return Target{ByHost(u.Host), endpoint}, ok
}

// Paths are matched by their end, so that any prefix in front of them will do.
var endpointSuffixes = []struct {
	suffix string
	Endpoint
}{
	{"/chat/completions", Endpoint{Dialect: Chat}},
	{"/agents/completions", Endpoint{Dialect: Chat}},
	{"/responses", Endpoint{Dialect: Responses}},
	{"/responses/compact", Endpoint{Dialect: Responses}},
	{"/responses/input_tokens", Endpoint{Dialect: Responses}},
	{"/messages", Endpoint{Dialect: Anthropic}},
	{"/messages/count_tokens", Endpoint{Dialect: Anthropic}},
	{"/messages/batches", Endpoint{Dialect: Anthropic, Envelope: Batch}},
	{"/cachedContents", Endpoint{Dialect: Gemini, Envelope: CachedPrefix}},
}

// EndpointAt reads an escaped path, and reports whether a POST to it carries a
// transcript.
func EndpointAt(escapedPath string) (Endpoint, bool) {
	path := strings.TrimRight(escapedPath, "/")
	for _, known := range endpointSuffixes {
		// OpenAI's threads have a /messages of their own.
		if strings.HasSuffix(path, known.suffix) && !strings.Contains(path, "/threads/") {
			endpoint := known.Endpoint
			if _, rest, ok := strings.Cut(path, "/deployments/"); ok {
				deployment, _, _ := strings.Cut(rest, "/")
				endpoint.Model = unescape(deployment)
			}
			return endpoint, true
		}
	}
	slash := strings.LastIndexByte(path, '/')
	parent, last := path[:max(slash, 0)], unescape(path[slash+1:])
	if colon := strings.LastIndexByte(last, ':'); colon >= 0 {
		return googleEndpoint(parent, last[:colon], last[colon+1:])
	}
	if _, model, ok := strings.Cut(parent, "/model/"); ok {
		return bedrockEndpoint(unescape(model), last)
	}
	return Endpoint{}, false
}

func googleEndpoint(parent, model, method string) (Endpoint, bool) {
	// Cloud Code Assist and Claude's token counting name the model in the body.
	if !strings.HasSuffix(parent, "odels") || model == "count-tokens" {
		model = ""
	}
	switch method {
	case "generateContent", "streamGenerateContent", "countTokens":
		return Endpoint{Dialect: Gemini, Model: model}, true
	case "batchGenerateContent":
		return Endpoint{Dialect: Gemini, Envelope: Batch, Model: model}, true
	case "rawPredict", "streamRawPredict":
		if strings.Contains(parent, "/publishers/anthropic/") || isClaude(model) {
			return Endpoint{Dialect: Anthropic, Model: model}, true
		}
		if isMistral(model) {
			return Endpoint{Dialect: Chat, Model: model}, true
		}
	}
	return Endpoint{}, false
}

func bedrockEndpoint(model, operation string) (Endpoint, bool) {
	switch operation {
	case "converse", "converse-stream":
		return Endpoint{Dialect: Converse, Model: model}, true
	case "count-tokens":
		return Endpoint{Dialect: Converse, Envelope: BedrockCount, Model: model}, true
	case "invoke", "invoke-with-response-stream":
		switch {
		case isClaude(model):
			return Endpoint{Dialect: Anthropic, Model: model}, true
		case isMistral(model), strings.Contains(model, "openai."):
			return Endpoint{Dialect: Chat, Model: model}, true
		case strings.HasPrefix(model, "arn:"), !strings.Contains(model, "."):
			return Endpoint{Dialect: Anthropic, Envelope: BedrockInvoke, Model: model}, true
		}
	}
	return Endpoint{}, false
}

func unescape(segment string) string {
	if plain, err := url.PathUnescape(segment); err == nil {
		return plain
	}
	return segment
}
