package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// maxDepth is where an outline stops indenting and shows JSON on one line.
const maxDepth = 12

var (
	turnLists = []string{"messages", "input", "contents"}
	// wrappers lead from the top of a body to its list of turns.
	wrappers = []string{"request", "requests", "params", "input", "converse", "generateContentRequest", "batch", "inputConfig", "input_config"}
)

// A part is a turn, or any other member of the request.
type part struct {
	jsontree.Value
	isTurn bool
}

func (p part) identity() string {
	if p.isTurn || !p.Parent().IsObject() {
		return p.Raw()
	}
	return p.Key() + ":" + p.Raw()
}

func appendParts(parts []part, container jsontree.Value, depth int) []part {
	for child := range container.Children() {
		name := "request" // each element of a batch is one
		if container.IsObject() {
			name = child.Key()
		}
		switch {
		case child.IsArray() && !child.IsEmpty() && slices.Contains(turnLists, name):
			for turn := range child.Elements() {
				parts = append(parts, part{turn, true})
			}
		case child.First().Exists() && depth < maxDepth && slices.Contains(wrappers, name):
			parts = appendParts(parts, child, depth+1)
		default:
			parts = append(parts, part{Value: child})
		}
	}
	return parts
}

// A line with a path is a heading.
type line struct {
	text, path string
	isSetting  bool
}

// A turn's number changes when another is inserted, so only its role counts.
func (l line) identity() string {
	switch {
	case l.isSetting:
		return "\x00" + l.path
	case l.path != "":
		return "\x01" + l.text
	}
	return l.text
}

func outline(parts []part) []line {
	var lines []line
	for _, p := range parts {
		heading := line{path: cmp.Or(p.Path(), `""`), isSetting: !p.isTurn}
		var role jsontree.Value
		if p.isTurn {
			role = p.Either("role", "type")
			heading.text = role.Literal()
		}
		lines = append(lines, heading)
		if !p.First().Exists() {
			lines = append(lines, line{text: foldBase64(p.Raw())})
		}
		for child := range p.Children() {
			if child != role || !role.IsString() {
				lines = appendValue(lines, "", child, 0)
			}
		}
	}
	return lines
}

// appendValue outlines a member or element as YAML would, with JSON's scalars.
func appendValue(lines []line, indent string, value jsontree.Value, depth int) []line {
	label := "- "
	if value.Parent().IsObject() {
		label = strings.Trim(value.RawKey(), `"`) + ": "
	}
	if !value.First().Exists() || depth >= maxDepth {
		return append(lines, line{text: indent + label + foldBase64(value.Raw())})
	}
	inner := strings.Repeat("  ", depth+1)
	if label == "- " {
		indent += label
	} else {
		lines = append(lines, line{text: indent + strings.TrimSuffix(label, " ")})
		indent = inner
	}
	for child := range value.Children() {
		lines, indent = appendValue(lines, indent, child, depth+1), inner
	}
	return lines
}
