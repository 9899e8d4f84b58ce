package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var undeclaredTools = &Rule{
	Name:    "undeclared-tools",
	Summary: "Turns tool calls and results into text when a Converse request declares no tools.",
	Doc:     "Clients drop `toolConfig` for a summary or a final answer. No tool is ever declared on their behalf, because the model could call it.",
	Meets:   providers.DeclaredTools,
	Cures:   []string{"The «toolConfig field must be defined» when using toolUse and toolResult content blocks."},
	Reach:   Structural,

	WholeRequest: true,
	run: func(p *Pass) {
		if p.Dialect == providers.Converse && !p.Root.Get("toolConfig").IsSet() || p.Dialect != providers.Converse && len(p.Tools()) == 0 {
			p.toolBlocksToText("a tool block became text, as the request declares no tools", everyBlock)
		}
	},
}
