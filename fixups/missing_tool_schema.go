package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var missingToolSchema = &Rule{
	Name:    "missing-tool-schema",
	Summary: "Gives a tool without parameters an empty object schema.",
	Doc:     "The schema is `{\"type\": \"object\", \"properties\": {}}`. The provider's own tool types are left alone.",
	Meets:   providers.ToolParameters,
	Cures:   []string{"invalid params, «function» name or «parameters is empty» (2013)"},
	Reach:   Targeted,
	run: func(p *Pass) {
		for _, tool := range p.Tools() {
			ownSchema := tool.Type == "" || tool.Type == "function" || tool.Type == "custom" && p.Dialect == providers.Anthropic
			if ownSchema && tool.SchemaHolder.IsObject() && tool.Schema().IsEmpty() {
				p.found(tool.Node, "a tool without parameters was given an empty schema")
				tool.SchemaHolder.Set(tool.SchemaKey, `{"type":"object","properties":{}}`)
			}
		}
	},
}
