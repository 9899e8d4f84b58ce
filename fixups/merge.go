package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// mergeTurns joins neighbouring turns of one role where nothing is lost by it.
func (p *Pass) mergeTurns(role transcript.Role, message string) {
	var (
		into   *turn
		shape  turnShape
		merged map[*turn]bool
	)
	for i, t := range p.Turns {
		if t.Role != role || t.Fixed {
			into = nil
			continue
		}
		if into == nil {
			if i+1 < len(p.Turns) && p.Turns[i+1].Role == role {
				into, shape = t, shapeOf(t)
			}
			continue
		}
		next := shapeOf(t)
		if !p.mayMerge(shape, next) || !p.adoptFields(into, t) {
			into, shape = t, next
			continue
		}
		p.found(t.Node, message)
		blocks := into.Blocks
		if len(t.Blocks) > 0 {
			blocks = p.separateReasoning(blocks, t.Blocks[0])
		}
		into.SetBlocks(append(blocks, t.Blocks...))
		shape |= next
		if merged == nil {
			merged = map[*turn]bool{}
		}
		merged[t] = true
	}
	if merged != nil {
		p.DeleteTurns(func(t *turn) bool { return merged[t] })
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
		if key := field.Key(); !field.IsSet() || key == "role" || key == "content" || key == "parts" || key == "tool_calls" {
			continue
		}
		own := into.Node.Get(field.Key())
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
