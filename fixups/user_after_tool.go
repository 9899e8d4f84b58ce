package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var userAfterTool = &Rule{
	Name:    "user-after-tool",
	Summary: "Puts a short assistant turn between tool results and the user's next message.",
	Doc:     "Mistral's older validator and its chat templates want the assistant to speak after a tool does.",
	Meets:   providers.ModelAfterResults,
	Cures:   and(alternationErrors, "«Unexpected role 'user' after role 'tool'»", sharedTurnError),
	Reach:   Structural,
	run: func(p *Pass) {
		var turns []*turn
		for i, t := range p.Turns {
			if i > 0 && t.Role == transcript.User && !t.Has(transcript.Result) &&
				p.Turns[i-1].Role != transcript.Assistant && p.Turns[i-1].Has(transcript.Result) {
				p.found(t.Node, "an assistant turn was put between tool results and this message")
				turns = append(turns, p.textTurn(transcript.Assistant, bridgeText))
			}
			turns = append(turns, t)
		}
		if len(turns) > len(p.Turns) {
			p.SetTurns(turns)
		}
	},
}
