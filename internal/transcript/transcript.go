// Package transcript is a view of a request as turns and blocks, the same in
// every dialect. Rules rearrange the view; Commit writes it back to the JSON.
package transcript

import (
	"iter"
	"slices"
	"sync"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Role is who speaks in a turn.
type Role uint8

// The roles. System includes "developer". Tool is a result that is a message
// of its own; where results are blocks they stand in User turns.
const (
	OtherRole Role = iota
	System
	User
	Assistant
	Tool
)

// Kind is what a block holds.
type Kind uint8

// The kinds. The provider runs and answers a ServerCall itself.
const (
	Unknown Kind = iota
	Text
	Picture
	Document
	Call
	Result
	Reasoning
	ServerCall
	ServerResult
	CachePoint
	Void // a block with nothing in it at all
)

// Block is one piece of a turn.
type Block struct {
	// Node is the block's JSON: an object, or the string of a Bare text.
	Node jsontree.Value
	// Payload is a text's string, a call's arguments or a result's output.
	Payload jsontree.Value
	// ID is the tool-call id of a call or result.
	ID string
	// Partner is a call's result or a result's call, as the client sent them.
	Partner *Block
	// Seq is the position in the original among all turns and blocks, from 1.
	Seq  int32
	Kind Kind
	// Open marks a call or result whose other half may lie outside the body or
	// be yet to come. It must not be paired, renamed or removed.
	Open bool
	// Attached marks what the user sent in the last message.
	Attached bool
	// Bare marks a block that stands without the usual list around it.
	Bare bool
}

// Turn is one message, or one item of the Responses API.
type Turn struct {
	// Node is absent for a new turn until Commit.
	Node   jsontree.Value
	Blocks []*Block
	Seq    int32
	Role   Role
	// Fixed marks a turn that can be moved or dropped but takes no other blocks:
	// it is itself its one block, or has a shape that we do not know.
	Fixed   bool
	changed bool
}

// Transcript is the conversation in one request.
type Transcript struct {
	// Root is the request object.
	Root    jsontree.Value
	Dialect providers.Dialect
	Turns   []*Turn
	// HiddenHead is set when the server holds the start of the conversation.
	HiddenHead bool
	// HiddenItems is set when the server holds items anywhere in it.
	HiddenItems bool
	// OpenEnded is set when later requests continue this one's last turn.
	OpenEnded bool
	// Len is the number of turns and blocks that the client sent, and Spoken
	// how many of them there are up to the end of the assistant's last turn.
	Len, Spoken int32

	spelling      dialect
	list          jsontree.Value
	kinds         uint16 // the Kinds that the client sent, one bit each
	unpaired      bool
	reordered     bool
	responseNotes []responseNote

	turns     slab[Turn]
	blocks    slab[Block]
	blockRefs []*Block // backs each turn's Blocks as read
	calls     []*Block // scratch for link
	results   []*Block
}

// MaxLen bounds the view, which costs about 100 bytes a turn or block.
const MaxLen = 1 << 20

const maxPooledLen = 1 << 17

var transcripts = sync.Pool{New: func() any { return new(Transcript) }}

// Read builds the view of a request that Locate found. Its only error is
// jsontree.ErrTooManyValues.
func Read(request Request) (*Transcript, error) {
	t := transcripts.Get().(*Transcript)
	t.Root, t.Dialect, t.OpenEnded = request.Root, request.Dialect, request.OpenEnded
	t.spelling = dialects[request.Dialect]
	t.list = t.Root.Get(t.spelling.names().list)
	t.HiddenHead = t.spelling.continuesStoredHistory(t.Root)

	for item := range oneOrMany(t.list) {
		if t.Len >= MaxLen {
			break
		}
		t.Len++
		turn := t.turns.next()
		*turn = Turn{Node: item, Seq: t.Len}
		first := len(t.blockRefs)
		t.spelling.readTurn(t, turn)
		turn.Blocks = slices.Clip(t.blockRefs[first:])
		t.Turns = append(t.Turns, turn)
		if turn.Role == Assistant {
			t.Spoken = t.Len
		}
	}
	if t.Len >= MaxLen {
		return nil, jsontree.ErrTooManyValues
	}
	t.markAttached()
	t.link()
	return t, nil
}

// Release recycles the view. Nothing taken from it may be used afterwards.
func (t *Transcript) Release() {
	if t.Len > maxPooledLen {
		return
	}
	clear(t.Turns)
	t.turns.reset()
	t.blocks.reset()
	*t = Transcript{
		Turns: t.Turns[:0], turns: t.turns, blocks: t.blocks,
		blockRefs: t.blockRefs[:0], calls: t.calls, results: t.results,
	}
	transcripts.Put(t)
}

// oneOrMany yields an array's elements, or any other value that is set.
func oneOrMany(v jsontree.Value) iter.Seq[jsontree.Value] {
	return func(yield func(jsontree.Value) bool) {
		if !v.IsArray() {
			_ = v.IsSet() && yield(v)
			return
		}
		for element := v.First(); element.Exists() && yield(element); {
			element = element.Next()
		}
	}
}

// addBlock appends a block to the turn that is being read.
func (t *Transcript) addBlock(block Block) {
	if t.Len >= MaxLen {
		return
	}
	t.Len++
	block.Seq, block.ID = t.Len, validUTF8(block.ID)
	t.kinds |= 1 << block.Kind
	stored := t.blocks.next()
	*stored = block
	t.blockRefs = append(t.blockRefs, stored)
}

// readContent reads a turn's string or list of blocks.
func (t *Transcript) readContent(turn *Turn, content jsontree.Value) {
	switch {
	case content.IsString():
		t.addBlock(Block{Kind: Text, Node: content, Payload: content, Bare: true})
	case content.IsArray():
		for node := content.First(); node.Exists(); node = node.Next() {
			t.addBlock(t.spelling.readBlock(node))
		}
	case content.IsSet(), !turn.Node.IsObject():
		turn.Fixed = true
	}
}

// markAttached looks past trailing instructions and a prefill for the user's last message.
func (t *Transcript) markAttached() {
	for _, turn := range slices.Backward(t.Turns) {
		if turn.Role == System || turn.Role == Assistant && !turn.Has(Call) {
			continue
		}
		for _, block := range turn.Blocks {
			block.Attached = turn.Role == User && block.Kind != Result
		}
		return
	}
}

// Partial reports whether the server holds any of the conversation.
func (t *Transcript) Partial() bool { return t.HiddenHead || t.HiddenItems }

// Sent reports whether the client sent any block of these kinds.
func (t *Transcript) Sent(kinds ...Kind) bool {
	for _, kind := range kinds {
		if t.kinds&(1<<kind) != 0 {
			return true
		}
	}
	return false
}

// Blocks yields every block of a kind, in order, with its turn.
func (t *Transcript) Blocks(kind Kind) iter.Seq2[*Turn, *Block] {
	return func(yield func(*Turn, *Block) bool) {
		for _, turn := range t.Turns {
			for _, block := range turn.Blocks {
				if block.Kind == kind && !yield(turn, block) {
					return
				}
			}
		}
	}
}

// Has reports whether the turn holds a block of this kind.
func (turn *Turn) Has(kind Kind) bool {
	for _, block := range turn.Blocks {
		if block.Kind == kind {
			return true
		}
	}
	return false
}

// HasOnly reports whether every block is of this kind or a cache point.
func (turn *Turn) HasOnly(kind Kind) bool {
	for _, block := range turn.Blocks {
		if block.Kind != kind && block.Kind != CachePoint {
			return false
		}
	}
	return true
}

// Type returns the block's "type" field.
func (b *Block) Type() string { return b.Node.Get("type").Str() }

// Path returns where a value stood in the original, or else where the transcript did.
func (t *Transcript) Path(v jsontree.Value) string {
	if path := v.Path(); path != "" {
		return path
	}
	return t.list.Path()
}
