package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var closingTurn = &Rule{
	Name:    "closing-turn",
	Summary: "Adds a short user turn to a history that ends with the assistant, where prefill is refused.",
	Doc:     "The assistant's text stays. Mistral's `prefix: true`, a paused server tool and a request that resumes an earlier one are left alone.",
	Meets:   providers.UserLast,
	Cures: []string{
		"This model «does not support assistant message prefill». The conversation must end with a user message.",
		"A «conversation must end with a user message».",
		"The «last turn must be a user message».",
		"«Expected last role User or Tool» (or Assistant with prefix True) for serving but got assistant",
		"«Last message must have role `user`» or `tool`.",
		"The «last message of» … «must be a user message», or an assistant message with prefix mode on",
		"«Assistant response prefill is incompatible» with enable_thinking.",
		"Please ensure that «single turn requests end with a user role» or the role field is empty.",
		endsWithModelError,
	},
	Reach:        Structural,
	WholeRequest: true,
	run: func(p *Pass) {
		last := p.lastSpeaker()
		if last == nil || last.Role != transcript.Assistant || last.Has(transcript.Call) || p.OpenEnded ||
			last.Node.Either("prefix", "partial").IsTrue() || p.Root.Either("fallback_credit_token", "resumption").IsSet() {
			return
		}
		if n := len(last.Blocks); n > 0 && last.Blocks[n-1].Kind == transcript.ServerCall || !p.Blamed && last.Has(transcript.ServerCall) {
			return
		}
		p.found(last.Node, "a user turn was added after the assistant's last")
		p.InsertTurns(slices.Index(p.Turns, last)+1, p.textTurn(transcript.User, closingText))
	},
}
