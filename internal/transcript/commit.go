package transcript

import (
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Commit writes the order of turns and blocks back to the JSON. Edits to
// fields need no commit.
func (t *Transcript) Commit() {
	t.commitResponseNotes()
	// A Bare block's node is its first turn's content, which is about to be overwritten.
	for _, turn := range t.Turns {
		if !turn.changed {
			continue
		}
		for _, block := range turn.Blocks {
			if home := block.Node.Parent(); block.Bare && home.Exists() && home != turn.Node {
				if block.Node.IsString() {
					block.Node = t.Root.New(block.Node.Raw())
					block.Payload = block.Node
				} else {
					t.Enclose(turn, block)
				}
			}
		}
	}
	for _, turn := range t.Turns {
		if turn.changed {
			t.commitTurn(turn)
			turn.changed = false
		}
	}
	if !t.reordered {
		return
	}
	nodes := make([]jsontree.Value, len(t.Turns))
	for i, turn := range t.Turns {
		if !turn.Node.Exists() {
			t.commitTurn(turn)
		} else if turn.Node == t.list {
			// One object stood in place of the list, which is about to replace it.
			turn.Node = t.Root.New(turn.Node.Raw())
		}
		nodes[i] = turn.Node
	}
	t.list = t.Root.Ensure(t.spelling.names().list, "[]")
	t.list.SetElements(nodes)
	t.reordered = false
}

func (t *Transcript) commitTurn(turn *Turn) {
	t.Message(turn)
	if len(turn.Blocks) == 1 && turn.Blocks[0].Node == turn.Node {
		return
	}
	content := turn.Blocks
	if t.Dialect == providers.Chat {
		content = t.commitChatCalls(turn)
	}
	key := t.spelling.names().content
	current := turn.Node.Get(key)
	if len(content) == 1 && content[0].Node == current || turn.Fixed && current.IsSet() && !current.IsArray() && !current.IsString() {
		return
	}
	// An empty string is a legal content, but not a legal block.
	content = slices.DeleteFunc(slices.Clone(content), func(b *Block) bool { return b.Bare && b.Node.IsEmpty() })

	switch {
	case t.Dialect != providers.Chat:
	case len(content) == 0:
		if current.IsSet() {
			turn.Node.Delete(key)
		}
		return
	case !slices.ContainsFunc(content, func(b *Block) bool { return !b.Bare }):
		// Strings stay a string: not every server takes a list of parts.
		literals := make([]string, len(content))
		for i, text := range content {
			literals[i] = text.Payload.Literal()
		}
		t.SetString(turn, literals)
		return
	}
	nodes := make([]jsontree.Value, len(content))
	for i, block := range content {
		t.Enclose(turn, block)
		nodes[i] = block.Node
	}
	setList(turn.Node, key, nodes)
}

// Message returns the turn's object, first making one if the turn is new.
func (t *Transcript) Message(turn *Turn) jsontree.Value {
	if !turn.Node.Exists() {
		turn.Node, turn.changed, t.reordered = t.Root.New(t.emptyMessage(turn.Role)), true, true
	}
	return turn.Node
}

func (t *Transcript) emptyMessage(role Role) string {
	name := "user"
	if role == Assistant {
		name = t.spelling.names().assistant
	}
	if t.Dialect == providers.Responses {
		return `{"type":"message","role":"` + name + `"}`
	}
	return `{"role":"` + name + `"}`
}

// commitChatCalls writes tool_calls, and returns the turn's other blocks.
func (t *Transcript) commitChatCalls(turn *Turn) (content []*Block) {
	var calls []jsontree.Value
	for _, block := range turn.Blocks {
		if block.Kind == Call {
			calls = append(calls, block.Node)
		} else {
			content = append(content, block)
		}
	}
	if len(calls) > 0 {
		setList(turn.Node, "tool_calls", calls)
	} else if turn.Role == Assistant && turn.Node.Get("tool_calls").IsArray() {
		turn.Node.Delete("tool_calls")
	}
	return content
}

// SetString makes a Chat message's content one string, given the Literal of each paragraph.
func (t *Transcript) SetString(turn *Turn, literals []string) {
	joined := turn.Node.Set("content", `"`+strings.Join(literals, `\n\n`)+`"`)
	if turn.Role == Tool {
		turn.Blocks[0].Payload = joined
		return
	}
	blocks := []*Block{{Kind: Text, Node: joined, Payload: joined, Bare: true, Seq: turn.Seq}}
	for _, block := range turn.Blocks {
		if block.Kind == Call {
			blocks = append(blocks, block)
		}
	}
	turn.Blocks = blocks
}

// setList leaves a list that already holds these nodes untouched.
func setList(object jsontree.Value, key string, nodes []jsontree.Value) {
	list := object.Ensure(key, "[]")
	element := list.First()
	for _, node := range nodes {
		if element != node {
			list.SetElements(nodes)
			return
		}
		element = element.Next()
	}
	if element.Exists() {
		list.SetElements(nodes)
	}
}
