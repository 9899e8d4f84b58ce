package fixups

import (
	"cmp"
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var missingReasoning = &Rule{
	Name:    "missing-reasoning",
	Summary: "Gives a tool-call turn the reasoning that a thinking model wants back.",
	Doc: "The text comes from the message's `reasoning` field if it has one. Otherwise it is a single space, since a stock sentence makes the model's replies worse. " +
		"If the error comes again, assistant turns without calls get one too. Thinking is never switched off.",
	Meets: providers.ReturnedReasoning,
	Cures: []string{
		"The `reasoning_content` «in the thinking mode must be passed back» to the API.",
		"The `content[].thinking` «in the thinking mode must be passed back» to the API.",
		"The `reasoning_text` «in the thinking mode must be passed back» to the API.",
		"«Missing `reasoning_content` field» in the assistant message at message index N.",
		"thinking is enabled but «reasoning_content is missing» in assistant tool call message at index N",
	},
	Reach: Structural,
	run: func(p *Pass) {
		if !p.Blamed && p.Root.Get("thinking").Get("type").Str() == "disabled" {
			return
		}
		const message = "an assistant turn was given the reasoning that the provider wants back"
		needsIt := func(t *turn) bool { return t.Role == transcript.Assistant && (t.Has(transcript.Call) || p.Strikes > 1) }
		if p.Dialect == providers.Responses {
			p.RewriteExchanges(func(e exchange) ([]*turn, bool) {
				if !slices.ContainsFunc(e.Model, needsIt) || slices.ContainsFunc(e.Model, hasReasoningText) {
					return nil, false
				}
				p.found(e.Model[0].Node, message)
				item := p.NewBlock(`{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":" "}]}`)
				item.Kind = transcript.Reasoning
				return append([]*turn{p.OwnTurn(transcript.Assistant, item)}, e.Turns()...), true
			})
			return
		}
		for _, t := range p.Turns {
			switch {
			case !needsIt(t) || t.Fixed:
			case p.Dialect == providers.Anthropic && !t.Has(transcript.Reasoning):
				p.found(t.Node, message)
				t.SetBlocks(append([]*block{p.NewBlock(`{"type":"thinking","thinking":" ","signature":""}`)}, t.Blocks...))
			case p.Dialect == providers.Chat:
				// Some versions take "", so it is replaced only on complaint.
				if own := t.Node.Get("reasoning_content"); own.IsSet() && (!own.IsEmpty() || !p.Blamed) {
					continue
				}
				p.found(t.Node, message)
				p.Message(t).Set("reasoning_content", `"`+cmp.Or(t.Node.Get("reasoning").Literal(), " ")+`"`)
			}
		}
	},
}

func hasReasoningText(t *turn) bool {
	return t.Has(transcript.Reasoning) && !t.Node.Get("content").IsEmpty()
}
