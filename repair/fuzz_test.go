package repair_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// obeysLawsForAnyInput holds for bodies that no client would write.
func (tr *trip) obeysLawsForAnyInput(t failer, repairer *repair.Repairer) {
	result := tr.last()
	tr.must(t, result.Skipped != repair.InternalError, "a rule failed: %v", result.Cause)
	if !json.Valid(tr.body) {
		tr.must(t, !result.Changed, "law 8: invalid JSON was changed")
		return
	}
	tr.must(t, result.Skipped != repair.InvalidJSON || !utf8.Valid(tr.body), "valid JSON was called invalid: %v", result.Cause)
	tr.must(t, result.Changed != bytes.Equal(result.Body, tr.body) && result.Changed == (len(result.Findings) > 0), "Changed is untrue")
	if !result.Changed {
		return
	}
	c := tr.compare(t)
	tr.isStable(t, repairer)
	if isUnambiguous(c.before.Body) {
		c.keepsWhatWasAsked()
		c.keepsText()
	}
}

// isUnambiguous reports whether every parser reads the same from a value.
func isUnambiguous(body *pt.Value) bool {
	for v := range body.Walk {
		if len(slices.Compact(slices.Sorted(slices.Values(v.Keys)))) < len(v.Keys) {
			return false
		}
	}
	return utf8.ValidString(body.Raw)
}

// Fuzzing bytes seldom gives valid JSON of the wrong shape, so that is generated.
func TestMangledBodiesObeyTheLaws(t *testing.T) {
	cases := pt.Cases(t)
	atEverySite(t, 20, func(t *rapid.T, site pt.Site) {
		c := breakUp(t, pt.Generate(t, site), 0)
		for range rapid.IntRange(1, 4).Draw(t, "mangles") {
			c.Mangle()
		}
		for _, repairer := range []*repair.Repairer{byDefault, withAll} {
			firstSend(t, repairer, c.URL, c.Bytes()).obeysLawsForAnyInput(t, repairer)
		}
		if tr := (&trip{url: c.URL, body: c.Bytes(), judge: anyErrorOf(t, cases, c)}).travel(t, byDefault); tr.last().Changed {
			tr.compare(t).keepsText()
		}
	})
}

func FuzzBody(f *testing.F) {
	for i, site := range pt.Sites {
		for seed := range 2 {
			f.Add(uint8(i), seed == 0, rapid.Custom(func(t *rapid.T) []byte { return breakUp(t, pt.Generate(t, site), 2).Bytes() }).Example(i+seed))
		}
	}
	for _, c := range pt.Cases(f) {
		like := pt.MustRead(c.URL, []byte(c.Body))
		at := slices.IndexFunc(pt.Sites, func(site pt.Site) bool {
			r := pt.MustRead(site.URL, []byte("{}"))
			return r.Provider == like.Provider && r.Dialect == like.Dialect
		})
		f.Add(uint8(at), true, []byte(c.Body))
	}
	f.Fuzz(func(t *testing.T, site uint8, all bool, body []byte) {
		repairer := byDefault
		if all {
			repairer = withAll
		}
		tr := &trip{url: pt.Sites[int(site)%len(pt.Sites)].URL, body: body}
		result, err := repairer.Repair(tr.request())
		if errors.Is(err, repair.ErrTooDeep) {
			return
		}
		tr.sends = []repair.Result{result}
		tr.must(t, err == nil, "%v", err)
		tr.obeysLawsForAnyInput(t, repairer)
	})
}

// FuzzProviderError gives any error for any of the cases: whatever a provider
// says, no retry may break a law.
func FuzzProviderError(f *testing.F) {
	cases := pt.Cases(f)
	for i, c := range cases {
		refusal := c.Judge(c.URL, []byte(c.Body))
		f.Add(uint8(i), uint16(refusal.Status), refusal.Body)
	}
	f.Fuzz(func(t *testing.T, which uint8, status uint16, errorBody []byte) {
		answerWith(t, cases[int(which)%len(cases)], &pt.Refusal{Fault: "reported", Status: int(status), Message: string(errorBody), Body: errorBody})
	})
}

func answerWith(t *testing.T, c pt.Case, refusal *pt.Refusal) {
	tr := &trip{url: c.URL, body: []byte(c.Body), judge: func(string, []byte) *pt.Refusal { return refusal }}
	if tr.travel(t, byDefault); len(tr.sends) > 1 {
		tr.everySendObeysLaws(t)
	}
}

// An error is recognised by its wording, so any may meet any request.
func TestEveryErrorIsSafeForOtherRequests(t *testing.T) {
	cases := pt.Cases(t)
	const stride = 10
	for i, wording := range cases {
		refusal := wording.Judge(wording.URL, []byte(wording.Body))
		for j := i % stride; j < len(cases); j += stride {
			answerWith(t, cases[j], refusal)
		}
	}
	atEverySite(t, 15, func(t *rapid.T, site pt.Site) {
		c := breakUp(t, pt.Generate(t, site), 1)
		(&trip{url: c.URL, body: c.Bytes(), judge: anyErrorOf(t, cases, c)}).travel(t, byDefault).everySendObeysLaws(t)
	})
}

func anyErrorOf(t *rapid.T, cases []pt.Case, c *pt.Conversation) func(string, []byte) *pt.Refusal {
	return func(string, []byte) *pt.Refusal {
		return c.Refuse("reported", http.StatusBadRequest, cases[pt.Evenly(t, len(cases))].Error)
	}
}
