package transcript

import (
	"strings"
	"unicode/utf8"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// A dialect knows spelling only; what to change is the rules' business.
type dialect interface {
	names() names
	continuesStoredHistory(request jsontree.Value) bool
	// readTurn sets the turn's role and adds its blocks.
	readTurn(t *Transcript, turn *Turn)
	readBlock(node jsontree.Value) Block

	// text spells a text block around a JSON string.
	text(role Role, quoted string) string
	// failure spells an error result for a call, or "" if it cannot have one.
	failure(call *Block, quoted string) string
	// function returns the object that holds a call's or result's name.
	function(block *Block) jsontree.Value
	// idField returns the object and key that hold a call's or result's id.
	idField(block *Block) (holder jsontree.Value, key string)
	// signature returns what proves that the provider wrote the block.
	signature(block *Block) jsontree.Value
	// nested returns the blocks inside a result or document, as a list or one object.
	nested(block *Block) jsontree.Value
	// image finds the data and media type of a block of kind Picture.
	image(node jsontree.Value) (data, mediaType jsontree.Value)
	tools(request jsontree.Value) []ToolDeclaration
}

type names struct {
	list, content, assistant, system string
	// resultTurns is set where each result is a message of its own.
	resultTurns bool
}

var dialects = [...]dialect{
	providers.Chat:      chat{},
	providers.Responses: responses{},
	providers.Anthropic: anthropic{},
	providers.Gemini:    gemini{},
	providers.Converse:  converse{},
}

func roleNamed(name string) Role {
	switch name {
	case "user":
		return User
	case "assistant":
		return Assistant
	case "system", "developer":
		return System
	}
	return OtherRole
}

// readMessage reads the {role, content} object that four dialects share.
func readMessage(t *Transcript, turn *Turn, role string) {
	turn.Role = roleNamed(role)
	t.readContent(turn, turn.Node.Get("content"))
}

func textBlock(node, text jsontree.Value) Block {
	if text.Kind() > jsontree.Null && !text.IsString() {
		return Block{Node: node}
	}
	return Block{Kind: Text, Node: node, Payload: text}
}

func unknownBlock(node jsontree.Value) Block {
	if node.IsEmpty() {
		return Block{Kind: Void, Node: node}
	}
	return Block{Node: node}
}

// ResultsAreTurns reports whether each result is a message of its own, rather
// than a block in a user turn.
func (t *Transcript) ResultsAreTurns() bool { return t.spelling.names().resultTurns }

// System returns the top-level system prompt, in whatever shape it has.
func (t *Transcript) System() jsontree.Value {
	if t.Dialect == providers.Gemini {
		return t.Root.Either("systemInstruction", "system_instruction").Get("parts")
	}
	return t.Root.Get(t.spelling.names().system)
}

// Function returns the object that holds a call's or result's name.
func (t *Transcript) Function(block *Block) jsontree.Value { return t.spelling.function(block) }

// Name returns the tool that a call or result names, if it does.
func (t *Transcript) Name(block *Block) string {
	return validUTF8(t.Function(block).Get("name").Str())
}

// validUTF8 makes an id or name compare equal to the copy that we may write of it.
func validUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Signature returns a block's signature or ciphertext.
func (t *Transcript) Signature(block *Block) jsontree.Value { return t.spelling.signature(block) }

// Nested returns the list of blocks inside a result or document, if it has one.
func (t *Transcript) Nested(block *Block) jsontree.Value {
	if block.Kind != Result && block.Kind != Document {
		return jsontree.Value{}
	}
	return t.spelling.nested(block)
}

// Classify reads a block that stands outside the turns, as in Nested or System.
func (t *Transcript) Classify(node jsontree.Value) Block { return t.spelling.readBlock(node) }

// TextJSON spells a text block for use in Nested or System.
func (t *Transcript) TextJSON(text string) string {
	return t.spelling.text(User, jsontree.Quote(text))
}

// IsBlank reports whether a block is text with nothing but white space, or void.
func (b *Block) IsBlank() bool {
	if b.Kind != Text {
		return b.Kind == Void
	}
	// Most text shows in its first byte that it need not be decoded.
	if literal := b.Payload.Literal(); literal != "" && literal[0] > ' ' && literal[0] < 0x80 && literal[0] != '\\' {
		return false
	}
	return strings.TrimSpace(b.Payload.Str()) == ""
}
