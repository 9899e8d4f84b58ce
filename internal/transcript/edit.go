package transcript

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// SetTurns replaces the list of turns.
func (t *Transcript) SetTurns(turns []*Turn) { t.Turns, t.reordered = turns, true }

// InsertTurns puts turns in front of the one at index.
func (t *Transcript) InsertTurns(index int, turns ...*Turn) {
	t.SetTurns(slices.Insert(t.Turns, index, turns...))
}

// DeleteTurns drops the turns that doomed picks.
func (t *Transcript) DeleteTurns(doomed func(*Turn) bool) {
	before := len(t.Turns)
	t.Turns = slices.DeleteFunc(t.Turns, func(turn *Turn) bool {
		if !doomed(turn) {
			return false
		}
		turn.Node.Discard()
		return true
	})
	t.reordered = t.reordered || len(t.Turns) < before
}

// SetBlocks replaces a turn's blocks. A turn that is itself its block can only
// be emptied, and must then be dropped.
func (turn *Turn) SetBlocks(blocks []*Block) { turn.Blocks, turn.changed = blocks, true }

// NewTurn makes a turn that stands nowhere yet.
func (t *Transcript) NewTurn(role Role, blocks ...*Block) *Turn {
	return &Turn{Role: role, Blocks: blocks, changed: true}
}

// NewText makes a text block.
func (t *Transcript) NewText(text string) *Block { return t.newQuoted(jsontree.Quote(text)) }

func (t *Transcript) newQuoted(quoted string) *Block {
	node := t.Root.New(quoted)
	return &Block{Kind: Text, Node: node, Payload: node, Bare: true}
}

// NewBlock makes a block from JSON in the transcript's dialect.
func (t *Transcript) NewBlock(raw string) *Block {
	block := t.spelling.readBlock(t.Root.New(raw))
	return &block
}

// OwnTurn wraps a block that is a whole message or item.
func (t *Transcript) OwnTurn(role Role, block *Block) *Turn {
	return &Turn{Node: block.Node, Role: role, Blocks: []*Block{block}, Fixed: true, Seq: block.Seq}
}

// Fail makes an error result for a call and pairs the two. It returns nil if
// the dialect has no way to answer such a call with text.
func (t *Transcript) Fail(call *Block, message string) *Block {
	raw := t.spelling.failure(call, jsontree.Quote(message))
	if raw == "" {
		return nil
	}
	result := &Block{Kind: Result, Node: t.Root.New(raw), ID: call.ID}
	if t.ResultsAreTurns() {
		result.Payload = result.Node.Either("content", "output")
	} else {
		result.Payload = t.spelling.readBlock(result.Node).Payload
	}
	pair(call, result)
	return result
}

// SetID changes the id of one call or result.
func (t *Transcript) SetID(block *Block, id string) {
	holder, key := t.spelling.idField(block)
	holder.Set(key, jsontree.Quote(id))
	block.ID = id
}

// IDsOptional reports whether calls and results may go without ids.
func (t *Transcript) IDsOptional() bool { return t.Dialect == providers.Gemini }

// SetRole gives a message another role. name is its spelling, such as "developer".
func (turn *Turn) SetRole(role Role, name string) {
	turn.Role = role
	turn.Node.Set("role", jsontree.Quote(name))
}

// Enclose gives a Bare block an object of its own, so that it can take fields.
func (t *Transcript) Enclose(turn *Turn, block *Block) {
	if !block.Bare {
		return
	}
	raw := block.Node.Raw()
	if block.Node.IsString() {
		raw = t.spelling.text(turn.Role, raw)
	}
	block.Node, block.Bare, turn.changed = t.Root.New(raw), false, true
	block.Payload = t.spelling.readBlock(block.Node).Payload
}
