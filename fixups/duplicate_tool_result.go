package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var duplicateToolResult = &Rule{
	Name:    "duplicate-tool-result",
	Summary: "Drops a tool result that was sent twice.",
	Doc:     "Only an exact copy goes. A second result that says something else is an `orphan-tool-result`, and becomes text.",
	Meets:   providers.PairedResults,
	Cures: []string{
		"«each tool_use must have a single result». Found multiple `tool_result` blocks with id: …",
		"The «toolResult blocks at» messages.N.content «contain duplicate Ids»: …",
		"«Duplicate tool call id» … in tool results",
		surplusResultError,
	},
	Reach: Universal,
	run: func(p *Pass) {
		if !p.SentUnpaired() {
			return
		}
		doomed := map[*block]bool{}
		for e := range p.Exchanges() {
			for copied, original := range p.unpairedCopies(e, transcript.Result) {
				doomed[copied] = true
				p.found(copied.Node, "an exact copy of a tool result was dropped")
				if control := copied.Node.Get("cache_control"); control.IsSet() {
					original.Node.Set("cache_control", control.Raw())
					copied.Node.Delete("cache_control")
				}
			}
		}
		p.removeBlocks(func(_ *turn, b *block) bool { return doomed[b] })
	},
}
