package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var toolResultName = &Rule{
	Name:    "tool-result-name",
	Summary: "Gives a function response the name of the call that it answers.",
	Doc:     "Gemini needs the name on both. On its OpenAI-style endpoint the name goes on the `tool` message.",
	Meets:   providers.NamedResults,
	Cures:   []string{"contents[N].parts[N].«function_response.name: Name cannot be empty»."},
	Reach:   Structural,
	run: func(p *Pass) {
		if p.Dialect != providers.Gemini && p.Dialect != providers.Chat {
			return
		}
		for _, result := range p.Blocks(transcript.Result) {
			if result.Partner != nil && p.Name(result) == "" && p.Name(result.Partner) != "" {
				p.found(result.Node, "a tool result was given its call's name")
				p.Function(result).Set("name", jsontree.Quote(p.Name(result.Partner)))
			}
		}
	},
}
