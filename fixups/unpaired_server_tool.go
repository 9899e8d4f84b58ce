package fixups

import "github.com/llm-hygiene/llm-hygiene/internal/transcript"

var unpairedServerTool = &Rule{
	Name:    "unpaired-server-tool",
	Summary: "Turns half of a server tool's exchange into text.",
	Doc: "A result of web search, code execution or another tool that the provider runs becomes labelled text if its call is gone, " +
		"and so does a call whose turn ended without a result. A call that is still running stays. " +
		"Where the server holds part of the conversation, only the block that the error names is touched.",
	Cures: []string{
		"«unexpected `tool_use_id` found in» `web_search«_tool_result` blocks»: … Each `web_search_tool_result` block must have a corresponding `server_tool_use` block before it.",
		"`web_search` tool use with id `srvtoolu_…` «was found without a corresponding» `web_search_tool_result` block",
	},
	Reach: Structural,
	learn: learnIDs,
	run: func(p *Pass) {
		open, unpaired := map[string]*block{}, map[*block]bool{}
		abandonOpen := func() {
			for _, call := range open {
				unpaired[call] = true
			}
			open = map[string]*block{}
		}
		for _, t := range p.Turns {
			if t.Role == transcript.User && !t.HasOnly(transcript.Result) {
				abandonOpen()
			}
			for _, b := range t.Blocks {
				switch {
				case b.Kind == transcript.ServerCall:
					open[b.ID] = b
				case b.Kind != transcript.ServerResult:
				case open[b.ID] != nil:
					delete(open, b.ID)
				default:
					unpaired[b] = !p.Partial() || p.named(b.ID)
				}
			}
		}
		for id, call := range open {
			unpaired[call] = p.named(id)
		}
		p.replaceBlocks(func(b *block) []*block {
			if !unpaired[b] {
				return nil
			}
			p.found(b.Node, "half of a server tool's exchange became text")
			if b.Kind == transcript.ServerCall {
				return p.callAsText(b)
			}
			return p.resultAsText(b)
		})
	},
}
