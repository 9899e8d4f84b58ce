package transcript

import (
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// ToolDeclaration is one tool that the request offers the model.
type ToolDeclaration struct {
	// Node is the entry in its list; Function is the object that holds its name.
	Node, Function jsontree.Value
	Name, Type     string
	// The schema of its arguments is SchemaHolder's member SchemaKey.
	SchemaHolder jsontree.Value
	SchemaKey    string
}

func declare(node, function jsontree.Value, schemaKey string) ToolDeclaration {
	return ToolDeclaration{
		Node: node, Function: function, Name: function.Get("name").Str(), Type: node.Get("type").Str(),
		SchemaHolder: function, SchemaKey: schemaKey,
	}
}

// Schema returns the schema of the tool's arguments.
func (d ToolDeclaration) Schema() jsontree.Value { return d.SchemaHolder.Get(d.SchemaKey) }

// Tools returns the declared tools, in order.
func (t *Transcript) Tools() []ToolDeclaration { return t.spelling.tools(t.Root) }

// ClicksOnScreenshots reports whether a declared tool takes coordinates that
// the model reads off the request's images.
func (t *Transcript) ClicksOnScreenshots() bool {
	return slices.ContainsFunc(t.Tools(), func(tool ToolDeclaration) bool {
		if drivesScreen(tool.Type) || slices.Contains([]string{"computer", "computer_use", "browser_use"}, tool.Name) {
			return true
		}
		// A client's own browser tool usually clicks by element, and its
		// full-page captures are the commonest oversized images.
		properties := tool.Schema().Get("properties")
		return drivesScreen(tool.Name) &&
			(properties.Either("coordinate", "coordinates").Exists() || properties.Get("x").Exists() && properties.Get("y").Exists())
	})
}

func drivesScreen(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "computer") || strings.Contains(name, "browser")
}

// asyncTools returns the tools whose results may come in any later request.
func (t *Transcript) asyncTools() map[string]bool {
	async := map[string]bool{}
	for _, tool := range t.Tools() {
		if tool.Function.Get("async").IsTrue() || tool.Function.Get("behavior").Str() == "NON_BLOCKING" {
			async[tool.Name] = true
		}
	}
	return async
}
