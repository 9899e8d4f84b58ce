package fixups

import (
	"strings"
	"unicode"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
)

var prefillWhitespace = &Rule{
	Name:         "prefill-whitespace",
	Summary:      "Trims the white space at the end of a prefill.",
	Doc:          "Only the last text of a final assistant message is touched.",
	Cures:        []string{"«final assistant content cannot end with trailing whitespace»"},
	Reach:        Structural,
	WholeRequest: true,
	run: func(p *Pass) {
		last := p.lastSpeaker()
		if last == nil || last.Role != transcript.Assistant || len(last.Blocks) == 0 {
			return
		}
		text := last.Blocks[len(last.Blocks)-1]
		if text.Kind != transcript.Text {
			return
		}
		if trimmed := strings.TrimRightFunc(text.Payload.Str(), unicode.IsSpace); trimmed != text.Payload.Str() {
			p.found(text.Node, "white space was trimmed from the end of the prefill")
			text.Payload.Replace(jsontree.Quote(trimmed))
		}
	},
}
