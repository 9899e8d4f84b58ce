package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var textPartType = &Rule{
	Name:    "text-part-type",
	Summary: "Gives a Responses text part the type that goes with its role.",
	Doc:     "The assistant's text is `output_text`; everyone else's is `input_text`.",
	Cures: []string{
		"«Invalid value: 'input_text'». Supported values are: 'output_text' and 'refusal'.",
		"«Invalid value: 'output_text'». Supported values are: 'input_text', 'input_image' and 'input_file'.",
		"«Invalid value: 'text'. Supported values are»: 'input_text', 'input_image', '«output_text»', 'refusal' and 'input_file'.",
		"«'type' must be one of 'input_text'», 'input_image', or 'input_file'",
		"«'type' must be one of 'output_text'» or 'refusal'",
	},
	Reach: Universal,
	run: func(p *Pass) {
		if p.Dialect != providers.Responses {
			return
		}
		for t, text := range p.Blocks(transcript.Text) {
			want := "input_text"
			if t.Role == transcript.Assistant {
				want = "output_text"
			}
			if text.Bare || t.Role == transcript.OtherRole || text.Type() == want {
				continue
			}
			p.found(text.Node, "a text part was given the type that goes with its role")
			text.Node.Set("type", jsontree.Quote(want))
			if want == "input_text" {
				text.Node.Delete("annotations", "logprobs")
			}
		}
	},
}
