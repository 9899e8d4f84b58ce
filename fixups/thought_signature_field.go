package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var thoughtSignatureField = &Rule{
	Name:    "thought-signature-field",
	Summary: "Puts a thinking part's signature in `thoughtSignature`, or drops the part if it has none.",
	Doc: "For Claude behind Cloud Code Assist. Clients keep the signature in `thinkingSignature`, `signature`, `thought_signature` or `thoughtSignature`; " +
		"the one that is base64 counts.",
	Meets: providers.SignedThoughts,
	Cures: []string{`«Unknown name "thinkingSignature"» at 'request.contents[N].parts[N]': Cannot find field.`},
	Reach: Structural,
	run: func(p *Pass) {
		if p.Dialect != providers.Gemini || !p.Sent(transcript.Reasoning) {
			return
		}
		keys := []string{"thoughtSignature", "thinkingSignature", "signature", "thought_signature"}
		p.removeBlocks(func(_ *turn, b *block) bool {
			if b.Kind != transcript.Reasoning {
				return false
			}
			at := slices.IndexFunc(keys, func(key string) bool { return isBase64(b.Node.Get(key)) })
			if at < 0 {
				p.found(b.Node, "a thinking part without a base64 signature was dropped")
				return true
			}
			if at > 0 {
				b.Node.Set(keys[0], b.Node.Get(keys[at]).Raw())
			}
			if b.Node.Delete(keys[1:]...) {
				p.found(b.Node, "a thinking part's signature was put in thoughtSignature")
			}
			return false
		})
	},
}
