package repair

import (
	"hash/maphash"
	"maps"
	"net/http"
	"slices"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// MaxSends is how often one request is sent at most.
const MaxSends = 3

// cure is what rejections have taught about a conversation. It is never
// changed once made, as attempts and the memory share it.
type cure struct {
	// structural brings in every rule that joins a structural repair.
	structural bool
	// prefixMismatch is set if it answers the error that a client can ask to see.
	prefixMismatch bool
	// evidence is by rule index, for the rules that were blamed.
	evidence map[int]fixups.Evidence
}

func (c cure) blames(index int) bool { return len(c.evidence) > 0 && c.evidence[index].Blamed }

// MayCure reports whether a reply with this status can be a rejection that Retry knows.
func MayCure(status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusInternalServerError: // llama.cpp's template errors
		return true
	}
	return false
}

// force is how far one try at a new body goes.
type force int

const (
	gently force = iota
	withLastResorts
	further // each rule goes one step beyond what the error calls for
)

// Retry returns the body to send after the provider refused sent, given its
// status and decompressed error body. ok is false if the error is not one that
// we know, there is no body to try that has not been sent already, or MaxSends
// is reached. The findings are those of the new body against the original.
//
// Call it after the last send too: a cure that got past one known error to
// another is remembered, so that the client's next try starts from there.
func (r *Repairer) Retry(req Request, sent Result, status int, errorBody []byte) (next Result, ok bool) {
	if !MayCure(status) || sent.Skipped != "" {
		return sent, false
	}
	defer recoverAsError(new(error)) // the provider's error then goes to the client
	rejection := fixups.ReadRejection(status, string(errorBody), view(sent.Body))
	if sent.asksForPrefixError && rejection.IsPrefixMismatch() {
		return sent, false
	}
	blamed, cameBack := r.blame(req, sent, rejection)
	if len(blamed) == 0 {
		return sent, false
	}
	kind := slices.Sorted(maps.Keys(blamed))
	if len(sent.refused) > 0 && !slices.Equal(kind, sent.answers) {
		r.Remember(sent)
	}
	if len(sent.refused)+1 >= MaxSends {
		return sent, false
	}

	refused := append(slices.Clip(sent.refused), maphash.Bytes(seed, sent.Body))
	start := gently
	if cameBack {
		start = withLastResorts
	}
	for force := start; force <= further; force++ {
		c := sent.cure.with(blamed, force, force == start)
		c.prefixMismatch = c.prefixMismatch || rejection.IsPrefixMismatch()
		next = r.attempt(req, c, laterSend)
		if next.Skipped != "" {
			break
		}
		if !slices.Contains(refused, maphash.Bytes(seed, next.Body)) {
			next.refused, next.answers, next.Remembered = refused, kind, sent.Remembered
			return next, true
		}
	}
	return sent, false
}

var seed = maphash.MakeSeed()

// blame finds the rules that the error calls for. cameBack is set if one of
// them has been tried against it before.
func (r *Repairer) blame(req Request, sent Result, rejection *fixups.Rejection) (blamed map[int]fixups.Evidence, cameBack bool) {
	schedule := r.settings.schedule(req.Target.Provider, &providers.Policy{})
	blamed = map[int]fixups.Evidence{}
	for index, rule := range rules {
		if evidence, ok := rejection.Blames(rule, sent.cure.evidence[index]); ok && schedule.when(index, rule.Meets) != Off {
			evidence.Horizon = sent.horizon
			blamed[index] = evidence
			cameBack = cameBack || sent.cure.blames(index)
		}
	}
	return blamed, cameBack
}

// with adds the blamed rules to a cure. A strike is counted on the first try
// only: if that changed nothing, what the rule did before was not at fault.
func (c cure) with(blamed map[int]fixups.Evidence, force force, firstTry bool) cure {
	before := c.evidence
	c.evidence = make(map[int]fixups.Evidence, len(before)+len(blamed))
	maps.Copy(c.evidence, before)
	for index, evidence := range blamed {
		if rules[index].LastResort && force == gently {
			continue
		}
		if force == further {
			evidence.Strikes += 2
		} else if firstTry {
			evidence.Strikes++
		}
		c.evidence[index] = evidence
		c.structural = c.structural || rules[index].Reach != fixups.Targeted
	}
	return c
}
