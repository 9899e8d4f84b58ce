package fixups

import (
	"regexp"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var unknownField = &Rule{
	Name:    "unknown-field",
	Summary: "Removes a field of a message or block that the provider does not know.",
	Doc: "The field that the error names goes from every message or block of that kind. If a Chat error names none, or comes again, " +
		"all fields beyond the standard ones go. A field that holds content stays. " +
		"Outside the transcript only bookkeeping can go: `cache_control` (which moves to the last block), `context_management`, `metadata`, " +
		"`prompt_cache_key`, `prompt_cache_retention`, `safety_identifier`, `usage` and `user`, " +
		"and a tool's `cache_control`, `defer_loading`, `eager_input_streaming` and `input_examples`.",
	Meets: providers.StandardFields,
	Cures: []string{
		"messages.N.content.N.…: «Extra inputs are not permitted»",
		"«Unknown parameter»: 'input[N].status'.",
		"«property» 'messages.N.assistant.reasoning_content' «is unsupported»",
		`Invalid JSON payload received. «Unknown name» "id" at 'contents[N].parts[N].function_call': «Cannot find field».`,
		"«messages[»N]: «unknown field» `…`",
		"#/messages/N: «extraneous key» […] «is not permitted»",
	},
	Reach: Structural,
	learn: learnUnknownFields,
	run: func(p *Pass) {
		for _, t := range p.Turns {
			kind := t.Node.Get("type").Str()
			p.removeFields(t.Node, func(field value) bool {
				key := field.Key()
				if p.Dialect == providers.Chat && isForeignChatField(p, t, field) {
					return true
				}
				if holdsContent(field) && (key != "name" || t.Fixed && t.Role != transcript.Tool) && (key != "id" || p.Dialect == providers.Responses && !standsWithoutID(t)) {
					return false
				}
				return p.namedField("message", key) || kind != "" && p.namedField("message "+kind, key)
			})
			for _, b := range t.Blocks {
				if b.Node != t.Node {
					removeBlockFields(p, b)
				}
				for node := range p.Nested(b).Elements() {
					inner := p.Classify(node)
					removeBlockFields(p, &inner)
				}
			}
		}
		for node := range p.System().Elements() {
			b := p.Classify(node)
			removeBlockFields(p, &b)
		}
		if len(p.Named) == 0 {
			return
		}
		for _, tool := range p.Tools() {
			p.removeFields(tool.Node, func(field value) bool { return p.namedField("tool", field.Key()) })
			p.removeFields(tool.Node.Get("cache_control"), func(field value) bool { return p.namedField("cache_control", field.Key()) })
		}
		if control := p.Root.Get("cache_control"); control.IsSet() && p.namedField("request", "cache_control") && p.Dialect == providers.Anthropic {
			if last := p.lastSpeaker(); last != nil {
				p.markLastCacheable(last, last.Blocks, control)
			}
		}
		p.removeFields(p.Root, func(field value) bool { return p.namedField("request", field.Key()) })
	},
}

func (p *Pass) removeFields(object value, doomed func(value) bool) {
	if !object.IsObject() {
		return
	}
	object.DeleteFunc(func(field value) bool {
		picked := doomed(field)
		if picked {
			p.found(field, "a field that the provider does not know was removed")
		}
		return picked
	})
}

func isForeignChatField(p *Pass, t *turn, field value) bool {
	everything := p.Broad || p.Strikes > 1
	if !everything && p.Policy.Likely&providers.StandardFields == 0 {
		return false
	}
	switch field.Key() {
	case "role", "tool_call_id", "tool_calls", "prefix", "partial":
		return false
	case "name":
		return p.Broad && t.Role != transcript.Tool
	case "reasoning":
		return everything
	}
	return !holdsContent(field) || field.Key() == "id" || field.Key() == "type"
}

func removeBlockFields(p *Pass, b *block) {
	if len(p.Named) == 0 || !b.Node.IsObject() {
		return
	}
	kind := b.Type()
	p.removeFields(b.Node, func(field value) bool {
		key := field.Key()
		// A block of a type that the server does not know is all content.
		if key == kind || holdsContent(field) && (key != "type" || p.Dialect != providers.Gemini) || b.Kind == transcript.Unknown && kind == "" {
			return false
		}
		return p.namedField("block", key) || kind != "" && p.namedField(kind, key)
	})
	for inner := range b.Node.Members() {
		if inner == b.Payload {
			continue
		}
		p.removeFields(inner, func(field value) bool {
			if p.Dialect == providers.Gemini && field.Key() == "id" && inner == p.Function(b) {
				// Ids go from calls and responses together, or they would not match.
				if p.namedField("function_call", "id") || p.namedField("function_response", "id") {
					b.ID = ""
					return true
				}
			}
			return !holdsContent(field) && p.namedField(inner.Key(), field.Key())
		})
	}
}

var contentKey = regexp.MustCompile(`^(role|type|id|name|content|parts|text|refusal|thinking|data|url|bytes|source|json|args|arguments|response|output|input|tools?|tool_calls|` +
	`(tool_use_|tool_call_|call_|toolUse)[iI]d|tool(Use|Result)|encrypted_content|signature|(function|file|image|audio|video|document|inline|input_|mime|media_).*)$`)

// holdsContent reports whether losing the field would lose what was said, or break the block.
func holdsContent(field value) bool {
	key := field.Key()
	return contentKey.MatchString(key) && (!field.IsEmpty() || key == "content" || key == "text" || key == "thinking" || key == "parts" ||
		key == "arguments" || key == "args" || key == "input" || key == "output" || key == "response")
}

// fieldName is the same for camelCase and snake_case, as Gemini's errors mix them.
func fieldName(holder, key string) string {
	return strings.ToLower(strings.ReplaceAll(holder, "_", "")) + "/" + key
}

func (e *Evidence) namedField(holder, key string) bool {
	return len(e.Named) > 0 && e.named(fieldName(holder, key))
}
