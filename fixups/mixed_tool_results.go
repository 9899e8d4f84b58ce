package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var mixedToolResults = &Rule{
	Name:    "mixed-tool-results",
	Summary: "Splits a turn that holds both tool results and other content.",
	Doc: "Gemini 3.6 and later refuse the mix on Vertex, with a misleading error. The results come first and the rest follows in a user turn of its own; " +
		"on Converse a short assistant turn stands between the two.",
	Meets: providers.UnmixedResults,
	Cures: []string{
		endsWithModelError,
		sharedTurnError,
		templateTurnsError,
		"«Mixing text and function response» parts in one turn is not supported.",
	},
	Reach:   Structural,
	prepare: keepResultsApart,
	run: func(p *Pass) {
		isMixed := func(t *turn) bool {
			return t.Role == transcript.User && t.Has(transcript.Result) && !t.HasOnly(transcript.Result)
		}
		keepResultsApart(p)
		if !slices.ContainsFunc(p.Turns, isMixed) {
			return
		}
		var turns []*turn
		for _, t := range p.Turns {
			if turns = append(turns, t); !isMixed(t) {
				continue
			}
			p.found(t.Node, "tool results were parted from the rest of their turn")
			var results, rest []*block
			for _, b := range t.Blocks {
				if b.Kind == transcript.Result || b.Kind == transcript.CachePoint && len(rest) == 0 {
					results = append(results, b)
				} else {
					rest = append(rest, b)
				}
			}
			if t.SetBlocks(results); !p.isVacant(rest) {
				turns = p.appendAfterResults(turns, p.NewTurn(transcript.User, rest...))
			}
		}
		p.SetTurns(turns)
	},
}

// keepResultsApart stops the other rules from making such a mix.
func keepResultsApart(p *Pass) {
	p.Policy.Sharing = providers.ShareNever
	if p.Dialect == providers.Converse {
		p.Policy.Sharing = providers.ShareNeverAlternating
	}
}
