package fixups

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var unsignedThinking = &Rule{
	Name:    "unsigned-thinking",
	Summary: "Drops thinking that has no signature.",
	Doc: "Claude takes back only what it signed, and a signature is never forged. A signed block stays even with empty text, " +
		"and gets `\"thinking\": \"\"` if the key is missing. On OpenRouter the unsigned `reasoning_details` go, with the `reasoning` string beside them.",
	Meets: providers.SignedThinking,
	Cures: []string{
		invalidSignatureError,
		mustThinkError,
		"messages.N.content.N.«thinking.signature: Field required»",
		"messages.N.content.N.«thinking.signature»: «Input should be a valid string»",
		"messages.N.content.N.«thinking.thinking: Field required»",
	},
	Reach: Structural,
	run: func(p *Pass) {
		const message = "thinking without a signature was dropped"
		if p.Dialect == providers.Chat {
			dropUnsignedDetails(p, message)
			return
		}
		if p.Dialect == providers.Responses {
			return
		}
		p.removeBlocks(func(_ *turn, b *block) bool {
			if b.Kind != transcript.Reasoning {
				return false
			}
			if p.Signature(b).Str() == "" {
				p.found(b.Node, message)
				return true
			}
			if b.Type() == "thinking" && !b.Node.Get("thinking").IsSet() {
				p.found(b.Node, "a signed thinking block was given its empty text")
				b.Node.Set("thinking", `""`)
			}
			return false
		})
	},
}

func dropUnsignedDetails(p *Pass, message string) {
	for _, t := range p.Turns {
		if t.Role != transcript.Assistant {
			continue
		}
		dropped := deleteDetails(t, func(detail value) bool {
			format := detail.Get("format").Str()
			return detail.Get("type").Str() == "reasoning.text" && detail.Get("signature").IsEmpty() &&
				(format == "" || format == "unknown" || strings.HasPrefix(format, "anthropic"))
		})
		if t.Node.Get("reasoning_details").IsEmpty() && !t.Node.Either("reasoning", "reasoning_content").IsEmpty() {
			dropped = t.Node.Delete("reasoning", "reasoning_content")
		}
		if dropped {
			p.found(t.Node, message)
		}
	}
}
