package fixups

import (
	"cmp"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// walkSchema visits a JSON Schema and each schema inside it, outermost first.
// Property names, defaults, enums and examples are data, and are not visited.
func walkSchema(schema value, visit func(value)) {
	if !schema.IsObject() {
		return
	}
	visit(schema)
	for member := range schema.Members() {
		switch member.Key() {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas":
			for inner := range member.Members() {
				walkSchema(inner, visit)
			}
		case "items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties", "additionalItems", "unevaluatedItems",
			"unevaluatedProperties", "propertyNames", "contains", "not", "if", "then", "else":
			walkSchema(member, visit)
			for inner := range member.Elements() {
				walkSchema(inner, visit)
			}
		}
	}
}

// schemaRefs finds what a schema's local $ref values point to.
type schemaRefs map[string]value

func refsOf(root value) schemaRefs {
	refs := schemaRefs{"#": root}
	for _, section := range []string{"$defs", "definitions", "properties"} {
		for definition := range root.Get(section).Members() {
			refs["#/"+section+"/"+pointerEscapes.Replace(definition.Key())] = definition
		}
	}
	return refs
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// target returns what the schema refers to, or an absent value.
func (r schemaRefs) target(schema value) value { return r[schema.Get("$ref").Str()] }

// lowerTypes respells Gemini's upper-case type names, and reports whether there were any.
func lowerTypes(schema value) (changed bool) {
	if kind := schema.Get("type"); kind.IsString() && kind.Str() != strings.ToLower(kind.Str()) {
		kind.Replace(jsontree.Quote(strings.ToLower(kind.Str())))
		return true
	}
	return false
}

// impliedType names the type that a schema's other keywords give away, or "".
func impliedType(schema value) string {
	if schema.Either("properties", "additionalProperties").Exists() {
		return "object"
	}
	if schema.Either("items", "prefixItems").Exists() {
		return "array"
	}
	sample := cmp.Or(schema.Get("const"), schema.Get("enum").First(), schema.Get("default"))
	switch sample.Kind() {
	case jsontree.String:
		return "string"
	case jsontree.Number:
		return "number"
	case jsontree.True, jsontree.False:
		return "boolean"
	}
	return ""
}

func jsonList(items []string) string { return "[" + strings.Join(items, ",") + "]" }
