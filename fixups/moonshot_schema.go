package fixups

import (
	"cmp"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

var moonshotSchema = &Rule{
	Name:    "moonshot-schema",
	Summary: "Respells a tool's schema the way Kimi wants it.",
	Doc: "A property without a type gets the one that its other keywords imply, or else `string`. " +
		"A type beside `anyOf` moves into the branches, and keywords beside `$ref` go.",
	Cures: []string{"tools.function.parameters is not a valid «moonshot flavored json schema»"},
	Reach: Targeted,
	run: func(p *Pass) {
		for _, tool := range p.Tools() {
			root := tool.Schema()
			walkSchema(root, func(schema value) {
				if flavour(schema, root) {
					p.found(schema, "a tool's schema was respelled for Kimi")
				}
			})
		}
	},
}

func flavour(schema, root value) (changed bool) {
	kind, branches := schema.Get("type"), schema.Either("anyOf", "oneOf")
	switch {
	case schema == root:
		return !kind.Exists() && schema.Set("type", `"object"`).Exists()
	case schema.Get("$ref").IsString():
		return schema.DeleteFunc(func(keyword value) bool { return keyword.Key() != "$ref" })
	case branches.IsArray():
		for branch := range branches.Elements() {
			if kind.Exists() && branch.IsObject() && !branch.Either("type", "$ref").Exists() {
				branch.Set("type", kind.Raw())
			}
		}
		return schema.Delete("type")
	case kind.Exists() || schema.Get("allOf").Exists() || schema.IsEmpty() && schema.Parent().IsObject() && schema.Key() == "additionalProperties":
		return false
	}
	schema.Set("type", jsontree.Quote(cmp.Or(impliedType(schema), "string")))
	return true
}
