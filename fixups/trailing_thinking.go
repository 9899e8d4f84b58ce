package fixups

import "github.com/llm-hygiene/llm-hygiene/internal/transcript"

var trailingThinking = &Rule{
	Name:    "trailing-thinking",
	Summary: "Drops thinking at the end of an assistant message.",
	Doc:     "It is left when the model is interrupted before it speaks. A message with nothing else goes with it.",
	Cures:   []string{"The «final block in an assistant message cannot be `thinking`».", templateRolesError},
	Reach:   Structural,
	run: func(p *Pass) {
		trailing := map[*block]bool{}
		for _, t := range p.Turns {
			for i := len(t.Blocks) - 1; i >= 0 && !t.Fixed && t.Blocks[i].Kind == transcript.Reasoning; i-- {
				p.found(t.Blocks[i].Node, "thinking at the end of a message was dropped")
				trailing[t.Blocks[i]] = true
			}
		}
		p.removeBlocks(func(_ *turn, b *block) bool { return trailing[b] })
	},
}
