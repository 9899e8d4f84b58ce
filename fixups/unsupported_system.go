package fixups

import "github.com/llm-hygiene/llm-hygiene/internal/transcript"

var unsupportedSystem = &Rule{
	Name:    "unsupported-system",
	Summary: "Turns system messages into user text where the model has no such role.",
	Doc:     "Each stays where it is and is never hoisted into `system`, which would change the prefix. One that holds anything but text is left alone.",
	Cures: []string{
		"«role 'system' is not supported» on this model",
		"messages.N: «role 'system' must» follow a 'user' message",
		`«Unexpected role "system". The Messages API» accepts a top-level ` + "`system`" + ` parameter, not "system" as an input message role.`,
		"Unsupported value: 'messages[0].«role' does not support 'system'» with this model.",
		"Unsupported value: 'messages[0].«role' does not support 'developer'» with this model.",
		"«System role not supported»",
		"«Content with system role is not supported».",
		"«Please use a valid role»: user, model.",
		"Value 'system' at 'messages.N.«member.role' failed to satisfy constraint»",
		"messages.N.«role: Input should be 'user' or 'assistant'»",
	},
	Reach: Structural,
	run:   func(p *Pass) { p.systemToUser(p.Turns) },
}

func isPlainSystem(t *turn) bool {
	return t.Role == transcript.System && !t.Fixed && t.HasOnly(transcript.Text)
}

func (p *Pass) systemToUser(turns []*turn) {
	for _, t := range turns {
		if isPlainSystem(t) && !t.Node.Get("tools").IsSet() {
			p.found(t.Node, "a system message became user text")
			t.SetRole(transcript.User, "user")
		}
	}
}
