package transcript

import (
	"iter"
	"slices"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Exchange is a run of assistant turns and the replies up to the next one. The
// first exchange of a conversation usually has no Model turns.
type Exchange struct {
	Model, Replies []*Turn
}

// Turns returns a copy of all the exchange's turns.
func (e Exchange) Turns() []*Turn { return slices.Concat(e.Model, e.Replies) }

// Blocks yields the exchange's blocks of a kind, in order.
func (e Exchange) Blocks(kind Kind) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		for _, turns := range [...][]*Turn{e.Model, e.Replies} {
			for _, turn := range turns {
				for _, block := range turn.Blocks {
					if block.Kind == kind && !yield(block) {
						return
					}
				}
			}
		}
	}
}

// Exchanges yields the exchanges in order.
func (t *Transcript) Exchanges() iter.Seq[Exchange] {
	return func(yield func(Exchange) bool) {
		for rest := t.Turns; len(rest) > 0; {
			replies := t.modelRun(rest)
			end := replies
			for end < len(rest) && rest[end].Role != Assistant {
				end++
			}
			if !yield(Exchange{rest[:replies:replies], rest[replies:end:end]}) {
				return
			}
			rest = rest[end:]
		}
	}
}

// IsBystander reports a Responses item without a role, such as a reference. It
// does not part the calls and results around it.
func (t *Transcript) IsBystander(turn *Turn) bool {
	return turn.Role == OtherRole && t.Dialect == providers.Responses
}

// modelRun counts the assistant turns that open the list, with any bystanders between them.
func (t *Transcript) modelRun(turns []*Turn) (length int) {
	for i, turn := range turns {
		if turn.Role == Assistant {
			length = i + 1
		} else if length == 0 || !t.IsBystander(turn) {
			break
		}
	}
	return length
}

// RewriteExchanges replaces each exchange for which rewrite reports a change.
func (t *Transcript) RewriteExchanges(rewrite func(Exchange) (turns []*Turn, changed bool)) {
	var rewritten []*Turn
	copied, at := 0, 0
	for exchange := range t.Exchanges() {
		end := at + len(exchange.Model) + len(exchange.Replies)
		if turns, changed := rewrite(exchange); changed {
			rewritten = append(append(rewritten, t.Turns[copied:at]...), turns...)
			copied = end
		}
		at = end
	}
	if copied > 0 {
		t.SetTurns(append(rewritten, t.Turns[copied:]...))
	}
}
