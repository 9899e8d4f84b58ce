package fixups

import (
	"iter"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var duplicateToolCall = &Rule{
	Name:    "duplicate-tool-call",
	Summary: "Drops an exact copy of a tool call that has no result of its own.",
	Doc:     "The copy has the same id, name and arguments as an earlier call of the same turn. Answering it would tell the model that the tool was called twice.",
	Meets:   providers.PairedResults,
	Cures:   duplicateIDErrors,
	Reach:   Universal,
	run: func(p *Pass) {
		if !p.SentUnpaired() {
			return
		}
		doomed := map[*block]bool{}
		for e := range p.Exchanges() {
			for copied := range p.unpairedCopies(e, transcript.Call) {
				if copied.ID != "" {
					doomed[copied] = true
					p.found(copied.Node, "an exact copy of a tool call was dropped")
				}
			}
		}
		p.removeCalls(doomed)
	},
}

// unpairedCopies yields the calls or results without a partner that repeat an
// earlier block of the exchange, each with that block.
func (p *Pass) unpairedCopies(e exchange, kind transcript.Kind) iter.Seq2[*block, *block] {
	return func(yield func(copied, original *block) bool) {
		blocks := slices.Collect(e.Blocks(kind))
		unpaired := func(b *block) bool { return b.Partner == nil && !b.Open }
		if len(blocks) < 2 || !slices.ContainsFunc(blocks, unpaired) {
			return
		}
		seen := map[string]*block{}
		for _, b := range blocks {
			var content strings.Builder
			for member := range b.Node.Members() {
				if member.Key() != "cache_control" {
					content.WriteString(member.RawKey() + member.Raw())
				}
			}
			if original := seen[content.String()]; original == nil {
				seen[content.String()] = b
			} else if unpaired(b) && !yield(b, original) {
				return
			}
		}
	}
}
