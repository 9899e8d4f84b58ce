package fixups

import (
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// The keys under which clients keep a Gemini thought signature.
var thoughtSignatureKeys = []string{"thoughtSignature", "thought_signature"}

// isBase64 takes either alphabet, with or without padding.
func isBase64(v value) bool {
	text := v.Str()
	bare := strings.TrimSuffix(strings.TrimSuffix(text, "="), "=")
	if bare == "" || len(bare)%4 == 1 || len(bare) < len(text) && len(text)%4 != 0 {
		return false
	}
	alphabets := standardAlphabet | urlAlphabet
	for i := range len(bare) {
		alphabets &= base64Alphabets[bare[i]]
	}
	return alphabets != 0
}

const (
	standardAlphabet uint8 = 1 << iota
	urlAlphabet
)

var base64Alphabets = func() (table [256]uint8) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789" {
		table[c] = standardAlphabet | urlAlphabet
	}
	table['+'], table['/'], table['-'], table['_'] = standardAlphabet, standardAlphabet, urlAlphabet, urlAlphabet
	return table
}()

// removeThoughtSignatures takes out the Gemini signatures that doomed picks,
// wherever the dialect and its clients put them.
func (p *Pass) removeThoughtSignatures(message string, doomed func(t *turn, signature value) bool) {
	unsigned := map[*block]bool{}
	for _, t := range p.Turns {
		pick := func(signature value) bool {
			picked := signature.IsSet() && doomed(t, signature)
			if picked {
				p.found(signature, message)
			}
			return picked
		}
		removeFrom := func(holder value) bool {
			return holder.IsObject() && holder.DeleteFunc(func(field value) bool {
				return slices.Contains(thoughtSignatureKeys, field.Key()) && pick(field)
			})
		}
		removeAround := func(node value) {
			extra := node.Get("extra_content")
			if removeFrom(extra.Either("google", "vertex")) {
				if extra.DeleteFunc(func(vendor value) bool { return vendor.IsObject() && vendor.IsEmpty() }); extra.IsEmpty() {
					node.Delete("extra_content")
				}
			}
			removeFrom(node.Get("function"))
			removeFrom(node.Get("provider_specific_fields"))
		}
		removeFrom(t.Node)
		removeAround(t.Node)
		deleteDetails(t, func(detail value) bool {
			if format := detail.Get("format").Str(); format != "" && format != "unknown" && !strings.HasPrefix(format, "google") {
				return false
			}
			removeFrom(detail)
			return pick(detail.Get("data"))
		})
		for _, b := range t.Blocks {
			// A part that was there only to carry the signature goes with it.
			if removeFrom(b.Node) && p.Dialect == providers.Gemini {
				bare := p.Classify(b.Node)
				unsigned[b] = bare.IsBlank() || bare.Kind == transcript.Reasoning && b.Node.Get("text").IsEmpty()
			}
			removeAround(b.Node)
		}
	}
	if len(unsigned) > 0 {
		p.removeBlocks(func(_ *turn, b *block) bool { return unsigned[b] })
	}
}
