package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var orphanToolResult = &Rule{
	Name:    "orphan-tool-result",
	Summary: "Turns a tool result that has no call into labelled text.",
	Doc: "Compaction and truncation cut calls off from their results. The output stays where it stands, after the results that are paired, with its images. " +
		"A result is paired only with a call of the assistant turns just before it. " +
		"Results of running or async tools stay, as do those whose call the server may hold, unless the error names them.",
	Meets: providers.PairedResults,
	Cures: []string{
		"«unexpected `tool_use_id` found in `tool_result` blocks»: … Each `tool_result` block must have a corresponding `tool_use` block in the previous message.",
		"«`tool_result` block(s) provided when previous message» does not contain any `tool_use` blocks",
		"messages with «role 'tool' must be a response to» a preceeding message with 'tool_calls'.",
		"«'tool_call_id' of» '…' «not found in 'tool_calls'» of previous message.",
		"«No tool call found for» function call output with call_id …",
		"invalid params, «tool result's tool id»(…) «not found» (2013)",
		"«tool_call_id» … «is not found»",
		"«Unexpected tool call id» … in tool results",
		"«Unexpected role 'tool' after role» 'user'",
		"«Message has tool role, but there was no previous assistant message» with a tool call!",
		"Please ensure that «function response turn comes immediately after a function call turn».",
		responseCountError,
		surplusResultError,
	},
	Reach: Universal,
	learn: learnIDs,
	run: func(p *Pass) {
		if !p.SentUnpaired() {
			return
		}
		p.resultsToText(func(result *block) bool {
			if result.Partner != nil || result.Open && !p.named(result.ID) {
				return false
			}
			p.found(result.Node, "a tool result without a call became text")
			return true
		})
	},
}
