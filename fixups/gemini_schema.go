package fixups

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

var geminiSchema = &Rule{
	Name:    "gemini-schema",
	Summary: "Sends a tool's schema in a form that Gemini takes.",
	Doc: "`parameters` holds only a subset of OpenAPI, so a schema that goes beyond it moves whole to `parametersJsonSchema`. " +
		"On OpenAI-style endpoints, or if that is refused too, it is reduced to the subset: references are inlined, `const` becomes `enum`, " +
		"a null type becomes `nullable`, and bounds that cannot be said go into the description.",
	Meets: providers.GeminiSchemas,
	Cures: []string{
		`Invalid JSON payload received. «Unknown name» "additionalProperties" at 'tools[0].«function_declarations[»N].parameters': Cannot find field.`,
		`Invalid JSON payload received. Unknown name "type" at 'tools[0].«function_declarations[»N].parameters': «Proto field is not repeating», cannot start list.`,
		"«Invalid value at 'tools[»0].«function_declarations[»N].parameters.properties[N].value.enum[N]' (TYPE_STRING)",
		"«parameters».properties[…].«items: missing field».",
		"«parameters».required[N]: «property is not defined»",
		"«parameters».properties[…].enum: «only allowed for» STRING «type»",
		"«parameters».properties[…].format: «only 'enum' and 'date-time' are supported» for STRING type",
		"Unable to submit request because `…` «functionDeclaration» `parameters.…` «schema» didn't specify the schema type field.",
	},
	Fragments: []string{
		"«items: missing field»",
		"«property is not defined»",
		"«only allowed for» STRING «type»",
		"«Proto field is not repeating»",
	},
	Reach: Targeted,
	run: func(p *Pass) {
		reduce := p.Dialect != providers.Gemini || p.Strikes > 1
		if reduce && !p.Blamed {
			return
		}
		for _, tool := range p.Tools() {
			root := tool.Schema()
			moved := strings.HasPrefix(tool.SchemaKey, "parametersJ") || strings.HasPrefix(tool.SchemaKey, "parameters_")
			if !root.IsObject() || moved && !reduce || !moved && fitsGemini(root) {
				continue
			}
			if reduce {
				p.found(root, "a tool's schema was reduced to what Gemini takes")
				root.Replace(reduceForGemini(root))
				if moved {
					tool.SchemaHolder.Delete("parameters")
					root.SetRawKey(`"parameters"`)
				}
				continue
			}
			p.found(root, "a tool's schema was moved to parametersJsonSchema")
			walkSchema(root, toJSONSchema)
			if root.Delete("$schema"); !root.Get("type").Exists() {
				root.Set("type", `"object"`)
			}
			tool.SchemaHolder.Delete("parametersJsonSchema", "parameters_json_schema") // null, if there
			root.SetRawKey(`"parametersJsonSchema"`)
		}
	},
}

// toJSONSchema respells what OpenAPI has and JSON Schema lacks.
func toJSONSchema(schema value) {
	lowerTypes(schema)
	if kind := schema.Get("type"); schema.Get("nullable").IsTrue() && kind.IsString() && kind.Str() != "null" {
		kind.Replace("[" + kind.Raw() + `,"null"]`)
	}
	schema.Delete("nullable")
	if schema.Get("type").Str() == "array" && !schema.Either("items", "prefixItems").Exists() {
		schema.Set("items", "{}")
	}
}
