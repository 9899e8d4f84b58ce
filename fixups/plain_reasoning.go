package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var plainReasoning = &Rule{
	Name:      "plain-reasoning",
	Summary:   "Removes reasoning in plain text where only ciphertext is taken.",
	Doc:       "Another vendor's reasoning item goes whole. One that also has ciphertext loses only its `content`.",
	Meets:     providers.OpaqueReasoning,
	Cures:     []string{"Invalid '«input[»N«].content': array too long». Expected an array with maximum length 0, but got an array with length 1 instead."},
	Fragments: []string{"«Expected an array with maximum length 0»"},
	Reach:     Structural,
	run: func(p *Pass) {
		const message = "reasoning in plain text was removed"
		p.dropReasoningItems(message, func(_ thought, t *turn) bool {
			if !t.Node.Get("content").IsEmpty() && p.isSignedReasoning(t.Blocks[0]) {
				p.found(t.Node, message)
				t.Node.Delete("content")
			}
			return !t.Node.Get("content").IsEmpty()
		})
	},
}
