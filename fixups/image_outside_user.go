package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var imageOutsideUser = &Rule{
	Name:    "image-outside-user",
	Summary: "Moves images out of tool results and assistant messages into the user's turn.",
	Doc:     "They follow all the results of their turn, with a label. The text stays where it was.",
	Meets:   providers.UserImages,
	Cures: []string{
		"Invalid 'messages[N]'. «Image URLs are only allowed for messages with role 'user'», but this message with role 'tool' contains an image URL.",
		"«all content must be type `text` if `is_error` is true»",
		"«'image' blocks are not permitted within assistant turns».",
		"This model «doesn't support the image field for user messages».",
		"«Multimodal function responses are not supported» for this model.",
		"«Output of tool call should be 'Input text'»",
	},
	Reach: Structural,
	run: func(p *Pass) {
		const message = "an image was moved into a user turn"
		p.RewriteExchanges(func(e exchange) ([]*turn, bool) {
			moved := []*block{nil}
			for _, t := range e.Model {
				if t.Fixed || !t.Has(transcript.Picture) || p.Dialect == providers.Gemini {
					continue
				}
				blocks := slices.Clone(t.Blocks)
				for i, b := range blocks {
					if b.Kind == transcript.Picture {
						p.found(b.Node, message)
						moved, blocks[i] = append(moved, b), p.NewText(movedImageText)
					}
				}
				t.SetBlocks(blocks)
			}
			if len(moved) == 1 {
				return nil, false
			}
			moved[0] = p.NewText("[Images from the assistant's message above]")
			results := 0
			for results < len(e.Replies) && e.Replies[results].Has(transcript.Result) {
				results++
			}
			return slices.Insert(e.Turns(), len(e.Model)+results, p.NewTurn(transcript.User, moved...)), true
		})
		p.liftFromResults(func(result *block) (lifted []*block, keep bool) {
			nested := p.Nested(result)
			if !nested.IsArray() || p.Dialect == providers.Anthropic && !result.Node.Get("is_error").IsTrue() {
				return nil, true
			}
			nested.DeleteFunc(func(node value) bool {
				if p.Classify(node).Kind != transcript.Picture {
					return false
				}
				p.found(node, message)
				lifted = append(lifted, p.NewBlock(node.Raw()))
				return true
			})
			switch {
			case lifted == nil:
				return nil, true
			case nested.IsEmpty() && p.Dialect == providers.Gemini:
				p.Function(result).Delete("parts")
			case nested.IsEmpty():
				nested.Replace("[" + p.TextJSON(movedImageText) + "]")
			}
			return append([]*block{p.NewText("[Images from the tool result above]")}, lifted...), true
		})
	},
}

const movedImageText = "(The image follows in the next user message.)"
