package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var schemaDraft = &Rule{
	Name:    "schema-draft",
	Summary: "Respells a tool's schema from older drafts into JSON Schema 2020-12.",
	Doc: "A list in `items` becomes `prefixItems`, a boolean `exclusiveMinimum` or `exclusiveMaximum` takes the bound's number, " +
		"a property's own `required: true` moves to its parent, and type names go to lower case. The meaning stays the same.",
	Meets: providers.ClaudeSchemas,
	Cures: []string{"input_schema: JSON schema is invalid. It «must match JSON Schema draft 2020-12»"},
	Reach: Targeted,
	run: func(p *Pass) {
		if p.Dialect == providers.Gemini && !p.Blamed {
			return
		}
		for _, tool := range p.Tools() {
			walkSchema(tool.Schema(), func(schema value) {
				if modernise(schema, p.Dialect != providers.Gemini) {
					p.found(schema, "a tool's schema was respelled for JSON Schema 2020-12")
				}
			})
		}
	},
}

func modernise(schema value, lower bool) (changed bool) {
	changed = lower && lowerTypes(schema)
	if items := schema.Get("items"); items.IsArray() {
		if !schema.Get("prefixItems").Exists() && !items.IsEmpty() {
			schema.Set("prefixItems", items.Raw())
		}
		schema.Delete("items")
		if rest := schema.Get("additionalItems"); rest.Exists() {
			rest.SetRawKey(`"items"`)
		}
		changed = true
	}
	for _, keys := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		flag, bound := schema.Get(keys[0]), schema.Get(keys[1])
		if flag.IsTrue() && bound.Kind() == jsontree.Number {
			flag.Replace(bound.Raw())
			changed = schema.Delete(keys[1])
		} else if flag.IsTrue() || flag.Kind() == jsontree.False {
			changed = schema.Delete(keys[0])
		}
	}
	if required := schema.Get("required"); required.Exists() && !required.IsArray() {
		changed = schema.Delete("required")
	}
	var promoted []string
	for property := range schema.Get("properties").Members() {
		if property.Get("required").IsTrue() {
			promoted = append(promoted, property.RawKey())
		}
	}
	if len(promoted) > 0 {
		for name := range schema.Get("required").Elements() {
			promoted = append(promoted, name.Raw())
		}
		slices.Sort(promoted)
		schema.Set("required", jsonList(slices.Compact(promoted)))
	}
	return changed || len(promoted) > 0
}
