package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// resultsToText turns the results that doomed picks into labelled text.
func (p *Pass) resultsToText(doomed func(*block) bool) {
	p.liftFromResults(func(result *block) ([]*block, bool) {
		if !doomed(result) {
			return nil, true
		}
		return p.resultAsText(result), false
	})
}

func (p *Pass) resultAsText(result *block) []*block {
	name := p.Name(result)
	if call := result.Partner; call != nil {
		name = p.Name(call)
	}
	outcome := "Output"
	if function := p.Function(result); function.Get("is_error").IsTrue() || function.Get("status").Str() == "error" {
		outcome = "Error"
	}
	if name != "" {
		name = " to " + name
	}
	blocks := p.AsText(result, "["+outcome+" of an earlier tool call"+name+"]")
	if control := result.Node.Get("cache_control"); control.IsSet() {
		p.markLastCacheable(&turn{Role: transcript.User}, blocks, control)
	}
	return blocks
}

// liftFromResults lets lift take ordinary blocks out of each result, or replace
// it by them. They stand where the result does, but after the run of results
// that it is part of, which nothing may interrupt.
func (p *Pass) liftFromResults(lift func(result *block) (lifted []*block, keep bool)) {
	var (
		turns   []*turn
		pending []*block
		vacated []*turn
		changed bool
	)
	for i, t := range p.Turns {
		var kept []*block
		touched := len(pending) > 0
		for j, b := range t.Blocks {
			keep := true
			if b.Kind == transcript.Result {
				var lifted []*block
				lifted, keep = lift(b)
				pending = append(pending, lifted...)
				if !touched && (!keep || len(lifted) > 0) {
					touched, kept = true, slices.Clone(t.Blocks[:j])
				}
			} else if b.Kind == transcript.CachePoint && len(pending) > 0 {
				pending, keep = append(pending, b), false // it stays behind what it marked
			} else if b.Kind != transcript.CachePoint {
				kept, pending = append(kept, pending...), nil
			}
			if touched && keep {
				kept = append(kept, b)
			}
		}
		if !touched {
			if changed {
				turns = append(turns, t)
			}
			continue
		}
		if !changed {
			changed, turns = true, slices.Clone(p.Turns[:i])
		}
		runGoesOn := t.Role != transcript.Assistant && i+1 < len(p.Turns) && startsWithResult(p.Turns[i+1])
		if !runGoesOn && t.Role != transcript.Tool && p.mayJoinResults(kept, pending) {
			kept, pending = append(kept, pending...), nil
			setUserRole(t)
		}
		if len(kept) > 0 {
			t.SetBlocks(kept)
			turns = append(turns, t)
		} else if !t.Fixed {
			vacated = append(vacated, t)
		}
		if !runGoesOn && len(pending) > 0 {
			turns, pending = p.appendAfterResults(turns, p.NewTurn(transcript.User, pending...)), nil
		}
		if len(pending) == 0 && len(vacated) > 0 {
			heir := turns[len(turns)-1]
			p.inherit(heir, vacated...)
			if vacated = nil; !heir.Has(transcript.Result) {
				setUserRole(heir)
			}
		}
	}
	if changed {
		p.SetTurns(turns)
	}
}

// setUserRole relabels a Gemini turn that a client called "function" or "model"
// because it held only responses.
func setUserRole(t *turn) {
	if role := t.Node.Get("role").Str(); t.Role == transcript.User && role != "" && role != "user" {
		t.SetRole(transcript.User, "user")
	}
}

func startsWithResult(t *turn) bool {
	return t.Role != transcript.Assistant && len(t.Blocks) > 0 && t.Blocks[0].Kind == transcript.Result
}

// mayJoinResults reports whether two lists of blocks may share a turn. A mix
// that the client made itself is taken to be acceptable.
func (p *Pass) mayJoinResults(blocks, more []*block) bool {
	first, second := turn{Blocks: blocks}, turn{Blocks: more}
	if !first.Has(transcript.Result) || !first.HasOnly(transcript.Result) {
		return true
	}
	switch p.Policy.Sharing {
	case providers.ShareFreely:
		return true
	case providers.ShareWithText:
		return !second.Has(transcript.Document)
	}
	return second.HasOnly(transcript.Result)
}

// appendAfterResults adds a user turn, with a word from the assistant first
// where the provider takes neither a shared turn nor two user turns in a row.
func (p *Pass) appendAfterResults(turns []*turn, next *turn) []*turn {
	if len(turns) > 0 && turns[len(turns)-1].Has(transcript.Result) && next.Role == transcript.User &&
		(p.Policy.Sharing == providers.ShareNeverAlternating || p.Policy.Sharing == providers.ShareWithText) {
		turns = append(turns, p.textTurn(transcript.Assistant, bridgeText))
	}
	return append(turns, next)
}

// placeResults returns the exchange with each call's result directly after it,
// in the order of the calls.
func (p *Pass) placeResults(e exchange) []*turn {
	answered := func(b *block) bool { return b.Kind == transcript.Result && b.Partner != nil }
	firstHeldResults := len(e.Replies) > 0 && slices.ContainsFunc(e.Replies[0].Blocks, answered)
	var (
		turns, vacated []*turn
		results        []*block
		holder         *turn // of the results, where they are blocks
	)
	withoutResults := func(t *turn) (kept bool) {
		if !slices.ContainsFunc(t.Blocks, answered) {
			return true
		}
		if t.SetBlocks(slices.DeleteFunc(slices.Clone(t.Blocks), answered)); !p.isVacant(t.Blocks) {
			return true
		}
		if t.Role == transcript.User && t != e.Replies[0] {
			vacated = append(vacated, t)
		}
		return false
	}
	for i, t := range e.Model {
		if withoutResults(t) {
			turns = append(turns, t)
		}
		for _, b := range t.Blocks {
			if b.Kind == transcript.Call && b.Partner != nil {
				results = append(results, b.Partner)
			}
		}
		if p.Dialect == providers.Chat || p.ResultsAreTurns() && i == len(e.Model)-1 {
			for _, result := range results {
				turns = append(turns, p.OwnTurn(transcript.Tool, result))
			}
			results = nil
		}
	}
	for i, t := range e.Replies {
		kept := withoutResults(t)
		if i == 0 && len(results) > 0 {
			if t.Role == transcript.User && !t.Fixed && (firstHeldResults || p.mayJoinResults(results, t.Blocks)) {
				t.SetBlocks(append(results, t.Blocks...))
				turns, results, holder = append(turns, t), nil, t
				continue
			}
			holder = p.NewTurn(transcript.User, results...)
			turns, results = append(turns, holder), nil
		}
		if kept && t.Role == transcript.User && !firstHeldResults {
			turns = p.appendAfterResults(turns, t)
		} else if kept {
			turns = append(turns, t)
		}
	}
	if len(results) > 0 {
		turns = append(turns, p.NewTurn(transcript.User, results...))
	}
	if holder != nil {
		p.inherit(holder, vacated...)
	}
	return turns
}

// isVacant reports whether blocks would make an empty turn.
func (p *Pass) isVacant(blocks []*block) bool {
	return !slices.ContainsFunc(blocks, func(b *block) bool { return !b.IsBlank() || !p.Signature(b).IsEmpty() })
}

func everyBlock(*block) bool { return true }

// toolBlocksToText spells out the calls and results that doomed picks. It must
// pick both of a pair or neither.
func (p *Pass) toolBlocksToText(message string, doomed func(*block) bool) {
	p.resultsToText(func(result *block) bool {
		if !doomed(result) {
			return false
		}
		p.found(result.Node, message)
		return true
	})
	for _, t := range p.Turns {
		p.dropReasoningOfCalls(t, doomed)
	}
	p.replaceBlocks(func(b *block) []*block {
		if b.Kind != transcript.Call || !doomed(b) {
			return nil
		}
		p.found(b.Node, message)
		return p.callAsText(b)
	})
}

func (p *Pass) callAsText(call *block) []*block {
	return p.AsText(call, "[Called the tool "+p.Name(call)+" with these arguments]")
}

// replaceBlocks puts what replace returns, unless nil, in each block's place.
func (p *Pass) replaceBlocks(replace func(*block) []*block) {
	for i, t := range p.Turns {
		var blocks []*block
		for j, b := range t.Blocks {
			replacement := replace(b)
			if replacement != nil && blocks == nil {
				blocks = append([]*block{}, t.Blocks[:j]...)
			}
			if replacement != nil {
				blocks = append(blocks, replacement...)
			} else if blocks != nil {
				blocks = append(blocks, b)
			}
		}
		if blocks != nil && t.Blocks[0].Node == t.Node {
			p.Turns[i] = p.NewTurn(t.Role, blocks...)
		} else if blocks != nil {
			t.SetBlocks(blocks)
		}
	}
}
