package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var systemAsDeveloper = &Rule{
	Name:    "system-as-developer",
	Summary: "Renames the `system` role to `developer`.",
	Doc:     "The ChatGPT backend behind Codex refuses system messages. The message stays where it is.",
	Meets:   providers.NoSystemRole,
	Cures:   []string{"«System messages are not allowed»"},
	Reach:   Structural,
	run: func(p *Pass) {
		p.renameRole("system", "developer", "a system message became a developer message")
	},
}
