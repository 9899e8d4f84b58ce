package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var misplacedToolResult = &Rule{
	Name:    "misplaced-tool-result",
	Summary: "Moves a tool result up to its call.",
	Doc: "What stood between the two, such as a message that the user typed while the tool ran, now follows the results. " +
		"Gemini and Converse get all the results of a turn in one message. Anthropic's may stay split and in any order.",
	Meets: providers.PairedResults,
	Cures: and(unansweredErrors,
		"«Did not find» N `tool_result` «block(s) at the beginning of this message».",
		"«`tool_result` blocks can only be in `user` messages»",
	),
	Reach: Universal,
	run: func(p *Pass) {
		if !p.Sent(transcript.Result) {
			return
		}
		p.RewriteExchanges(func(e exchange) ([]*turn, bool) {
			before := len(p.Findings)
			reportMisplaced(p, e)
			if len(p.Findings) == before {
				return nil, false
			}
			return p.placeResults(e), true
		})
	},
}

func reportMisplaced(p *Pass, e exchange) {
	const message = "a tool result was moved up to its call"
	late := false // something has come that results must precede
	for i, t := range e.Model {
		for _, b := range t.Blocks {
			switch {
			case b.Partner == nil || b.Open:
			case b.Kind == transcript.Result && p.Dialect != providers.Gemini:
				p.found(b.Node, message)
			case p.Dialect == providers.Chat && i < len(e.Model)-1:
				p.found(b.Partner.Node, message)
			}
		}
	}
	for _, t := range e.Replies {
		if p.IsBystander(t) {
			continue
		}
		late = late || t.Role != transcript.User && t.Role != transcript.Tool
		for _, b := range t.Blocks {
			if b.Kind != transcript.Result {
				// Gemini does not mind where in their turn the responses stand.
				late = late || p.Dialect != providers.Gemini && b.Kind != transcript.CachePoint
			} else if late && b.Partner != nil && (!b.Open || p.Dialect == providers.Anthropic) {
				p.found(b.Node, message)
			}
		}
		late = late || p.Dialect == providers.Gemini || p.Dialect == providers.Converse || len(t.Blocks) == 0 && p.ResultsAreTurns()
	}
}
