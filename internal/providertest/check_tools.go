package providertest

import (
	"fmt"
	"slices"
	"strings"
)

func (c *checker) tools() {
	var names []string
	for i, tool := range c.Tools() {
		names = append(names, tool.Str("name"))
		switch schema := schemaOf(tool); {
		case c.At("minimax") && (schema.Missing() || len(schema.Keys) == 0):
			c.refuse("no-parameters", "invalid params, function parameters is empty (2013)")
		case schema.Missing():
		case c.isClaude() && c.Dialect != Gemini:
			c.claudeSchema(i, schema)
		case c.Dialect == Gemini && !c.isClaude():
			c.geminiSchema(fmt.Sprintf("tools[0].function_declarations[%d].parameters", i), schema)
		case c.At("moonshot"):
			c.kimiSchema(schema)
		}
	}
	switch at := firstRepeat(names); {
	case at < 0:
	case c.isClaude():
		c.refuse("duplicate-tool", "tools: Tool names must be unique.")
	case c.isGoogle():
		c.refuse("duplicate-tool", "Duplicate function declaration found: %s", names[at])
	}
}

// subschemas returns the schemas directly inside one, and never a property's name or an example.
func subschemas(schema *Value) []*Value {
	var all []*Value
	for key, value := range schema.Members {
		switch {
		case key == "items" && value.Kind() == Object:
			all = append(all, value)
		case slices.Contains([]string{"properties", "$defs", "anyOf", "any_of", "oneOf", "allOf", "prefixItems"}, key):
			all = append(all, value.Items...)
		}
	}
	return all
}

func (c *checker) claudeSchema(tool int, root *Value) {
	if root.Get("oneOf") != nil || root.Get("anyOf") != nil || root.Get("allOf") != nil {
		c.refuse("schema", "tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", tool)
	}
	for queue := []*Value{root}; len(queue) > 0; queue = append(queue[1:], subschemas(queue[0])...) {
		if s := queue[0]; s.Get("items").Kind() == Array || s.Get("exclusiveMinimum").Is("true") || s.Get("exclusiveMaximum").Is("true") {
			c.refuse("schema", "tools.%d.custom.input_schema: JSON schema is invalid. It must match JSON Schema draft 2020-12 (https://json-schema.org/draft/2020-12).", tool)
		}
	}
}

var geminiKeywords = strings.Fields(`anyOf default description enum example format items maxItems maxLength maxProperties
	maximum minItems minLength minProperties minimum nullable pattern properties propertyOrdering required title type`)

func (c *checker) geminiSchema(at string, schema *Value) {
	for key := range schema.Members {
		if !slices.ContainsFunc(geminiKeywords, func(known string) bool { return key == known || key == snakeCase(known) }) {
			c.refuse("schema", "Invalid JSON payload received. Unknown name %q at '%s': Cannot find field.", key, at)
		}
	}
	switch kind := strings.ToLower(schema.Str("type")); {
	case schema.Get("type").Kind() == Array:
		c.refuse("schema", "Invalid JSON payload received. Unknown name \"type\" at '%s': Proto field is not repeating, cannot start list.", at)
	case kind == "array" && schema.Get("items") == nil:
		c.refuse("schema", "* GenerateContentRequest.%s.items: missing field.\n", at)
	case kind != "string" && schema.Get("enum") != nil:
		c.refuse("schema", "* GenerateContentRequest.%s.enum: only allowed for STRING type\n", at)
	}
	for i, name := range schema.Get("required").List() {
		if properties := schema.Get("properties"); properties == nil || !slices.Contains(properties.Keys, name.Text()) {
			c.refuse("schema", "* GenerateContentRequest.%s.required[%d]: property is not defined\n", at, i)
		}
	}
	for i, inner := range subschemas(schema) {
		c.geminiSchema(fmt.Sprintf("%s.properties[%d].value", at, i), inner)
	}
}

func (c *checker) kimiSchema(schema *Value) {
	if schema.Get("type") == nil && schema.Get("$ref") == nil && schema.Get("anyOf") == nil {
		c.refuse("schema", "Invalid request: tools.function.parameters is not a valid moonshot flavored json schema, details: <At path 'properties': type is not defined>")
	}
	for _, inner := range subschemas(schema) {
		c.kimiSchema(inner)
	}
}
