package repair

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
)

// Memory is a bounded store of cures. It holds hashes and no content.
type Memory struct {
	cures *otter.Cache[openingKey, []remembered]
	// used spares every request the hashing until there is something to find.
	used atomic.Bool
}

// openingKey stands for a client, a model and the first message.
type openingKey [sha256.Size]byte

// conversation tells one from the others with the same opening, by a hash of
// the turns that it had when it was cured.
type conversation struct {
	opening openingKey
	turns   int
	hash    uint64
}

type remembered struct {
	conversation
	cure cure
}

// An agent opens many conversations with the same words.
const mostPerOpening = 64

// NewMemory returns a Memory for about this many conversations.
func NewMemory(conversations int) *Memory {
	return &Memory{cures: otter.Must(&otter.Options[openingKey, []remembered]{
		MaximumWeight: uint64(max(conversations, 1)),
		Weigher:       func(_ openingKey, entries []remembered) uint32 { return uint32(len(entries)) },
	})}
}

// Remember records that the provider accepted a Result of Retry, so that later
// turns of the conversation take one send. It does not read the body.
func (r *Repairer) Remember(accepted Result) {
	memory := r.options.Memory
	if memory == nil || accepted.conversation.turns == 0 {
		return
	}
	entry := remembered{accepted.conversation, accepted.cure}
	entry.cure.evidence = maps.Clone(entry.cure.evidence)
	for index, evidence := range entry.cure.evidence {
		evidence.HiddenCalls = nil
		entry.cure.evidence[index] = evidence
	}
	memory.used.Store(true)
	memory.cures.Compute(entry.opening, func(entries []remembered, _ bool) ([]remembered, otter.ComputeOp) {
		entries = slices.DeleteFunc(slices.Clone(entries), func(old remembered) bool { return old.conversation == entry.conversation })
		entries = append(entries, entry)
		return entries[max(0, len(entries)-mostPerOpening):], otter.WriteOp
	})
}

// recall finds the latest cure of a conversation that this one continues.
func (m *Memory) recall(req Request, model string, t *transcript.Transcript) (cure, bool) {
	if !m.used.Load() {
		return cure{}, false
	}
	turns := dialogue(t)
	if len(turns) == 0 {
		return cure{}, false
	}
	entries, ok := m.cures.GetIfPresent(openingOf(req, model, t, turns[0]))
	if !ok {
		return cure{}, false
	}
	longest := slices.MaxFunc(entries, func(a, b remembered) int { return a.turns - b.turns }).turns
	hashes := prefixHashes(turns[:min(longest, len(turns))])
	var best remembered
	for _, entry := range entries {
		if entry.turns <= len(hashes) && entry.hash == hashes[entry.turns-1] && entry.turns >= best.turns {
			best = entry
		}
	}
	return best.cure, best.turns > 0
}

// identify must see the transcript before any rule has changed it.
func identify(req Request, model string, t *transcript.Transcript) conversation {
	turns := dialogue(t)
	if len(turns) == 0 {
		return conversation{}
	}
	// Agents decorate their newest message with reminders that are gone a turn later.
	for i, turn := range slices.Backward(turns) {
		if turn.Role == transcript.Assistant {
			turns = turns[:i+1]
			break
		}
	}
	return conversation{openingOf(req, model, t, turns[0]), len(turns), prefixHashes(turns)[len(turns)-1]}
}

// dialogue leaves out the system prompt, which many clients stamp with the time.
func dialogue(t *transcript.Transcript) []*transcript.Turn {
	turns := t.Turns
	for len(turns) > 0 && turns[0].Role == transcript.System {
		turns = turns[1:]
	}
	return turns
}

func openingOf(req Request, model string, t *transcript.Transcript, first *transcript.Turn) openingKey {
	key := make([]byte, 0, 512)
	for _, part := range [...]string{req.Client, req.Target.Provider.Name, t.Dialect.String(), model} {
		key = append(binary.AppendUvarint(key, uint64(len(part))), part...)
	}
	return sha256.Sum256(binary.BigEndian.AppendUint64(key, prefixHashes([]*transcript.Turn{first})[0]))
}

// prefixHashes returns, for each turn, a hash of it and all before it. Cache
// markers are left out, and text counts the same as a string or a block:
// clients move the former every turn, and switch the latter to do so.
func prefixHashes(turns []*transcript.Turn) []uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	write := func(v jsontree.Value) { _, _ = hash.WriteString(v.Raw()) } // it cannot fail
	hashes := make([]uint64, len(turns))
	for i, turn := range turns {
		_ = hash.WriteByte(byte(turn.Role))
		write(turn.Node.Get("reasoning_details"))
		for _, block := range turn.Blocks {
			write(block.Payload)
			for member := range block.Node.Members() {
				if key := member.Key(); member != block.Payload && key != "cache_control" && key != "cachePoint" && key != "type" {
					write(member)
				}
			}
		}
		hashes[i] = hash.Sum64()
	}
	return hashes
}
