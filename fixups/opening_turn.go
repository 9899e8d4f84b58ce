package fixups

import (
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var openingTurn = &Rule{
	Name:    "opening-turn",
	Summary: "Opens a history that starts with the model with a short user turn.",
	Doc:     "It goes after any system messages. A request that continues a history on the server, or starts with a compaction block, is left alone.",
	Meets:   providers.UserFirst,
	Cures: and(alternationErrors, callPositionError,
		"A «conversation must start with a user message».",
		`«first message must use the "user" role»`,
		"«No user query found» in messages.",
		"The «messages parameter is illegal». Please check the documentation.",
		"«messages 参数非法»。请检查文档。",
		"«at least one message is required»",
		"«contents is not specified»",
	),
	Reach: Structural,
	run: func(p *Pass) {
		at := slices.IndexFunc(p.Turns, func(t *turn) bool { return t.Role != transcript.System })
		switch {
		case p.Partial(), len(p.Turns) == 0:
		case at < 0 && p.Policy.Certain&providers.UserFirst != 0 && !p.Blamed:
		case at < 0:
			p.found(value{}, "a user turn was added to a history that had none")
			p.InsertTurns(len(p.Turns), p.textTurn(transcript.User, closingText))
		case p.Turns[at].Role == transcript.Assistant && !startsWithCompaction(p.Turns[at]), p.Blamed && wrapsToolResponse(p.Turns[at]):
			p.found(p.Turns[at].Node, "a user turn was put before the assistant's first")
			p.InsertTurns(at, p.textTurn(transcript.User, openingText))
		}
	},
}

func startsWithCompaction(t *turn) bool {
	return len(t.Blocks) > 0 && t.Blocks[0].Type() == "compaction"
}

// Qwen's template does not count such a message as the user's.
func wrapsToolResponse(t *turn) bool {
	return len(t.Blocks) > 0 && t.Blocks[0].Kind == transcript.Text && strings.HasPrefix(t.Blocks[0].Payload.Str(), "<tool_response>")
}
