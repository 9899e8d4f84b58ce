package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var consecutiveModelTurns = &Rule{
	Name:    "consecutive-model-turns",
	Summary: "Merges assistant turns that follow one another.",
	Doc:     "Every block stays, in order, and reasoning fields are joined. Two signed thinking blocks that would touch get a word of text between them.",
	Meets:   providers.MergedModelTurns,
	Cures: and(alternationErrors, callPositionError,
		"«Cannot have 2 or more assistant messages at the end» of the list.",
	),
	Reach: Structural,
	run: func(p *Pass) {
		p.mergeTurns(transcript.Assistant, "an assistant turn was merged into the one before it")
	},
}
