package transcript

import (
	"slices"
	"strings"
)

// link pairs calls with results once, before any rule moves or renames them.
// A result is paired only inside its own exchange, so that how an old turn is
// repaired never depends on what comes later.
func (t *Transcript) link() {
	if !t.Sent(Call, Result) {
		return
	}
	for exchange := range t.Exchanges() {
		calls, results := t.calls[:0], t.results[:0]
		for _, turn := range exchange.Model {
			for _, block := range turn.Blocks {
				switch block.Kind {
				case Call:
					calls = append(calls, block)
				case Result:
					results = append(results, block)
				}
			}
		}
		for _, turn := range exchange.Replies {
			for _, block := range turn.Blocks {
				if block.Kind == Result {
					results = append(results, block)
				}
				t.unpaired = t.unpaired || block.Kind == Call
			}
		}
		t.calls, t.results = calls, results

		for len(calls) > 0 && len(results) > 0 && calls[0].ID == results[0].ID &&
			(calls[0].ID != "" || t.Name(calls[0]) == t.Name(results[0])) {
			pair(calls[0], results[0])
			calls, results = calls[1:], results[1:]
		}
		if len(calls) > 0 && len(results) > 0 {
			t.linkOutOfOrder(calls, results)
		}
		t.unpaired = t.unpaired || slices.ContainsFunc(calls, isUnpaired) || slices.ContainsFunc(results, isUnpaired)
	}
	if t.unpaired {
		t.markOpen()
	}
}

func isUnpaired(block *Block) bool { return block.Partner == nil }

// SentUnpaired reports whether the client sent any call or result without its other half.
func (t *Transcript) SentUnpaired() bool { return t.unpaired }

func pair(call, result *Block) {
	call.Partner, result.Partner = result, call
	call.Open = call.Open || result.Open
	result.Open = call.Open
}

// waiting holds unanswered calls in order, under a key.
type waiting map[string][]*Block

func (w waiting) add(key string, call *Block) { w[key] = append(w[key], call) }

func (w waiting) answer(key string, result *Block) {
	queue := w[key]
	for len(queue) > 0 && queue[0].Partner != nil {
		queue = queue[1:]
	}
	if len(queue) > 0 {
		pair(queue[0], result)
		w[key] = queue
	} else {
		delete(w, key)
	}
}

// linkOutOfOrder pairs by id and occurrence and then, where either side has no
// id, by name and order.
func (t *Transcript) linkOutOfOrder(calls, results []*Block) {
	byID, byName, withoutID := waiting{}, waiting{}, waiting{}
	for _, call := range calls {
		byID.add(call.ID, call)
	}
	for _, result := range results {
		if result.ID != "" {
			byID.answer(result.ID, result)
		}
	}
	for _, call := range calls {
		if call.Partner != nil {
			continue
		}
		for _, name := range [...]string{t.pairingName(call), ""} {
			byName.add(name, call)
			if call.ID == "" {
				withoutID.add(name, call)
			}
		}
	}
	// The surest matches choose first: no id on either side, and a name on both.
	for _, match := range [...]struct {
		calls waiting
		hasID bool
	}{{withoutID, false}, {byName, false}, {withoutID, true}} {
		for _, named := range [...]bool{true, false} {
			for _, result := range results {
				if name := t.pairingName(result); result.Partner == nil && (result.ID != "") == match.hasID && (name != "") == named {
					match.calls.answer(name, result)
				}
			}
		}
	}
}

// pairingName drops the namespace that Gemini at times puts before a tool's name.
func (t *Transcript) pairingName(block *Block) string {
	if name, ok := strings.CutPrefix(t.Name(block), "default_api"); ok {
		return strings.TrimLeft(name, ":.")
	}
	return t.Name(block)
}

// markOpen excuses the unpaired calls and results that are legal as they stand.
func (t *Transcript) markOpen() {
	async, running := t.asyncTools(), map[string]bool{}
	for _, turn := range t.Turns {
		for _, block := range turn.Blocks {
			if block.Kind != Call && block.Kind != Result {
				// An item of a type that we do not know may own an ordinary output.
				if block.Kind == Unknown && block.ID != "" {
					running[block.ID] = true
				}
				continue
			}
			key := block.ID
			if key == "" {
				key = t.Name(block)
			}
			switch {
			case len(async) > 0 && async[t.Name(block)]:
				block.Open = true
			case block.Partner != nil:
			case block.Kind == Result:
				block.Open = block.Open || t.Partial() || running[key]
			default:
				block.Open = block.Open || t.HiddenItems || turn.Role != Assistant
			}
			if block.Open {
				running[key] = true
			}
		}
	}
}
