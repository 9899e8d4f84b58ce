package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var stringContent = &Rule{
	Name:    "string-content",
	Summary: "Joins a Chat message's text parts into one string.",
	Doc:     "For servers that take no list of parts, or no null beside tool calls. A message that holds anything but text stays as it is.",
	Cures: []string{
		"'messages.N«.content' : value must be a string»",
		"messages[N]«.content must be a string»",
		"«messages[»N]: «invalid type: sequence, expected a string»",
		"«messages[»N]: «missing field `content`»",
	},
	Reach: Structural,
	run: func(p *Pass) {
		if p.Dialect != providers.Chat {
			return
		}
		const message = "a message's content was made one string"
		p.Commit()
		for _, t := range p.Turns {
			content := t.Node.Get("content")
			var texts []string
			plain := t.Node.IsObject() && (content.IsArray() || !content.IsSet())
			for part := range content.Elements() {
				b := p.Classify(part)
				plain = plain && b.Kind == transcript.Text
				texts = append(texts, b.Payload.Literal())
			}
			if plain {
				p.found(t.Node, message)
				p.SetString(t, texts)
			}
		}
	},
}
