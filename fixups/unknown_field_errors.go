package fixups

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Each pattern captures a field's path, or its place and then its name.
var unknownFieldPatterns = []*regexp.Regexp{
	regexp.MustCompile(`([\w.\[\]]+): Extra inputs are not permitted`),
	regexp.MustCompile(`Extra inputs are not permitted, field: '([^']+)'`),
	regexp.MustCompile(`'loc': \(([^)]*)\), 'msg': 'Extra inputs`),
	regexp.MustCompile(`Unknown parameter: '([^']+)'`),
	regexp.MustCompile(`'(messages\.\d+)' ?: property '(\w+)' is unsupported`),
	regexp.MustCompile(`property '([^']+)' is unsupported`),
	regexp.MustCompile("(messages\\[\\d+\\][\\w.\\[\\]]*): unknown field `(\\w+)`"),
	regexp.MustCompile(`#([\w/]*): extraneous key \[(\w+)\]`),
}

var (
	unknownProtoField = regexp.MustCompile(`Unknown name \\?"([\w$]+)\\?"(?: at '([^']+)')?: Cannot find field`)
	pathStep          = regexp.MustCompile(`[\w$]+`)

	bookkeepingFields = []string{
		"cache_control", "context_management", "metadata", "prompt_cache_key", "prompt_cache_retention", "safety_identifier", "usage", "user",
	}
	toolHintFields = []string{"cache_control", "defer_loading", "eager_input_streaming", "input_examples"}
)

func learnUnknownFields(e *Evidence, r *Rejection) (removable bool) {
	var paths []string
	for _, pattern := range unknownFieldPatterns {
		for _, match := range pattern.FindAllStringSubmatch(r.text, mostNames) {
			paths = append(paths, strings.Join(match[1:], "."))
		}
	}
	for _, match := range unknownProtoField.FindAllStringSubmatch(r.text, mostNames) {
		paths = append(paths, match[2]+"."+match[1])
	}
	// Clients that report Mistral's error keep only its sentence.
	if len(paths) == 0 && r.says("«Extra inputs»") && !r.says("«validation error»") {
		e.Broad = true
		return true
	}
	for _, path := range paths {
		steps := pathStep.FindAllString(path, -1)
		for len(steps) > 1 && (steps[0] == "body" || steps[0] == "request") {
			steps = steps[1:]
		}
		if len(steps) == 0 {
			continue
		}
		if holder := fieldHolder(steps, r.Sent); holder != "" {
			e.addName(fieldName(holder, steps[len(steps)-1]))
			removable = true
		}
	}
	return removable
}

// fieldHolder says what kind of object holds the field at a path, or returns ""
// if the field is not ours to remove.
func fieldHolder(steps []string, sent string) string {
	field, place := steps[len(steps)-1], steps[:len(steps)-1]
	isIndex := func(step string) bool { return strings.Trim(step, "0123456789") == "" }
	switch {
	case len(place) == 0 && slices.Contains(bookkeepingFields, field):
		return "request"
	case len(place) == 0 && !gjson.Get(sent, field).Exists():
		return "message" // the error gave no path, and the request itself has no such field
	case len(place) < 2:
		return ""
	case slices.Contains(place, "cache_control"):
		return "cache_control"
	case place[0] == "tools" && len(place) <= 3 && slices.Contains(toolHintFields, field):
		return "tool"
	case place[0] == "system":
		return "block"
	case !slices.Contains([]string{"messages", "input", "contents"}, place[0]) || !isIndex(place[1]):
		return ""
	}
	within := place[2:]
	if len(within) > 0 && slices.Contains([]string{"user", "assistant", "system", "developer", "tool"}, within[0]) {
		within = within[1:]
	}
	switch {
	case len(within) > 0 && isIndex(within[len(within)-1]):
		return "block"
	case len(within) > 0:
		return within[len(within)-1]
	case place[0] == "input":
		// What one type of item must not have, another needs.
		return strings.TrimSpace("message " + gjson.Get(sent, "input."+place[1]+".type").Str)
	}
	return "message"
}
