package fixups

var toolsAsText = &Rule{
	Name:       "tools-as-text",
	Summary:    "Turns tool calls and results into text for a chat template that knows no tool role.",
	Doc:        "Gemma 3's template refuses even a well-formed tool loop. The declared tools stay.",
	Cures:      []string{templateRolesError},
	Reach:      Structural,
	LastResort: true,
	run: func(p *Pass) {
		p.toolBlocksToText("a tool block became text, as the chat template refuses it", everyBlock)
	},
}
