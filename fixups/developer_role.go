package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var developerRole = &Rule{
	Name:    "developer-role",
	Summary: "Renames the `developer` role to `system`.",
	Doc:     "The message stays where it is.",
	Meets:   providers.NoDeveloperRole,
	Cures: and(slices.Concat(lateSystemErrors, alternationErrors),
		"messages[N].role: «unknown variant `developer`», expected one of `system`, `user`, `assistant`, `tool`",
		"«Input tag 'developer' found using 'role'» does not match any of the expected tags",
		"«developer is not one of» ['system', 'assistant', 'user', 'tool', 'function']",
		"«Invalid value: 'developer'». Supported values are: 'system', 'assistant', 'user', 'function', and 'tool'.",
		"«role 'developer' is not» allowed",
		"«invalid role»: «developer»",
		"«Unknown role: developer»",
		"«Incorrect role information»",
		unexpectedRoleError,
	),
	Reach: Structural,
	run: func(p *Pass) {
		p.renameRole("developer", "system", "a developer message became a system message")
	},
}

const unexpectedRoleError = "«Unexpected message role»."

func (p *Pass) renameRole(from, to, message string) {
	for _, t := range p.Turns {
		if t.Role == transcript.System && t.Node.Get("role").Str() == from {
			p.found(t.Node, message)
			t.SetRole(transcript.System, to)
		}
	}
}
