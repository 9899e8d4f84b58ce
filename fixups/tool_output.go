package fixups

import (
	"cmp"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var toolOutput = &Rule{
	Name:    "tool-output",
	Summary: "Gives a tool's output the type that the dialect wants.",
	Doc: "Missing or null output becomes an empty string, and JSON where text belongs becomes its text. " +
		"A Gemini `response` that is not an object goes under the key `output`; a Converse `json` that is not an object becomes text. " +
		"A Responses `content` is renamed `output`. An error result with no content gets a few words.",
	Cures: []string{
		nullContentError,
		noContentError,
		unknownItemError,
		"«Missing required parameter»: 'input[N]«.output'».",
		"«Invalid type for 'input[»N«].output»': expected one of a string or array of objects",
		"«Invalid type for 'messages[»N«].content»': expected one of a string or array of objects",
		`«Unknown name "response"» at 'contents[N].parts[N].function_response': «Proto field is not repeating», cannot start list.`,
		"Invalid value at 'contents[N].parts[N].«function_response.response' (type».googleapis.com/google.protobuf.Struct)",
		"«The format of the value at» messages.N.content.N.«toolResult».content.N.json is invalid. Provide a json object for the field and try again.",
		"«content cannot be empty if `is_error` is true»",
		"The content field at messages.N.content.N.toolResult «cannot be empty when status value is error».",
		"messages.N.content.N.«tool_result.content»: «Input should be a valid» list",
	},
	Fragments: []string{
		"«Provide a json object for the field»",
		"«Proto field is not repeating»",
	},
	Reach: Universal,
	run: func(p *Pass) {
		for _, result := range p.Blocks(transcript.Result) {
			if mendOutput(p, result) {
				p.found(result.Node, "a tool's output was given the type that the provider takes")
			}
		}
	},
}

const (
	nullContentError = "«Invalid value for 'content': expected a string, got null»."
	silentErrorText  = "The tool failed and gave no output."
)

func mendOutput(p *Pass, result *block) bool {
	output, holder := result.Payload, p.Function(result)
	set := func(key, raw string) bool {
		result.Payload = holder.Set(key, raw)
		return true
	}
	switch p.Dialect {
	case providers.Gemini:
		return !output.IsObject() && set("response", `{"output":`+cmp.Or(output.Raw(), "null")+`}`)
	case providers.Converse:
		if holder.Get("status").Str() == "error" && !saysAnything(p, output) {
			return set("content", "["+p.TextJSON(silentErrorText)+"]")
		}
		if output.IsSet() && !output.IsArray() {
			return set("content", "["+p.TextJSON(cmp.Or(output.Str(), output.Raw()))+"]")
		}
		changed := false
		for item := range output.Elements() {
			if json := item.Get("json"); json.Exists() && !json.IsObject() {
				item.Discard()
				item.Replace(p.TextJSON(json.Raw()))
				changed = true
			}
		}
		return changed
	case providers.Anthropic:
		if holder.Get("is_error").IsTrue() && !saysAnything(p, output) {
			return set("content", jsontree.Quote(silentErrorText))
		}
		return output.IsSet() && !isContent(output) && set("content", jsontree.Quote(output.Raw()))
	}
	key := "content"
	if p.Dialect == providers.Responses {
		if key = "output"; result.Type() != "function_call_output" && result.Type() != "custom_tool_call_output" {
			return false
		}
		if output.Exists() && output.Key() != key {
			holder.Delete(output.Key())
			set(key, output.Raw())
			mendOutput(p, result)
			return true
		}
	}
	if !output.IsSet() || output.IsArray() && output.IsEmpty() {
		return set(key, `""`)
	}
	return !isContent(output) && set(key, jsontree.Quote(output.Raw()))
}

// isContent tells a string or a list of typed blocks from a tool's raw JSON.
func isContent(output value) bool {
	for item := range output.Elements() {
		if !item.Get("type").IsString() {
			return false
		}
	}
	return output.IsString() || output.IsArray()
}

func saysAnything(p *Pass, output value) bool {
	for item := range output.Elements() {
		if b := p.Classify(item); !b.IsBlank() {
			return true
		}
	}
	return !output.IsArray() && !output.IsEmpty()
}
