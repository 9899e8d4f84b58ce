package fixups

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var toolOutputRef = &Rule{
	Name:    "tool-output-ref",
	Summary: "Sends tool output that holds a `$ref` key to Gemini as text.",
	Doc: "Gemini reads `$ref` in a function response as a pointer to one of its media parts, so a tool that returns a JSON Schema kills the conversation. " +
		"The response becomes `{\"output\": \"<its JSON>\"}`. A `$ref` that does name a part stays.",
	Cures: []string{"The referenced name `…` in function_response.response «does not match to a display_name» in the function_response.parts."},
	Reach: Structural,
	run: func(p *Pass) {
		if p.Dialect != providers.Gemini {
			return
		}
		for _, result := range p.Blocks(transcript.Result) {
			media := map[string]bool{}
			for part := range p.Nested(result).Elements() {
				for data := range part.Members() {
					media[data.Either("displayName", "display_name").Str()] = true
				}
			}
			var pointers []string
			stray := false
			result.Payload.Walk(func(v value) {
				if ref := v.Get("$ref"); ref.Str() != "" && media[ref.Str()] {
					pointers = append(pointers, `{"$ref":`+ref.Raw()+`}`)
				} else if ref.Exists() {
					stray = true
				}
			})
			if !stray {
				continue
			}
			p.found(result.Payload, "tool output with a $ref key is sent as text")
			response := `{"output":` + jsontree.Quote(result.Payload.Raw())
			if len(pointers) > 0 {
				response += `,"media":[` + strings.Join(pointers, ",") + `]`
			}
			result.Payload.Replace(response + "}")
		}
	},
}
