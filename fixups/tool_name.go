package fixups

import (
	"cmp"
	"regexp"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var toolName = &Rule{
	Name:    "tool-name",
	Summary: "Replaces the illegal characters in the name of an old tool call.",
	Doc: "Models invent names such as `shop.check stock`. In the history, each character outside `[A-Za-z0-9_-]` becomes `_` and the name is cut at 64. " +
		"A name that the request declares as a tool is never changed.",
	Cures: []string{
		"«Invalid 'messages[»N].tool_calls[N].function«.name': string» does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.",
		"«Invalid 'input[»N«].name'»: string does not match pattern.",
		"«Invalid 'messages[»N].tool_calls[N].function«.name': empty string».",
		"«Function name was» … «but must be a-z», A-Z, 0-9, or contain underscores and dashes, with a maximum length of 64.",
		"Value '…' at 'messages.N.member.content.N.member.«toolUse.name' failed to satisfy constraint»",
		"messages.N.content.N.«tool_use.name: String should» match pattern '^[a-zA-Z0-9_-]{1,64}$'",
		"contents[N].parts[N].«function_call.name: Name cannot be empty».",
	},
	Fragments: []string{
		"«string does not match pattern»",
		"«failed to satisfy constraint: Member must have length»",
	},
	Reach: Universal,
	run: func(p *Pass) {
		var declared map[string]bool
		for _, call := range p.Blocks(transcript.Call) {
			name := p.Name(call)
			if toolNames.Fits(name) || call.Open || call.Payload == call.Node || !p.Function(call).IsObject() {
				continue
			}
			// Gemini takes dots and colons.
			if p.Dialect == providers.Gemini && name != "" && !p.Blamed {
				continue
			}
			if declared == nil {
				declared = map[string]bool{}
				for _, tool := range p.Tools() {
					declared[tool.Name] = tool.Name != ""
				}
			}
			if declared[name] {
				continue
			}
			p.found(call.Node, "an old tool call's name was made legal")
			legal := illegalInName.ReplaceAllString(cmp.Or(name, "unknown_tool"), "_")
			quoted := jsontree.Quote(legal[:min(len(legal), toolNames.MaxLength)])
			p.Function(call).Set("name", quoted)
			if result := call.Partner; result != nil && p.Name(result) != "" {
				p.Function(result).Set("name", quoted)
			}
		}
	},
}

var (
	toolNames     = providers.IDFormat{MinLength: 1, MaxLength: 64, Restricted: true, Punctuation: "_-"}
	illegalInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)
