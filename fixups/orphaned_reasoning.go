package fixups

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var orphanedReasoning = &Rule{
	Name:    "orphaned-reasoning",
	Summary: "Drops an `rs_` reasoning item that no assistant item follows.",
	Doc: "An interrupt during thinking leaves one behind. After a rejection, one whose follower has lost its id goes too. " +
		"Where the server holds part of the conversation, only the item that the error names is dropped.",
	Meets: providers.FollowedReasoning,
	Cures: []string{noFollowerError},
	Reach: Structural,
	learn: learnIDs,
	run: func(p *Pass) {
		if !p.Sent(transcript.Reasoning) {
			return
		}
		p.dropReasoningItems("a reasoning item without its following item was dropped", func(th thought, t *turn) bool {
			id := itemIDOf(t)
			switch {
			case p.named(id):
				return true
			case p.Partial() || !strings.HasPrefix(id, "rs_"):
				return false
			case len(th.products) > 0:
				return p.Blamed && itemIDOf(th.products[0]) == ""
			}
			// An item of a type that we do not know may well be the model's.
			return th.next == nil || th.next.Role != transcript.OtherRole
		})
	},
}
