package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var emptyText = &Rule{
	Name:    "empty-text",
	Summary: "Removes a text block that is the empty string.",
	Doc: "An image sent without a caption is the usual source. Its `cache_control` moves to a neighbour. " +
		"Between two signed thinking blocks, or as all that a user's turn holds, it becomes a word of text instead.",
	Meets: providers.NonEmptyText,
	Cures: emptyContentErrors,
	Reach: Structural,
	run: func(p *Pass) {
		// An empty prefill is legal, and so is "" as an assistant's whole content.
		prefill := p.lastSpeaker()
		p.removeBlocks(func(t *turn, b *block) bool {
			if b.Kind != transcript.Text || !b.Payload.IsEmpty() || t.Role == transcript.Assistant && (t == prefill || b.Bare) ||
				t.Role == transcript.System || !p.Signature(b).IsEmpty() {
				return false
			}
			p.found(b.Node, "an empty text block was removed")
			return true
		})
	},
}
