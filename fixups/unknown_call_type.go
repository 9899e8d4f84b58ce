package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var unknownCallType = &Rule{
	Name:       "unknown-call-type",
	Summary:    "Turns custom, shell, patch and computer calls into text for a server that knows only function calls.",
	Doc:        "Their outputs become text with them. Function calls and the declared tools stay.",
	Cures:      []string{unknownItemError},
	Reach:      Structural,
	LastResort: true,
	run: func(p *Pass) {
		if p.Dialect != providers.Responses {
			return
		}
		isUnknown := func(b *block) bool {
			return b != nil && b.Type() != "function_call" && b.Type() != "function_call_output"
		}
		p.toolBlocksToText("a tool block became text, as the server does not know its type", func(b *block) bool {
			return isUnknown(b) || isUnknown(b.Partner)
		})
	},
}
