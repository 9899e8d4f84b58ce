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
	var ids *idLedger // made at the first rename, which a clean request never reaches
	for _, t := range p.Turns {
		var renamed map[string]string
		hasDetails := p.Dialect == providers.Chat && t.Role == transcript.Assistant && t.Node.Get("reasoning_details").Exists()
		for _, b := range t.Blocks {
			if !p.ownsID(b) {
				continue
			}
			old := b.ID
			if b.Open || !mustChange(b) && (b.Kind != transcript.Call || !ids.invented(old)) {
				ids.keep(b)
				continue
			}
			if ids == nil {
				ids = p.idsBefore(b)
			}
			p.found(b.Node, message)
			p.SetID(b, ids.replace(b, format))
			if result := b.Partner; b.Kind == transcript.Call && result != nil && (result.ID != "" || old == "" || !p.IDsOptional()) {
				p.SetID(result, b.ID)
			}
			if hasDetails && old != "" && renamed[old] == "" {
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

// ownsID picks the calls, and the results that have no call to take an id from.
func (p *Pass) ownsID(b *block) bool {
	return b.Kind == transcript.Call || b.Kind == transcript.Result && (b.Partner == nil || b.Partner.ID == "" && p.IDsOptional())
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

// idLedger knows the ids of the calls so far. A nil one knows nothing.
type idLedger struct {
	at   map[string]int
	uses []idUse
}

type idUse struct {
	calls    int    // how many the client gave this id
	taken    bool   // a call has it now
	invented bool   // and we gave it
	latest   string // what the last call with this id became
}

func (p *Pass) idsBefore(first *block) *idLedger {
	calls := 0
	for range p.Blocks(transcript.Call) {
		calls++
	}
	l := &idLedger{make(map[string]int, 2*calls), make([]idUse, 0, 2*calls)}
	for _, t := range p.Turns {
		for _, b := range t.Blocks {
			if b == first {
				return l
			}
			if p.ownsID(b) {
				l.keep(b)
			}
		}
	}
	return l
}

// index returns where an id's use is kept, making room for a new one.
func (l *idLedger) index(id string) int {
	at, known := l.at[id]
	if !known {
		at, l.at[id], l.uses = len(l.uses), len(l.uses), append(l.uses, idUse{})
	}
	return at
}

func (l *idLedger) invented(id string) bool {
	if l == nil {
		return false
	}
	at := l.index(id)
	return l.uses[at].invented
}

func (l *idLedger) keep(b *block) {
	if l != nil {
		at := l.index(b.ID)
		l.uses[at].calls++
		l.uses[at].taken = true
	}
}

func (l *idLedger) replace(b *block, format providers.IDFormat) string {
	old := l.index(b.ID)
	// A result that came too late to be paired still refers to its call.
	if latest := l.uses[old].latest; b.Kind == transcript.Result && b.Partner == nil && latest != "" {
		return latest
	}
	for {
		id := hashedID(b.ID, l.uses[old].calls, format)
		l.uses[old].calls++
		if at := l.index(id); !l.uses[at].taken {
			l.uses[at].taken, l.uses[at].invented, l.uses[old].latest = true, true, id
			return id
		}
	}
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
