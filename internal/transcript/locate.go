package transcript

import (
	"cmp"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Request is one object in a body that holds a transcript.
type Request struct {
	Root      jsontree.Value
	Dialect   providers.Dialect
	Model     string
	OpenEnded bool
}

// Locate appends the requests in a body to found: one, or those of a batch.
func Locate(found []Request, body jsontree.Value, target providers.Target) []Request {
	dialect := target.Dialect
	if dialect == providers.UnknownDialect {
		dialect = guessDialect(body, target.Provider)
	}
	// On Azure the path names a deployment, and the body may name the model behind it.
	model := target.Model
	if model == "" || dialect == providers.Chat {
		model = body.Get("model").Str()
	}
	add := func(root jsontree.Value) {
		list := root.Get(dialects[dialect].names().list)
		if list.IsArray() || list.IsObject() && dialect == providers.Gemini || list.IsString() && dialect == providers.Responses {
			found = append(found, Request{root, dialect, cmp.Or(model, root.Get("model").Str(), target.Model), target.Envelope == providers.CachedPrefix})
		}
	}
	switch {
	case target.Envelope == providers.BedrockCount:
		add(body.Get("input").Get("converse"))
	case target.Envelope == providers.BedrockInvoke && !body.Get("anthropic_version").IsSet():
	case dialect == providers.Anthropic && !body.Get("messages").Exists():
		for entry := range body.Get("requests").Elements() {
			add(entry.Get("params"))
		}
	case dialect == providers.Gemini && !body.Get("contents").IsSet():
		add(body.Get("request")) // Cloud Code Assist
		add(body.Either("generateContentRequest", "generate_content_request"))
		for entry := range body.Get("batch").Either("inputConfig", "input_config").Get("requests").Get("requests").Elements() {
			add(entry.Get("request"))
		}
	default:
		add(body)
	}
	return found
}

// guessDialect serves callers that know the provider but not the path.
func guessDialect(body jsontree.Value, provider *providers.Provider) providers.Dialect {
	switch {
	case body.Either("contents", "request").IsSet(), body.Either("generateContentRequest", "batch").IsSet():
		return providers.Gemini
	case body.Get("input").IsSet():
		return providers.Responses
	case body.Either("anthropic_version", "requests").IsSet(), body.Get("tools").First().Get("input_schema").Exists():
		return providers.Anthropic
	}
	for message := range body.Get("messages").Elements() {
		if message.Get("tool_calls").IsSet() || message.Get("role").Str() == "tool" {
			return providers.Chat
		}
		for block := range message.Get("content").Elements() {
			switch block.Get("type").Str() {
			case "tool_use", "tool_result", "image", "redacted_thinking":
				return providers.Anthropic
			case "image_url":
				return providers.Chat
			case "":
				if !block.IsEmpty() {
					return providers.Converse
				}
			}
		}
	}
	if provider.Dialect == providers.Anthropic || body.Get("system").IsSet() {
		return providers.Anthropic
	}
	return providers.Chat
}
