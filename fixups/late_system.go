package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var lateSystem = &Rule{
	Name:    "late-system",
	Summary: "Leaves one system message, at the top.",
	Doc:     "Those that open the history are merged. A later one, or one that disagrees with the first about a field such as `name`, becomes user text where it stands, so that the cached prefix stays the same.",
	Meets:   providers.SystemFirst,
	Cures:   and(slices.Concat(lateSystemErrors, alternationErrors), unexpectedRoleError),
	Reach:   Structural,
	run: func(p *Pass) {
		leading, hasInstructions := 0, !p.System().IsEmpty()
		// With top-level instructions, a system message in the list is already the second.
		for leading < len(p.Turns) && p.Turns[leading].Role == transcript.System && !hasInstructions {
			leading++
		}
		p.systemToUser(p.Turns[leading:])
		p.mergeTurns(transcript.System, "a system message was merged into the one before it")
		if leading > 1 {
			p.systemToUser(p.Turns[1:])
		}
	},
}
