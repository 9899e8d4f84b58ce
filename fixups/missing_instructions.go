package fixups

import (
	"cmp"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

var missingInstructions = &Rule{
	Name:    "missing-instructions",
	Summary: "Fills in `instructions` where the Responses API requires them.",
	Doc:     "The system text that opens `input` moves there. If there is none, a neutral sentence stands in.",
	Meets:   providers.Instructions,
	Cures:   []string{"«Instructions are required»"},
	Reach:   Structural,
	run: func(p *Pass) {
		if p.Dialect != providers.Responses || !p.System().IsEmpty() {
			return
		}
		var texts []string
		moved := 0
		for ; moved < len(p.Turns)-1 && isPlainSystem(p.Turns[moved]); moved++ {
			for _, text := range p.Turns[moved].Blocks {
				if !text.IsBlank() {
					texts = append(texts, text.Payload.Literal())
				}
			}
		}
		p.found(value{}, "instructions were filled in")
		p.Root.Set("instructions", `"`+cmp.Or(strings.Join(texts, `\n\n`), "You are a helpful assistant.")+`"`)
		if moved > 0 {
			p.SetTurns(p.Turns[moved:])
		}
	},
}
