package fixups

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// renameCalls gives a new id to each call that mustChange picks, and to its
// result. A new id depends only on the old one and on the calls before it.
func (p *Pass) renameCalls(format providers.IDFormat, message string, mustChange func(*block) bool) {
	var (
		earlier []*block // until the first rename, which a clean request never reaches
		ids     *idLedger
	)
	for _, t := range p.Turns {
		var renamed map[string]string
		for _, b := range t.Blocks {
			if b.Kind != transcript.Call && b.Kind != transcript.Result {
				continue
			}
			if b.Kind == transcript.Result && b.Partner != nil && (b.Partner.ID != "" || !p.IDsOptional()) {
				continue
			}
			old := b.ID
			change := !b.Open && (mustChange(b) || b.Kind == transcript.Call && ids.invented(old))
			if change && ids == nil {
				ids = newIDLedger(earlier)
			}
			if !change {
				if ids != nil {
					ids.keep(b)
				} else {
					earlier = append(earlier, b)
				}
				continue
			}
			p.found(b.Node, message)
			p.SetID(b, ids.replace(b, format))
			if result := b.Partner; b.Kind == transcript.Call && result != nil && (result.ID != "" || old == "" || !p.IDsOptional()) {
				p.SetID(result, b.ID)
			}
			if p.Dialect == providers.Chat && old != "" && renamed[old] == "" && t.Node.Get("reasoning_details").Exists() {
				if renamed == nil {
					renamed = map[string]string{}
				}
				renamed[old] = b.ID
			}
		}
		if renamed != nil {
			renameDetails(t, renamed)
		}
	}
}

// renameDetails follows a rename into OpenRouter's reasoning_details, unless a call kept the id.
func renameDetails(t *turn, renamed map[string]string) {
	for _, b := range t.Blocks {
		delete(renamed, b.ID)
	}
	for detail := range t.Node.Get("reasoning_details").Elements() {
		if id := renamed[detail.Get("id").Str()]; id != "" {
			detail.Set("id", jsontree.Quote(id))
		}
	}
}

// idLedger knows the ids of the calls so far.
type idLedger struct{ uses map[string]idUse }

type idUse struct {
	calls    int    // how many the client gave this id
	taken    bool   // a call has it now
	invented bool   // and we gave it
	latest   string // what the last call with this id became
}

func newIDLedger(earlier []*block) *idLedger {
	l := &idLedger{make(map[string]idUse, 2*len(earlier))}
	for _, b := range earlier {
		l.keep(b)
	}
	return l
}

func (l *idLedger) invented(id string) bool { return l != nil && l.uses[id].invented }

func (l *idLedger) keep(b *block) {
	use := l.uses[b.ID]
	use.calls, use.taken = use.calls+1, true
	l.uses[b.ID] = use
}

func (l *idLedger) replace(b *block, format providers.IDFormat) string {
	use := l.uses[b.ID]
	// A result that came too late to be paired still refers to its call.
	if b.Kind == transcript.Result && b.Partner == nil && use.latest != "" {
		return use.latest
	}
	for {
		use.latest = hashedID(b.ID, use.calls, format)
		if use.calls++; !l.uses[use.latest].taken {
			break
		}
	}
	l.uses[b.ID] = use
	invented := l.uses[use.latest]
	invented.taken, invented.invented = true, true
	l.uses[use.latest] = invented
	return use.latest
}

func hashedID(old string, occurrence int, format providers.IDFormat) string {
	var seed [96]byte
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint32(seed[:0], uint32(occurrence)), old...))

	// Kimi stops calling tools unless its ids keep their shape, functions.read:0.
	if stem := strings.TrimRight(old, "0123456789"); stem != old && strings.HasSuffix(stem, ":") && format.Fits(old) {
		if id := stem + strconv.Itoa(int(binary.BigEndian.Uint32(sum[:])%1_000_000)); format.Fits(id) {
			return id
		}
	}
	const (
		alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		prefix   = "call"
		length   = 24
	)
	id := sum[:length]
	for i, b := range id {
		id[i] = alphabet[int(b)%len(alphabet)]
	}
	if format.MaxLength > 0 && format.MaxLength < length {
		return string(id[:format.MaxLength])
	}
	copy(id, prefix)
	return string(id)
}
