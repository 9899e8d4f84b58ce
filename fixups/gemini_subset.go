package fixups

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// geminiKeywords are the fields of Gemini's Schema message that need no translation.
var geminiKeywords = []string{
	"default", "description", "example", "maxItems", "maxLength", "maxProperties", "maximum", "minItems", "minLength", "minProperties", "minimum",
	"nullable", "pattern", "propertyOrdering", "title",
	"max_items", "max_length", "max_properties", "min_items", "min_length", "min_properties", "property_ordering",
}

// describedKeywords constrain a value in ways that the subset cannot say.
var describedKeywords = []string{"const", "enum", "format", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "uniqueItems"}

func fitsGemini(root value) bool {
	fits := true
	walkSchema(root, func(schema value) {
		kind := strings.ToLower(schema.Get("type").Str())
		fits = fits && (kind != "" || schema.Either("anyOf", "any_of").Exists() || schema.IsEmpty()) && (kind != "array" || schema.Get("items").IsObject())
		for keyword := range schema.Members() {
			fits = fits && keywordFits(schema, keyword, kind)
		}
	})
	return fits
}

func keywordFits(schema, keyword value, kind string) bool {
	all := func(test func(value) bool) bool {
		for child := range keyword.Children() {
			if !test(child) {
				return false
			}
		}
		return true
	}
	switch keyword.Key() {
	case "type":
		return keyword.IsString()
	case "anyOf", "any_of":
		return all(value.IsObject)
	case "items":
		return kind == "array"
	case "properties":
		return kind == "object" && all(value.IsObject)
	case "enum":
		return kind == "string" && all(value.IsString)
	case "format":
		return kind != "string" || keyword.Str() == "enum" || keyword.Str() == "date-time"
	case "required":
		defined := propertyNames(schema)
		return kind == "object" && keyword.IsArray() && all(func(name value) bool { return defined[name.Str()] })
	}
	return slices.Contains(geminiKeywords, keyword.Key())
}

func propertyNames(schema value) map[string]bool {
	names := map[string]bool{}
	for property := range schema.Get("properties").Members() {
		names[property.Key()] = true
	}
	return names
}

func reduceForGemini(root value) string {
	const mostInlinedBytes = 256 << 10
	r := reduction{refs: refsOf(root), inlining: map[value]bool{root: true}, budget: mostInlinedBytes}
	return r.reduce(root, "object")
}

type reduction struct {
	refs     schemaRefs
	inlining map[value]bool // a reference to one of these is a loop
	budget   int            // references may multiply a schema many times over
}

// flatten returns a schema's keywords together with those of its $ref and allOf.
func (r *reduction) flatten(schema value, entered *[]value) (keywords []value) {
	keywords = slices.Collect(schema.Members())
	if target := r.refs.target(schema); target.Exists() && !r.inlining[target] && r.budget > 0 {
		r.inlining[target], *entered = true, append(*entered, target)
		r.budget -= target.Size() + 1<<10
		keywords = append(keywords, r.flatten(target, entered)...)
	}
	for branch := range schema.Get("allOf").Elements() {
		keywords = append(keywords, r.flatten(branch, entered)...)
	}
	return keywords
}

func (r *reduction) reduce(schema value, fallbackType string) string {
	var entered []value
	keywords := r.flatten(schema, &entered)
	defer func() {
		for _, target := range entered {
			delete(r.inlining, target)
		}
	}()
	first := func(key string) value {
		if at := slices.IndexFunc(keywords, func(keyword value) bool { return keyword.Key() == key }); at >= 0 {
			return keywords[at]
		}
		return value{}
	}

	out := "{}"
	set := func(key, raw string) {
		var err error
		if out, err = sjson.SetRaw(out, key, raw); err != nil {
			panic(err) // the keys are ours, and the values are valid
		}
	}
	kinds, nullable := typesOf(first("type"))
	var branches []string
	for branch := range cmp.Or(first("anyOf"), first("oneOf")).Elements() {
		if strings.EqualFold(branch.Get("type").Str(), "null") {
			nullable = true
		} else if !first("properties").Exists() {
			branches = append(branches, r.reduce(branch, cmp.Or(append(kinds, "string")...)))
		}
	}
	if len(branches) == 0 && len(kinds) > 1 {
		for _, kind := range kinds {
			branches = append(branches, "{"+r.typed(kind, keywords, first)+"}")
		}
	}
	kind := ""
	switch {
	case len(branches) == 1:
		out = branches[0]
	case len(branches) > 1:
		set("anyOf", jsonList(branches))
	default:
		if first("$ref").Exists() {
			fallbackType = "object"
		}
		kind = cmp.Or(append(kinds, impliedType(schema), impliedType(first("enum").Parent()), impliedType(first("properties").Parent()), fallbackType)...)
		out = "{" + r.typed(kind, keywords, first) + "}"
	}

	description := first("description").Str()
	for _, key := range describedKeywords {
		keyword := first(key)
		switch {
		case !keyword.Exists():
		case key == "const" && kind == "string" && keyword.IsString():
			set("enum", "["+keyword.Raw()+"]")
		case keywordFits(schema, keyword, kind):
			set(key, keyword.Raw())
		default:
			description += " (" + key + ": " + keyword.Raw() + ")"
		}
	}
	for _, key := range geminiKeywords {
		if keyword := first(key); keyword.IsSet() {
			set(key, keyword.Raw())
		}
	}
	if description != "" {
		set("description", jsontree.Quote(strings.TrimSpace(description)))
	}
	if nullable {
		set("nullable", "true")
	}
	return out
}

// typed spells a type with the keywords that belong to it, as the members of an object.
func (r *reduction) typed(kind string, keywords []value, first func(string) value) string {
	members := `"type":` + jsontree.Quote(kind)
	if kind == "array" {
		items := cmp.Or(first("items"), first("prefixItems"))
		if items.IsArray() {
			items = items.First()
		}
		return members + `,"items":` + r.reduce(items, "string")
	}
	if kind != "object" {
		return members
	}
	var properties, required []string
	defined := map[string]bool{}
	for _, keyword := range keywords {
		for property := range keyword.Members() {
			if keyword.Key() == "properties" && !defined[property.Key()] {
				defined[property.Key()] = true
				properties = append(properties, property.RawKey()+":"+r.reduce(property, "string"))
			}
		}
	}
	for _, keyword := range keywords {
		for name := range keyword.Elements() {
			if keyword.Key() == "required" && name.IsString() && defined[name.Str()] {
				delete(defined, name.Str())
				required = append(required, name.Raw())
			}
		}
	}
	if len(properties) > 0 {
		members += `,"properties":{` + strings.Join(properties, ",") + "}"
	}
	if len(required) > 0 {
		members += `,"required":` + jsonList(required)
	}
	return members
}

func typesOf(keyword value) (kinds []string, nullable bool) {
	for _, name := range append(slices.Collect(keyword.Elements()), keyword) {
		switch kind := strings.ToLower(name.Str()); {
		case kind == "null":
			nullable = true
		case slices.Contains([]string{"string", "number", "integer", "boolean", "array", "object"}, kind) && !slices.Contains(kinds, kind):
			kinds = append(kinds, kind)
		}
	}
	return kinds, nullable
}
