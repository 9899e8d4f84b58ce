package fixups

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var itemID = &Rule{
	Name:    "item-id",
	Summary: "Removes Responses item ids that the server refuses.",
	Doc: "That is an id with the wrong prefix for its type, a malformed or repeated one, or one whose reasoning item is gone. `call_id` stays. " +
		"Ciphertext is tied to its id, so a reasoning item goes with it. An exact copy of a message is dropped. Other item types keep their ids.",
	Meets: providers.StoredItems,
	Cures: []string{
		"Invalid 'input[N].id': '…'. «Expected an ID that begins with» 'msg'.",
		"Invalid '«input[»N«].id'»: '…'. «Expected an ID that contains letters», numbers, underscores, or dashes, but this value contained additional characters.",
		"Invalid '«input[»N«].id': string too long». Expected a string with maximum length 64, but got a string with length N instead.",
		"Invalid '«input[»N«].id': empty string».",
		noReasoningError,
		duplicateItemError,
	},
	Fragments: []string{
		"«Expected an ID that contains letters»",
		"«Expected a string with maximum length 64»",
	},
	Reach: Structural,
	learn: func(e *Evidence, r *Rejection) bool {
		e.Broad = e.Broad || r.says(noReasoningError)
		return learnIDs(e, r)
	},
	run: func(p *Pass) {
		if p.Dialect != providers.Responses {
			return
		}
		first, copies, refused := map[string]*turn{}, map[*turn]bool{}, map[*turn]bool{}
		for _, t := range p.Turns {
			id := t.Node.Get("id")
			prefix, known := itemIDPrefixes[t.Node.Get("type").Str()]
			if !id.IsString() || !known || t.Role == transcript.OtherRole {
				continue
			}
			switch earlier := first[id.Str()]; {
			case earlier == nil:
				first[id.Str()] = t
				refused[t] = !itemIDs.Fits(id.Str()) || !strings.HasPrefix(id.Str(), prefix) || p.named(id.Str()) && (p.Broad || p.Partial())
			case !t.Fixed && earlier.Node.Size() == t.Node.Size() && earlier.Node.Raw() == t.Node.Raw():
				p.found(t.Node, "an exact copy of a message was dropped")
				copies[t] = true
			default:
				refused[t] = true
			}
		}
		p.DeleteTurns(func(t *turn) bool { return copies[t] })
		p.dropReasoningItems("a reasoning item went with an id that the server refuses", func(th thought, t *turn) bool {
			return refused[t] || refused[th.next] && len(th.products) > 0 && itemIDOf(t) != ""
		})
		// The body cannot show which items once had reasoning, so all that have none
		// lose their ids now, rather than in one more retry.
		for th := range p.thoughts() {
			for _, t := range th.products {
				refused[t] = refused[t] || p.Blamed && !p.Partial() && len(th.reasoning) == 0 && standsWithoutID(t)
			}
		}
		for _, t := range p.Turns {
			if refused[t] && t.Node.Delete("id") {
				p.found(t.Node, "an item id that the server refuses was removed")
			}
		}
	},
}

const noReasoningError = "Item 'fc_…' of type 'function_call' «was provided without its required 'reasoning' item»: 'rs_…'."

var itemIDs = providers.IDFormat{MinLength: 1, MaxLength: 64, Restricted: true, Punctuation: "_-"}
