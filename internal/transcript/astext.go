package transcript

import (
	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// AsText turns a call or result into ordinary blocks: a label, then everything
// that it held. Images and documents inside it stay what they are. The original
// must be removed, as the new blocks take over parts of its JSON.
func (t *Transcript) AsText(block *Block, label string) []*Block {
	block.Node.Discard()
	t.Function(block).Discard()
	nested := t.Nested(block)

	var blocks []*Block
	if block.Payload != nested && block.Payload.IsSet() {
		blocks = append(blocks, t.quotedBlock(block.Payload))
	}
	for node := range oneOrMany(nested) {
		if inner := t.unnest(node); inner != nil {
			blocks = append(blocks, inner)
		}
	}

	// The label and the first text share a block, so that nothing can part them.
	if len(blocks) > 0 && blocks[0].Kind == Text {
		first, quoted := blocks[0], jsontree.Quote(label+"\n")
		first.Payload.Replace(quoted[:len(quoted)-1] + first.Payload.Literal() + `"`)
		return blocks
	}
	return append([]*Block{t.NewText(label)}, blocks...)
}

// quotedBlock makes text of a string's contents, or of any other value's JSON.
func (t *Transcript) quotedBlock(v jsontree.Value) *Block {
	if v.IsString() {
		return t.newQuoted(v.Raw())
	}
	return t.NewText(v.Raw())
}

// unnest makes a block of a result fit to stand in a turn, or returns nil for an empty one.
func (t *Transcript) unnest(node jsontree.Value) *Block {
	block := t.spelling.readBlock(node)
	switch {
	case block.IsBlank():
		return nil
	case block.Kind == Text && t.Dialect == providers.Responses:
		return t.newQuoted(block.Payload.Raw()) // its type depends on the role
	case block.Type() == "computer_screenshot":
		screenshot := t.NewBlock(node.Raw())
		screenshot.Node.Set("type", `"input_image"`)
		return screenshot
	case block.Kind == Text, block.Kind == Picture, block.Kind == Document:
		if t.Dialect == providers.Gemini {
			// Only a response's own parts may have a display name.
			for media := range node.Members() {
				media.Delete("displayName", "display_name")
			}
		}
		return &block
	case t.Dialect == providers.Converse && node.Get("json").IsSet():
		return t.quotedBlock(node.Get("json"))
	}
	return t.quotedBlock(node)
}
