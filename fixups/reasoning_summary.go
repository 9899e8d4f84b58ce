package fixups

var reasoningSummary = &Rule{
	Name:    "reasoning-summary",
	Summary: "Gives a reasoning item the `summary` that it must have.",
	Doc:     "The summary is an empty list; the id and ciphertext stay. After this rule's own errors, null fields of the item go too.",
	Cures: []string{
		"«Missing required parameter: 'input[»N«].summary'».",
		"data did not match any variant of untagged enum «ModelInput»",
		unknownItemError,
	},
	Reach: Universal,
	run: func(p *Pass) {
		for th := range p.thoughts() {
			for _, t := range th.reasoning {
				changed := p.Blamed && t.Node.DeleteFunc(func(field value) bool { return !field.IsSet() })
				if !t.Node.Get("summary").IsSet() {
					t.Node.Set("summary", "[]")
					changed = true
				}
				if changed {
					p.found(t.Node, "a reasoning item was given its required shape")
				}
			}
		}
	},
}
