package fixups

import (
	"iter"
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// A thought is a run of Responses reasoning items and the items that they led
// to. The server knows them as one: if a reasoning item goes, it refuses the
// ids of the rest.
type thought struct {
	reasoning, products []*turn
	// next is the turn after the reasoning, of any role, or nil at the end.
	next *turn
}

// thoughts yields them in order. Items that no reasoning led to make a thought without any.
func (p *Pass) thoughts() iter.Seq[thought] {
	return func(yield func(thought) bool) {
		if p.Dialect != providers.Responses {
			return
		}
		for rest := p.Turns; len(rest) > 0; {
			split := 0
			for split < len(rest) && rest[split].Has(transcript.Reasoning) {
				split++
			}
			end := split
			for end < len(rest) && rest[end].Role == transcript.Assistant && !rest[end].Has(transcript.Reasoning) {
				end++
			}
			th := thought{reasoning: rest[:split], products: rest[split:end]}
			if split < len(rest) {
				th.next = rest[split]
			}
			if end > 0 && !yield(th) {
				return
			}
			rest = rest[max(end, 1):]
		}
	}
}

func itemIDOf(t *turn) string { return t.Node.Get("id").Str() }

// dropReasoningItems removes the items that doomed picks, and the ids of what they led to.
func (p *Pass) dropReasoningItems(message string, doomed func(thought, *turn) bool) {
	var dropped map[*turn]bool
	for th := range p.thoughts() {
		if !slices.ContainsFunc(th.reasoning, func(t *turn) bool { return doomed(th, t) }) {
			continue
		}
		if dropped == nil {
			dropped = map[*turn]bool{}
		}
		for _, t := range th.reasoning {
			// Once the products lose their ids, any stored sibling is an orphan too.
			if doomed(th, t) || itemIDOf(t) != "" && len(th.products) > 0 {
				p.found(t.Node, message)
				dropped[t] = true
			}
		}
		for _, t := range th.products {
			if standsWithoutID(t) {
				t.Node.Delete("id")
			}
		}
	}
	p.dropTurns(dropped)
}

// standsWithoutID tells messages, calls and outputs from hosted tools' items, which need theirs.
func standsWithoutID(t *turn) bool {
	_, known := itemIDPrefixes[t.Node.Get("type").Str()]
	return known && t.Role != transcript.OtherRole && !t.Has(transcript.Reasoning)
}

var itemIDPrefixes = map[string]string{
	"": "msg", "message": "msg", "reasoning": "rs",
	"function_call": "fc", "function_call_output": "fc",
	"custom_tool_call": "ctc", "custom_tool_call_output": "ctco",
}
