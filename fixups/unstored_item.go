package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var unstoredItem = &Rule{
	Name:    "unstored-item",
	Summary: "Stops referring to Responses items that the server does not have.",
	Doc: "Reasoning items without ciphertext go, and the messages and calls that they led to lose their ids. `store` is never changed. " +
		"An `item_reference` goes only if the error names it.",
	Meets: providers.StoredItems,
	Cures: []string{"«Item with id» 'rs_…' «not found». Items are not persisted when `store` is set to false."},
	Reach: Structural,
	learn: learnIDs,
	run: func(p *Pass) {
		// With store off, each new turn brings items that are just as unknown.
		neverStored := p.Root.Get("store").Kind() == jsontree.False
		unknown := func(t *turn) bool {
			id := itemIDOf(t)
			return p.named(id) || id != "" && !p.Partial() && (neverStored || p.Blamed && p.refused(t.Seq))
		}
		ledToNamed := map[*turn]bool{} // by the thought's first product
		for th := range p.thoughts() {
			ledToNamed[th.next] = slices.ContainsFunc(th.products, func(product *turn) bool { return p.named(itemIDOf(product)) })
		}
		p.dropReasoningItems("a reasoning item that the server does not have was dropped", func(th thought, t *turn) bool {
			return unknown(t) && !p.isSignedReasoning(t.Blocks[0]) || p.named(itemIDOf(t)) || ledToNamed[th.next]
		})
		for th := range p.thoughts() {
			for _, t := range th.products {
				if p.Blamed && len(th.reasoning) == 0 && standsWithoutID(t) && unknown(t) {
					p.found(t.Node, "an item id that the server does not know was removed")
					t.Node.Delete("id")
				}
			}
		}
		references := map[*turn]bool{}
		for _, t := range p.Turns {
			if kind := t.Node.Get("type").Str(); t.Role == transcript.OtherRole && (kind == "item_reference" || kind == "") && p.named(itemIDOf(t)) {
				p.found(t.Node, "a reference to an item that the server does not have was dropped")
				references[t] = true
			}
		}
		p.dropTurns(references)
	},
}
