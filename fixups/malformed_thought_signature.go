package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var malformedThoughtSignature = &Rule{
	Name:    "malformed-thought-signature",
	Summary: "Removes a Gemini thought signature that is not base64.",
	Doc: "Either alphabet counts as base64, with or without padding. The same test applies to the `data` of Gemini's `reasoning_details` on OpenRouter; " +
		"other vendors' entries stay.",
	Meets:     providers.Base64Signatures,
	Cures:     badThoughtSignatureErrors,
	Fragments: []string{"«Base64 decoding failed»"},
	Reach:     Targeted,
	run: func(p *Pass) {
		p.removeThoughtSignatures("a thought signature that is not base64 was removed", func(_ *turn, signature value) bool {
			return !isBase64(signature)
		})
	},
}
