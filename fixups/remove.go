package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// removeBlocks takes out the blocks that doomed picks, and cleans up after
// them: cache markers, reasoning that led to nothing else, and emptied turns.
func (p *Pass) removeBlocks(doomed func(*turn, *block) bool) {
	var emptied map[*turn]bool
	for _, t := range p.Turns {
		if p.removeFromTurn(t, doomed) && !p.hasSubstance(t) {
			if emptied == nil {
				emptied = map[*turn]bool{}
			}
			emptied[t] = true
		}
	}
	p.dropTurns(emptied)
}

func (p *Pass) removeFromTurn(t *turn, doomed func(*turn, *block) bool) (removed bool) {
	first := 0
	for first < len(t.Blocks) && !doomed(t, t.Blocks[first]) {
		first++
	}
	if first == len(t.Blocks) {
		return false
	}
	var (
		kept       = make([]*block, 0, len(t.Blocks))
		gap, spoke bool // blocks went since the last kept one; one of them was not reasoning
		bearer     *block
		marker     value // a removed block's cache_control, until it has a bearer
	)
	for i, b := range t.Blocks {
		if i == first || i > first && doomed(t, b) {
			b.Node.Discard()
			p.Function(b).Discard()
			gap, spoke = true, spoke || b.Kind != transcript.Reasoning
			if control := b.Node.Get("cache_control"); control.IsSet() {
				marker = control
			}
		} else {
			if gap {
				kept = p.separateReasoning(kept, b)
			}
			if kept, gap, spoke = append(kept, b), false, false; isCacheable(b) {
				bearer = b
			}
		}
		if marker.Exists() && bearer != nil {
			p.markCached(t, bearer, marker)
			bearer, marker = nil, value{}
		}
	}
	// Claude refuses a message that ends in thinking.
	for spoke && len(kept) > 0 && kept[len(kept)-1].Kind == transcript.Reasoning && p.Dialect != providers.Gemini {
		kept = kept[:len(kept)-1]
	}
	t.SetBlocks(kept)
	return true
}

// separateReasoning keeps next from touching a signed thinking block, which
// Claude would take for a modified turn.
func (p *Pass) separateReasoning(blocks []*block, next *block) []*block {
	if len(blocks) > 0 && p.isSignedReasoning(blocks[len(blocks)-1]) && p.isSignedReasoning(next) {
		return append(blocks, p.NewText(separatorText))
	}
	return blocks
}

func (p *Pass) isSignedReasoning(b *block) bool {
	return b.Kind == transcript.Reasoning && !p.Signature(b).IsEmpty()
}

// hasSubstance reports whether a turn says or does anything.
func (p *Pass) hasSubstance(t *turn) bool {
	for _, b := range t.Blocks {
		if !b.IsBlank() && b.Kind != transcript.CachePoint && b.Kind != transcript.Reasoning {
			return true
		}
	}
	if p.Dialect != providers.Chat {
		return t.Has(transcript.Reasoning)
	}
	if len(t.Blocks) == 0 && t.Role == transcript.Tool {
		return false
	}
	return t.Fixed || slices.ContainsFunc([]string{"refusal", "audio", "function_call", "images", "tools"}, func(key string) bool {
		return !t.Node.Get(key).IsEmpty()
	})
}

// dropTurns removes emptied turns. A user's turn that the conversation cannot
// do without gets a placeholder instead.
func (p *Pass) dropTurns(emptied map[*turn]bool) {
	if len(emptied) == 0 {
		return
	}
	p.DeleteTurns(func(t *turn) bool { return emptied[t] && t.Role != transcript.User })
	isReply := func(t *turn) bool { return t.Role == transcript.User || t.Role == transcript.Tool }
	var previous *turn
	afterReply := false
	for i, t := range p.Turns {
		if emptied[t] && !afterReply && (i+1 == len(p.Turns) || !isReply(p.Turns[i+1])) {
			t.SetBlocks([]*block{p.NewText(emptyUserText)})
			delete(emptied, t)
		}
		if !emptied[t] {
			afterReply, previous = isReply(t), t
		} else if previous != nil && previous.Role == t.Role && !previous.Fixed {
			p.inherit(previous, t)
		}
	}
	p.DeleteTurns(func(t *turn) bool { return emptied[t] })
	if p.lastSpeaker() == nil && !p.Partial() {
		p.InsertTurns(len(p.Turns), p.textTurn(transcript.User, openingText))
	}
}

// removeCalls drops calls with whatever depended on them. Their results become text.
func (p *Pass) removeCalls(doomed map[*block]bool) {
	if len(doomed) == 0 {
		return
	}
	p.resultsToText(func(result *block) bool { return doomed[result.Partner] })

	// Where reasoning is an item, it goes when all that it led to has gone.
	var reasoning []*block
	lostCall := false
	settle := func() {
		for _, b := range reasoning {
			doomed[b] = lostCall
		}
		reasoning, lostCall = nil, false
	}
	for _, t := range p.Turns {
		switch {
		case p.Dialect == providers.Chat:
			p.dropReasoningOfCalls(t, func(call *block) bool { return doomed[call] })
		case p.Dialect == providers.Gemini:
			for i := len(t.Blocks) - 1; i > 0 && doomed[t.Blocks[i]] && t.Blocks[i-1].Kind == transcript.Reasoning; i-- {
				doomed[t.Blocks[i-1]] = true
			}
		case p.Dialect != providers.Responses:
		case t.Has(transcript.Reasoning):
			if lostCall {
				settle()
			}
			reasoning = append(reasoning, t.Blocks[0])
		case len(t.Blocks) == 1 && doomed[t.Blocks[0]]:
			lostCall = true
		default:
			lostCall = lostCall && t.Role != transcript.Assistant
			settle()
		}
	}
	settle()
	p.removeBlocks(func(_ *turn, b *block) bool { return doomed[b] })
}

// dropReasoningOfCalls removes the reasoning_details that carry a doomed call's id.
func (p *Pass) dropReasoningOfCalls(t *turn, doomed func(*block) bool) {
	if !t.Node.Get("reasoning_details").IsArray() {
		return
	}
	gone := map[string]bool{}
	for _, b := range t.Blocks {
		if lost, seen := gone[b.ID]; b.Kind == transcript.Call && b.ID != "" && (lost || !seen) {
			gone[b.ID] = doomed(b)
		}
	}
	if deleteDetails(t, func(detail value) bool { return gone[detail.Get("id").Str()] }) {
		// The calls that stay have lost the signature of their step.
		p.Policy.Certain |= p.Policy.Likely & providers.SignedCalls
	}
}

// deleteDetails removes entries of OpenRouter's reasoning_details, and the list if it empties.
func deleteDetails(t *turn, doomed func(value) bool) bool {
	details := t.Node.Get("reasoning_details")
	if !details.IsArray() {
		return false
	}
	deleted := details.DeleteFunc(func(detail value) bool {
		if !doomed(detail) {
			return false
		}
		detail.Discard()
		return true
	})
	if deleted && details.IsEmpty() {
		t.Node.Delete("reasoning_details")
	}
	return deleted
}
