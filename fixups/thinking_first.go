package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
)

var thinkingFirst = &Rule{
	Name:    "thinking-first",
	Summary: "Closes a tool loop that lacks the thinking block with which Claude wants it to start.",
	Doc:     "A thinking block cannot be forged, and switching thinking off would change what was asked for. A short assistant turn and a user turn end the loop instead.",
	Cures: []string{
		"messages.N.content.0.type: «Expected `thinking` or `redacted_thinking`, but found» `tool_use`. When `thinking` is enabled, a final `assistant` message must start with a thinking block.",
	},
	Reach:        Targeted,
	WholeRequest: true,
	run: func(p *Pass) {
		var step *turn // the first of the open loop
		for _, t := range slices.Backward(p.Turns) {
			if t.Role == transcript.User && !t.Has(transcript.Result) {
				break
			}
			if t.Role == transcript.Assistant {
				step = t
			}
		}
		last := p.lastSpeaker()
		if step == nil || len(step.Blocks) > 0 && step.Blocks[0].Kind == transcript.Reasoning || last.Has(transcript.Call) ||
			!step.Node.Get("reasoning_details").IsEmpty() {
			return
		}
		p.found(step.Node, "a tool loop that does not start with thinking was closed")
		if last.Role != transcript.Assistant {
			p.InsertTurns(len(p.Turns), p.textTurn(transcript.Assistant, bridgeText))
		}
		p.InsertTurns(len(p.Turns), p.textTurn(transcript.User, closingText))
	},
}
