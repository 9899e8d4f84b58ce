package fixups

import (
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var duplicateToolID = &Rule{
	Name:    "duplicate-tool-id",
	Summary: "Gives a new id to a tool call that repeats an earlier one's.",
	Doc:     "The first call keeps the id, and results follow their calls by order. An id may come again in a later turn until the provider refuses that too.",
	Meets:   providers.DistinctIDs,
	Cures:   duplicateIDErrors,
	Reach:   Structural,
	run: func(p *Pass) {
		if !p.Sent(transcript.Call) {
			return
		}
		var (
			few      [8]*block
			calls    = few[:0]
			repeated map[*block]bool
		)
		settle := func() {
			slices.SortStableFunc(calls, func(a, b *block) int { return strings.Compare(a.ID, b.ID) })
			for i := 1; i < len(calls); i++ {
				if calls[i].ID == calls[i-1].ID {
					if repeated == nil {
						repeated = map[*block]bool{}
					}
					repeated[calls[i]] = true
				}
			}
			calls = calls[:0]
		}
		for _, t := range p.Turns {
			if t.Role != transcript.Assistant && !p.Blamed && len(calls) > 0 {
				settle()
			}
			for _, b := range t.Blocks {
				if b.Kind == transcript.Call && b.ID != "" {
					calls = append(calls, b)
				}
			}
		}
		if settle(); repeated != nil {
			p.renameCalls(p.Policy.IDs, "a repeated tool-call id was replaced", func(b *block) bool { return repeated[b] })
		}
	},
}

var duplicateIDErrors = []string{
	"«`tool_use` ids must be unique»",
	"«Duplicate value for 'tool_call_id'» of … in message[N]",
	"«Duplicate tool call id» in assistant message",
	"The «toolUse blocks at» messages.N.content «contain duplicate Ids»: …",
	"«tool call id» … «is duplicated»",
	"invalid params, «duplicate tool_call id»: … (2013)",
}
