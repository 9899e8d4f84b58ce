package fixups

var opaqueReasoning = &Rule{
	Name:    "opaque-reasoning",
	Summary: "Drops reasoning items that hold no plain text, where only plain text is taken.",
	Doc:     "A local model cannot read another vendor's ciphertext. Items with `content` stay.",
	Cures: []string{
		"«item['content'] is not an array»",
		"«item['content'] is empty»",
		unknownItemError,
	},
	Reach: Structural,
	run: func(p *Pass) {
		p.dropReasoningItems("reasoning without plain text was dropped", func(_ thought, t *turn) bool {
			return t.Node.Get("content").IsEmpty()
		})
	},
}
