package fixups

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var missingThoughtSignature = &Rule{
	Name:    "missing-thought-signature",
	Summary: "Gives Gemini 3 the documented stand-in for a lost thought signature.",
	Doc: "The first call of each step since the user last spoke must be signed; after a rejection, every step is. " +
		"Natively the stand-in is the base64 of `skip_thought_signature_validator`, or that literal if the base64 is refused. " +
		"OpenAI-style endpoints get the literal, in `extra_content` or in OpenRouter's `reasoning_details`. A real signature is never replaced or moved.",
	Meets: providers.SignedCalls,
	Cures: and(badThoughtSignatureErrors,
		"Function call «is missing a thought_signature» in functionCall parts. This is required for tools to work correctly.",
		"Gemini models «require OpenRouter reasoning details to be preserved» in each request.",
	),
	Reach:        Targeted,
	WholeRequest: true,
	run: func(p *Pass) {
		if p.Dialect != providers.Gemini && p.Dialect != providers.Chat {
			return
		}
		from := len(p.Turns)
		for from > 0 && (p.Blamed || p.Turns[from-1].Role != transcript.User || p.Turns[from-1].HasOnly(transcript.Result)) {
			from--
		}
		standIn, tries := skipValidator, p.Strikes
		if p.Policy.Certain&providers.SignedCalls != 0 {
			tries++
		}
		if p.Dialect == providers.Gemini && tries < 2 {
			standIn = skipValidatorBase64
		}
		for _, t := range p.Turns[from:] {
			at := slices.IndexFunc(t.Blocks, func(b *block) bool { return b.Kind == transcript.Call })
			if at >= 0 && t.Role == transcript.Assistant && signCall(p, t, t.Blocks[at], standIn) {
				p.found(t.Blocks[at].Node, "a tool call was given the stand-in for a thought signature")
			}
		}
	},
}

const skipValidator = "skip_thought_signature_validator"

var skipValidatorBase64 = base64.StdEncoding.EncodeToString([]byte(skipValidator))

func signCall(p *Pass, t *turn, call *block, standIn string) (signed bool) {
	quoted, own := jsontree.Quote(standIn), p.Signature(call)
	switch {
	case p.Policy.ReasoningDetails && p.Dialect == providers.Chat:
		return signDetails(p, t, call, quoted)
	case !own.IsEmpty() && (own.Literal() != skipValidatorBase64 || standIn == skipValidatorBase64 || !p.Blamed):
		return false
	case own.Exists():
		own.Replace(quoted)
	case p.Dialect == providers.Gemini:
		call.Node.Set("thoughtSignature", quoted)
	default:
		call.Node.Ensure("extra_content", "{}").Ensure("google", "{}").Set("thought_signature", quoted)
	}
	return true
}

// OpenRouter takes one entry for the whole message; one for each call fails.
func signDetails(p *Pass, t *turn, call *block, quoted string) (signed bool) {
	entries := slices.Collect(t.Node.Get("reasoning_details").Elements())
	for _, entry := range entries {
		format := entry.Get("format").Str()
		if !entry.Get("data").IsEmpty() && (format == "" || format == "unknown" || strings.HasPrefix(format, "google")) {
			return false
		}
	}
	entry := p.Root.New(`{"type":"reasoning.encrypted","data":` + quoted + `,"id":` + jsontree.Quote(call.ID) + `,"format":"google-gemini-v1","index":0}`)
	p.Message(t).Ensure("reasoning_details", "[]").SetElements(append(entries, entry))
	return true
}
