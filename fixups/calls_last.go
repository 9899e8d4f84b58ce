package fixups

import (
	"cmp"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var callsLast = &Rule{
	Name:    "calls-last",
	Summary: "Moves tool calls behind the rest of the assistant's turn.",
	Doc: "DeepSeek's Responses API, and at times Claude, take a call for unanswered when text or reasoning stands between it and its result. " +
		"The calls keep their order.",
	Meets:      providers.AdjacentCalls,
	Cures:      unansweredErrors,
	Reach:      Structural,
	LastResort: true,
	run: func(p *Pass) {
		if p.Dialect == providers.Chat || p.Dialect == providers.Gemini {
			return
		}
		p.RewriteExchanges(func(e exchange) ([]*turn, bool) {
			var first *block
			interrupted := false
			for _, t := range e.Model {
				interrupted = interrupted || first != nil && !t.Has(transcript.Call)
				for _, b := range t.Blocks {
					if isClosedCall(b) {
						first = cmp.Or(first, b)
					} else if first != nil && b.Kind != transcript.CachePoint && b.Kind != transcript.Call {
						interrupted = true
					}
				}
			}
			if !interrupted || !p.ResultsAreTurns() && e.Model[len(e.Model)-1].Fixed {
				return nil, false
			}
			p.found(first.Node, "tool calls were moved behind the rest of the assistant's turn")
			return append(withCallsLast(p, e.Model), e.Replies...), true
		})
	},
}

func isClosedCall(b *block) bool { return b.Kind == transcript.Call && !b.Open }

func withCallsLast(p *Pass, model []*turn) (turns []*turn) {
	var calls []*block
	for i, t := range model {
		var rest []*block
		for j, b := range t.Blocks {
			if isClosedCall(b) {
				calls = append(calls, b)
				continue
			}
			if j > 0 && isClosedCall(t.Blocks[j-1]) {
				rest = p.separateReasoning(rest, b)
			}
			rest = append(rest, b)
		}
		if i == len(model)-1 && !p.ResultsAreTurns() {
			rest, calls = append(rest, calls...), nil
		}
		if len(rest) > 0 || len(t.Blocks) == 0 {
			t.SetBlocks(rest)
			turns = append(turns, t)
		}
	}
	for _, call := range calls {
		turns = append(turns, p.OwnTurn(transcript.Assistant, call))
	}
	return turns
}
