package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var refusedReasoning = &Rule{
	Name:    "refused-reasoning",
	Summary: "Drops reasoning that the provider cannot verify.",
	Doc: "It was signed or encrypted by another vendor or account, was edited, or is bound to another prefix. " +
		"Errors do not reliably say which block, so all that the refused request held goes; what the model thinks afterwards is kept. " +
		"A compaction item is never touched, and a client that sets `prefix_mismatch_behavior: \"error\"` gets its error.",
	Cures: []string{
		invalidSignatureError,
		boundToOtherPrefix,
		mustThinkError,
		"«Invalid `data` in `redacted_thinking` block»",
		"`thinking` or `redacted_thinking` «blocks in the latest assistant message cannot be modified».",
		"When thinking is disabled, an `assistant` «message in the final position cannot contain `thinking`».",
		"«If an assistant message contains any thinking blocks, the first block must be» `thinking` or `redacted_thinking`.",
		"«User messages cannot contain reasoning content».",
		"This model «doesn't support the reasoningContent».reasoningText.signature field.",
		"The «encrypted content» … «could not be verified».",
		"«invalid_encrypted_content»",
		"«Encrypted content item_id did not match» the target item id.",
		"«Could not decrypt the provided encrypted_content».",
	},
	Reach:      Targeted,
	LastResort: true,
	learn:      func(_ *Evidence, r *Rejection) bool { return !r.says("« cmp_»") },
	run: func(p *Pass) {
		const message = "reasoning that the provider refuses was dropped"
		if p.Dialect == providers.Responses {
			p.dropReasoningItems(message, func(_ thought, t *turn) bool {
				return p.refused(t.Seq) && (p.isSignedReasoning(t.Blocks[0]) || t.Node.Get("signature").IsSet())
			})
			return
		}
		p.removeBlocks(func(_ *turn, b *block) bool {
			doomed := b.Kind == transcript.Reasoning && p.refused(b.Seq)
			if doomed {
				p.found(b.Node, message)
			}
			return doomed
		})
		if p.Dialect != providers.Chat {
			return
		}
		emptied := map[*turn]bool{}
		for _, t := range p.Turns {
			if t.Role == transcript.Assistant && p.refused(t.Seq) &&
				t.Node.Delete("reasoning_details", "reasoning", "reasoning_content", "reasoning_signature", "thinking_blocks") {
				p.found(t.Node, message)
				emptied[t] = !p.hasSubstance(t)
			}
		}
		p.dropTurns(emptied)
	},
}
