package fixups

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// mergeTurns joins neighbouring turns of one role where nothing is lost by it.
func (p *Pass) mergeTurns(role transcript.Role, message string) {
	mergeable := func(i int) bool { return i < len(p.Turns) && p.Turns[i].Role == role && !p.Turns[i].Fixed }
	var turns []*turn
	copied := 0
	for i := 0; i < len(p.Turns); i++ {
		if !mergeable(i) || !mergeable(i+1) {
			continue
		}
		first, into := i, p.Turns[i]
		shape, clash := shapeOf(into), false
		for ; mergeable(i + 1); i++ {
			next := p.Turns[i+1]
			if !p.mayMerge(shape, shapeOf(next)) {
				break
			}
			if clash = !p.adoptFields(into, next); clash {
				break
			}
			p.found(next.Node, message)
			blocks := into.Blocks
			if len(next.Blocks) > 0 {
				blocks = p.separateReasoning(blocks, next.Blocks[0])
			}
			into.SetBlocks(append(blocks, next.Blocks...))
			next.Node.Discard()
			shape |= shapeOf(next)
		}
		p.joinReasoning(p.Turns[first : i+1])
		// A provider that insists on alternation gets a word from the other side.
		separate := clash && p.Blamed && role != transcript.System && !into.Has(transcript.Call) && !p.Turns[i+1].Has(transcript.Result)
		if i > first || separate {
			turns, copied = append(turns, p.Turns[copied:first+1]...), i+1
		}
		if separate {
			p.found(p.Turns[i+1].Node, "a short turn was put between two that cannot be merged")
			other := transcript.User
			if role == transcript.User {
				other = transcript.Assistant
			}
			turns = append(turns, p.textTurn(other, separatorText))
		}
	}
	if copied > 0 {
		p.SetTurns(append(turns, p.Turns[copied:]...))
	}
}

// isReasoningField picks the fields of a Chat message that add up when messages merge.
func isReasoningField(field value) bool {
	key := field.Key()
	return field.IsString() && (key == "reasoning" || key == "reasoning_content") || field.IsArray() && key == "reasoning_details"
}

// joinReasoning gives the first of a merged run the reasoning of all.
func (p *Pass) joinReasoning(run []*turn) {
	for _, key := range []string{"reasoning", "reasoning_content", "reasoning_details"} {
		var pieces []string
		for _, t := range run {
			if field := t.Node.Get(key); !field.IsEmpty() && isReasoningField(field) && field.IsString() == (key != "reasoning_details") {
				raw := field.Raw()
				pieces = append(pieces, raw[1:len(raw)-1])
			}
		}
		switch {
		case len(pieces) == 0 || len(pieces) == 1 && !run[0].Node.Get(key).IsEmpty():
		case key == "reasoning_details":
			p.Message(run[0]).Set(key, jsonList(pieces))
		default:
			p.Message(run[0]).Set(key, `"`+strings.Join(pieces, `\n\n`)+`"`)
		}
	}
}

// inherit keeps the fields of messages that have lost all their blocks.
func (p *Pass) inherit(heir *turn, vacated ...*turn) {
	for _, t := range vacated {
		if !heir.Node.Exists() {
			heir.Node = t.Node
		} else {
			p.adoptFields(heir, t)
		}
	}
}

// turnShape sums up a turn, so that a long run is not read again for each merge.
type turnShape uint8

const (
	holdsResults turnShape = 1 << iota
	holdsDocuments
	holdsOthers
)

func shapeOf(t *turn) (shape turnShape) {
	for _, b := range t.Blocks {
		switch b.Kind {
		case transcript.Result:
			shape |= holdsResults
		case transcript.Document:
			shape |= holdsDocuments
		case transcript.CachePoint:
		default:
			shape |= holdsOthers
		}
	}
	return shape
}

func (p *Pass) mayMerge(first, second turnShape) bool {
	both := first | second
	switch {
	case both&holdsResults == 0, both == holdsResults, p.Policy.Sharing == providers.ShareFreely:
		return true
	case p.Policy.Sharing == providers.ShareWithText:
		return both&holdsDocuments == 0
	}
	return first == 0 || second == 0
}

// mostCarriedFields bounds the work for each merge; real messages have a handful.
const mostCarriedFields = 32

// adoptFields copies a message's own fields, such as name or cache_control, to
// the one that it joins. It refuses if the two disagree about any.
func (p *Pass) adoptFields(into, from *turn) bool {
	var carried []value
	for field := range from.Node.Members() {
		if key := field.Key(); !field.IsSet() || key == "role" || key == "content" || key == "parts" || key == "tool_calls" ||
			isReasoningField(field) && !field.IsEmpty() {
			continue
		}
		own := into.Node.Get(field.Key())
		// Codex gives each message an id. Only the assistant's mean anything to a server.
		if field.Key() == "id" && own.IsSet() && p.Dialect == providers.Responses && into.Role != transcript.Assistant && !p.Partial() {
			continue
		}
		if own.IsEmpty() && !field.IsEmpty() || !own.Exists() {
			carried = append(carried, field)
		} else if !field.IsEmpty() && (own.Size() != field.Size() || own.Raw() != field.Raw()) {
			return false
		}
		if len(carried) > mostCarriedFields || countChildren(into.Node, mostCarriedFields) == mostCarriedFields {
			return false
		}
	}
	for _, field := range carried {
		p.Message(into).Set(field.Key(), field.Raw())
	}
	return true
}

func countChildren(v value, most int) (n int) {
	for child := v.First(); child.Exists() && n < most; child = child.Next() {
		n++
	}
	return n
}
