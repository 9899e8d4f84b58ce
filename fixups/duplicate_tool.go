package fixups

import "github.com/llm-hygiene/llm-hygiene/providers"

var duplicateTool = &Rule{
	Name:    "duplicate-tool",
	Summary: "Keeps only the first declaration of each tool name.",
	Doc:     "The set of names stays the same. A dropped entry's `cache_control` moves to the entry before it.",
	Cures: []string{
		"tools: «Tool names must be unique».",
		"«Duplicate function declaration found»: …",
		"«The tool» … «is already defined at» toolConfig.tools.N.",
		"«function name» … «is duplicated»",
		"«Duplicate function definition» provided: …",
	},
	Reach: Structural,
	run: func(p *Pass) {
		type scopedName struct {
			scope value
			name  string
		}
		seen, doomed, lists := map[scopedName]bool{}, map[value]bool{}, map[value]bool{}
		var previous value
		for _, tool := range p.Tools() {
			key := scopedName{name: tool.Name}
			if p.Dialect == providers.Responses {
				key.scope = tool.Node.Parent() // namespaces may share names
			}
			if tool.Name == "" || !seen[key] || !tool.Node.Parent().IsArray() {
				seen[key], previous = true, tool.Node
				continue
			}
			p.found(tool.Node, "a second declaration of a tool was dropped")
			doomed[tool.Node], lists[tool.Node.Parent()] = true, true
			if control := tool.Node.Get("cache_control"); control.IsSet() && previous.IsObject() {
				previous.Set("cache_control", control.Raw())
			}
		}
		for list := range lists {
			list.DeleteFunc(func(tool value) bool { return doomed[tool] })
		}
		// Gemini groups declarations in tool objects, which may not be left empty.
		if tools := p.Root.Get("tools"); p.Dialect == providers.Gemini && tools.IsArray() {
			tools.DeleteFunc(func(group value) bool {
				return group.DeleteFunc(func(list value) bool { return lists[list] && list.IsEmpty() }) && group.IsEmpty()
			})
		}
	},
}
