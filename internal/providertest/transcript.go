package providertest

import (
	"cmp"
	"fmt"
	"strings"
)

// Role is who speaks, whatever the dialect calls them.
type Role uint8

// The roles. Tool is for results that are messages or items of their own.
const (
	Nobody Role = iota
	System
	User
	Assistant
	Tool
)

// BlockKind is what a block holds.
type BlockKind uint8

// The kinds of block.
const (
	Unknown BlockKind = iota
	Text
	Thinking
	Call
	Result
	Image
)

// Turn is a message, a content or a Responses item.
type Turn struct {
	Index  int
	Role   Role
	Node   *Value
	Blocks []Block
}

// Block is a piece of a turn.
type Block struct {
	Kind BlockKind
	// Turn and Index are the positions of the turn and of the block in List.
	Turn, Index int
	// Node is the block. List is the array that holds it, or nil for content
	// that is a plain string.
	Node, List *Value
	// Fields is the object with a call's or a result's id, under the key IDKey.
	Fields *Value
	IDKey  string
	Name   string
	// Payload is the text, a call's arguments, a result's output or an image's data.
	Payload *Value
	// Inner holds the blocks of a result.
	Inner []Block
}

// ID returns the id that ties a call to its result.
func (b Block) ID() string { return b.Fields.Str(b.IDKey) }

func (b Block) path() string { return fmt.Sprintf("messages.%d.content.%d", b.Turn, b.Index) }

// Of returns the turn's blocks of one kind.
func (t Turn) Of(kind BlockKind) []Block { return BlocksOf([]Turn{t}, kind) }

// Has reports whether the turn holds a block of this kind.
func (t Turn) Has(kind BlockKind) bool { return len(t.Of(kind)) > 0 }

// BlocksOf returns the blocks of one kind, with those inside results.
func BlocksOf(turns []Turn, kind BlockKind) []Block {
	var found []Block
	for _, turn := range turns {
		for _, outer := range turn.Blocks {
			for _, block := range append([]Block{outer}, outer.Inner...) {
				if block.Kind == kind {
					found = append(found, block)
				}
			}
		}
	}
	return found
}

// Messages returns the array of turns.
func (r *Request) Messages() *Value {
	switch r.Dialect {
	case Responses:
		return r.Root.Get("input")
	case Gemini:
		return r.Root.Get("contents")
	}
	return r.Root.Get("messages")
}

var roles = map[string]Role{
	"system": System, "developer": System, "user": User, "assistant": Assistant, "model": Assistant, "tool": Tool,
}

// Turns reads the transcript as it now stands.
func (r *Request) Turns() []Turn {
	var turns []Turn
	list := r.Messages()
	for i, node := range list.List() {
		turn := Turn{Index: i, Role: roles[node.Str("role")], Node: node}
		turn.Blocks = r.readContent(i, node.Get(r.contentKey()))
		whole := Block{Turn: i, Node: node, List: list, Fields: node}
		switch {
		case r.Dialect == Gemini && turn.Role != Assistant && turn.Role != System:
			turn.Role = User
		case r.Dialect == Chat && turn.Role == Tool:
			whole.Kind, whole.IDKey, whole.Payload, whole.Inner = Result, "tool_call_id", node.Get("content"), turn.Blocks
			turn.Blocks = []Block{whole}
		case r.Dialect == Chat:
			calls := node.Get("tool_calls")
			for j, call := range calls.List() {
				function := cmp.Or(call.Get("function"), call.Get("custom"))
				turn.Blocks = append(turn.Blocks, Block{
					Kind: Call, Turn: i, Index: j, Node: call, List: calls, Fields: call, IDKey: "id",
					Name: function.Str("name"), Payload: cmp.Or(function.Get("arguments"), function.Get("input")),
				})
			}
		case r.Dialect == Responses && turn.Role == Nobody:
			turn.Role = r.readItem(&whole)
			turn.Blocks = []Block{whole}
		}
		turns = append(turns, turn)
	}
	return turns
}

func (r *Request) contentKey() string {
	if r.Dialect == Gemini {
		return "parts"
	}
	return "content"
}

func (r *Request) readItem(b *Block) Role {
	b.IDKey, b.Name = "call_id", b.Node.Str("name")
	switch kind := b.Node.Str("type"); {
	case kind == "function_call", kind == "custom_tool_call":
		b.Kind, b.Payload = Call, cmp.Or(b.Node.Get("arguments"), b.Node.Get("input"))
	case kind == "local_shell_call":
		b.Kind, b.Payload = Call, b.Node.Get("action")
	case kind == "function_call_output", kind == "custom_tool_call_output", kind == "local_shell_call_output":
		b.Kind, b.Payload = Result, b.Node.Get("output")
		b.Inner = r.readContent(b.Turn, b.Payload)
		return Tool
	case kind == "reasoning":
		b.Kind = Thinking
	case !strings.HasSuffix(kind, "_call"):
		return Nobody
	}
	return Assistant
}

func (r *Request) readContent(turn int, content *Value) []Block {
	if content.Kind() == String {
		return []Block{{Kind: Text, Turn: turn, Node: content, Payload: content}}
	}
	var blocks []Block
	for i, node := range content.List() {
		b := Block{Turn: turn, Index: i, Node: node, List: content}
		switch r.Dialect {
		case Gemini:
			r.readPart(&b)
		case Converse:
			r.readUnion(&b)
		default:
			r.readTyped(&b)
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (r *Request) readTyped(b *Block) {
	switch n := b.Node; n.Str("type") {
	case "text", "input_text", "output_text":
		b.Kind, b.Payload = Text, n.Get("text")
	case "thinking", "redacted_thinking":
		b.Kind = Thinking
	case "image", "image_url", "input_image":
		b.Kind, b.Payload = Image, cmp.Or(n.Get("source.data"), n.Get("image_url.url"), n.Get("image_url"))
	case "tool_use":
		b.Kind, b.Fields, b.IDKey, b.Name, b.Payload = Call, n, "id", n.Str("name"), n.Get("input")
	case "tool_result":
		b.Kind, b.Fields, b.IDKey, b.Payload = Result, n, "tool_use_id", n.Get("content")
		b.Inner = r.readContent(b.Turn, b.Payload)
	}
}

func (r *Request) readPart(b *Block) {
	switch n := b.Node; {
	case n.Get("functionCall").Kind() == Object:
		b.Kind, b.Fields, b.Payload = Call, n.Get("functionCall"), n.Get("functionCall.args")
	case n.Get("functionResponse").Kind() == Object:
		b.Kind, b.Fields, b.Payload = Result, n.Get("functionResponse"), n.Get("functionResponse.response")
		b.Inner = r.readContent(b.Turn, b.Fields.Get("parts"))
	case n.Get("thought").Is("true"):
		b.Kind = Thinking
	case n.Get("text").Kind() == String:
		b.Kind, b.Payload = Text, n.Get("text")
	case n.Get("inlineData") != nil:
		if kind := n.Str("inlineData.mimeType"); strings.HasPrefix(kind, "image/") || kind == "png" {
			b.Kind, b.Payload = Image, n.Get("inlineData.data")
		}
	}
	b.IDKey, b.Name = "id", b.Fields.Str("name")
}

func (r *Request) readUnion(b *Block) {
	b.IDKey = "toolUseId"
	switch n := b.Node; {
	case n.Get("text") != nil:
		b.Kind, b.Payload = Text, n.Get("text")
	case n.Get("reasoningContent") != nil:
		b.Kind = Thinking
	case n.Get("image") != nil:
		b.Kind, b.Payload = Image, n.Get("image.source.bytes")
	case n.Get("toolUse") != nil && n.Str("toolUse.type") != "server_tool_use":
		b.Kind, b.Fields, b.Name, b.Payload = Call, n.Get("toolUse"), n.Str("toolUse.name"), n.Get("toolUse.input")
	case n.Get("toolResult") != nil && n.Get("toolResult.type") == nil:
		b.Kind, b.Fields, b.Payload = Result, n.Get("toolResult"), n.Get("toolResult.content")
		b.Inner = r.readContent(b.Turn, b.Payload)
	}
}
