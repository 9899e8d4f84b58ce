package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var parallelCalls = &Rule{
	Name:       "parallel-calls",
	Summary:    "Replays parallel tool calls one at a time.",
	Doc:        "For a server that refuses a well-paired batch: each call gets an assistant turn of its own, followed by its result.",
	Cures:      []string{outOfOrderError, "This model «only supports single tool-calls at once»!"},
	Reach:      Structural,
	LastResort: true,
	run: func(p *Pass) {
		if p.Dialect == providers.Responses {
			return
		}
		p.RewriteExchanges(func(e exchange) ([]*turn, bool) {
			calls := slices.Collect(e.Blocks(transcript.Call))
			if len(calls) < 2 || len(e.Model) != 1 || slices.ContainsFunc(calls, func(b *block) bool { return b.Open || b.Partner == nil }) {
				return nil, false
			}
			p.found(calls[1].Node, "parallel tool calls were put in turns of their own")
			step := e.Model[0]
			step.SetBlocks(slices.DeleteFunc(slices.Clone(step.Blocks), func(b *block) bool { return b.Kind == transcript.Call && b != calls[0] }))
			var turns []*turn
			for _, next := range calls[1:] {
				turns = append(turns, p.placeResults(exchange{Model: []*turn{step}})...)
				step = p.NewTurn(transcript.Assistant, next)
			}
			return append(turns, p.placeResults(exchange{Model: []*turn{step}, Replies: e.Replies})...), true
		})
	},
}
