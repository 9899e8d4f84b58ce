package fixups

import "strings"

var duplicateReasoning = &Rule{
	Name:    "duplicate-reasoning",
	Summary: "Removes `reasoning_details` that repeat an earlier message's.",
	Doc:     "OpenRouter turns each entry with an `rs_` id into an item for OpenAI, which takes an id once. The first stays.",
	Cures:   []string{duplicateItemError},
	Reach:   Structural,
	run: func(p *Pass) {
		owners := map[string]*turn{}
		for _, t := range p.Turns {
			deleteDetails(t, func(detail value) bool {
				id := detail.Get("id").Str()
				if owners[id] == nil {
					owners[id] = t
				}
				repeated := strings.HasPrefix(id, "rs_") && owners[id] != t
				if repeated {
					p.found(detail, "a repeated reasoning entry was removed")
				}
				return repeated
			})
		}
	},
}
