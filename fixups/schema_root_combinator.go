package fixups

import (
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var schemaRootCombinator = &Rule{
	Name:    "schema-root-combinator",
	Summary: "Folds `oneOf`, `anyOf` or `allOf` at the root of a tool's schema into one object.",
	Doc: "The object has every branch's properties. Of alternatives it requires only what all of them require, and its description lists the choices. " +
		"Nested combinators stay.",
	Meets: providers.ClaudeSchemas,
	Cures: []string{
		"input_schema «does not support oneOf, allOf, or anyOf at the top level»",
		"Invalid schema for function '…': schema must have type 'object' and «not have 'oneOf'/'anyOf'/'allOf'»/'enum'/'not' at the top level.",
	},
	Reach: Targeted,
	run: func(p *Pass) {
		for _, tool := range p.Tools() {
			root := tool.Schema()
			if !slices.ContainsFunc(combinators, func(key string) bool { return root.Get(key).IsArray() }) {
				continue
			}
			p.found(root, "a combinator at the root of a tool's schema was folded into one object")
			fold := schemaFold{refs: refsOf(root), variants: map[string][]string{}, seen: map[[2]string]bool{}, budget: mostFoldedBranches}
			fold.write(root, fold.absorb(root))
		}
	},
}

var combinators = []string{"allOf", "anyOf", "oneOf"}

// mostFoldedBranches stops references that loop or multiply.
const mostFoldedBranches = 1000

type schemaFold struct {
	refs     schemaRefs
	names    []string            // the properties' keys, in order
	variants map[string][]string // each one's distinct schemas
	seen     map[[2]string]bool
	choices  []string // in prose, what the fold cannot say
	budget   int
}

// absorb collects a schema's properties, and returns the names that it always requires.
func (f *schemaFold) absorb(schema value) (required []string) {
	if f.budget--; f.budget < 0 || !schema.IsObject() {
		return nil
	}
	for property := range schema.Get("properties").Members() {
		name, raw := property.RawKey(), property.Raw()
		if f.variants[name] == nil {
			f.names = append(f.names, name)
		}
		if !f.seen[[2]string{name, raw}] {
			f.seen[[2]string{name, raw}], f.variants[name] = true, append(f.variants[name], raw)
		}
	}
	for name := range schema.Get("required").Elements() {
		required = append(required, name.Str())
	}
	if target := f.refs.target(schema); target.Exists() {
		required = append(required, f.absorb(target)...)
	}
	for branch := range schema.Get("allOf").Elements() {
		required = append(required, f.absorb(branch)...)
	}
	for _, key := range combinators[1:] {
		required = append(required, f.absorbAlternatives(schema.Get(key))...)
	}
	slices.Sort(required)
	return slices.Compact(required)
}

func (f *schemaFold) absorbAlternatives(branches value) (common []string) {
	var choices []string
	for branch := range branches.Elements() {
		required := f.absorb(branch)
		if choices == nil {
			common = slices.Clone(required)
		}
		common = slices.DeleteFunc(common, func(name string) bool {
			_, found := slices.BinarySearch(required, name)
			return !found
		})
		choices = append(choices, "("+strings.Join(required, ", ")+")")
	}
	if len(slices.Compact(slices.Clone(choices))) > 1 {
		f.choices = append(f.choices, "Give one of these sets of properties: "+strings.Join(choices, " or ")+".")
	}
	return common
}

func (f *schemaFold) write(root value, required []string) {
	properties := make([]string, len(f.names))
	for i, name := range f.names {
		if variants := f.variants[name]; len(variants) == 1 {
			properties[i] = name + ":" + variants[0]
		} else {
			properties[i] = name + `:{"anyOf":` + jsonList(variants) + `}`
		}
	}
	root.Delete(combinators...)
	root.Set("type", `"object"`)
	root.Set("properties", "{"+strings.Join(properties, ",")+"}")
	for i, name := range required {
		required[i] = jsontree.Quote(name)
	}
	if len(required) > 0 {
		root.Set("required", jsonList(required))
	}
	if len(f.choices) > 0 {
		root.Set("description", jsontree.Quote(strings.TrimSpace(root.Get("description").Str()+" "+strings.Join(f.choices, " "))))
	}
}
