package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var consecutiveUserTurns = &Rule{
	Name:    "consecutive-user-turns",
	Summary: "Merges user turns that follow one another.",
	Doc: "Every block stays, in order, with fields such as `name` and `cache_control`; two messages that disagree about a field stay apart, with a short assistant turn between them if the provider insists. " +
		"For Google, function responses are never merged with text. " +
		"Claude 5.1 and later sign the messages before their thinking, so over the Messages API their turns are left as they are.",
	Meets: providers.MergedUserTurns,
	Cures: alternationErrors,
	Reach: Structural,
	run: func(p *Pass) {
		p.mergeTurns(transcript.User, "a user turn was merged into the one before it")
	},
}
