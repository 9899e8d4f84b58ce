package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var incompleteToolCall = &Rule{
	Name:    "incomplete-tool-call",
	Summary: "Drops a tool call whose arguments are absent or null.",
	Doc: "A client that was interrupted while a call streamed in saves half of it. The call goes, with reasoning that led to nothing else " +
		"and its turn if that is left empty; a result for it becomes labelled text. " +
		"A Gemini `functionCall` without `args` that has a response is a valid call with no arguments, and stays.",
	Meets: providers.CompleteCalls,
	Cures: []string{
		"messages.N.content.N.«tool_use.input: Field required»",
		"«Missing required parameter»: 'messages[N].tool_calls[N].function«.arguments»'.",
	},
	Reach: Universal,
	run: func(p *Pass) {
		if !p.Sent(transcript.Call) {
			return
		}
		var doomed map[*block]bool
		for _, call := range p.Blocks(transcript.Call) {
			if call.Payload.IsSet() || call.Open || p.Dialect == providers.Gemini && (call.Partner != nil || p.OpenEnded) {
				continue
			}
			if doomed == nil {
				doomed = map[*block]bool{}
			}
			doomed[call] = true
			p.found(call.Node, "a tool call without arguments was dropped")
		}
		p.removeCalls(doomed)
	},
}
