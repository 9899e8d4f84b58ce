package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var messageType = &Rule{
	Name:    "message-type",
	Summary: "Gives an assistant's Responses message the `type` that it left out.",
	Doc:     "OpenAI infers it from the role; llama.cpp does so only for the other roles, which stay as they are.",
	Cures:   []string{unknownItemError},
	Reach:   Structural,
	run: func(p *Pass) {
		if p.Dialect != providers.Responses {
			return
		}
		for _, t := range p.Turns {
			if t.Role == transcript.Assistant && t.Node.IsObject() && t.Node.Get("type").IsEmpty() {
				p.found(t.Node, "a message was given its type")
				t.Node.Set("type", `"message"`)
			}
		}
	},
}
