package repair_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// changedByRule is how many accepted recordings each rule changes, and the row
// of the matrix that calls for it.
var changedByRule = map[string]struct {
	row      pt.Row
	requests int
}{
	"tool-id":                 {pt.IDFormat, 197},
	"consecutive-user-turns":  {pt.MergedUsers, 23},
	"consecutive-model-turns": {pt.MergedModels, 4},
	"image-label":             {pt.ImageLimits, 2},
}

var pairingRules = []string{"orphan-tool-result", "missing-tool-result"}

func TestAcceptedRecordingsChangeOnlyForAMatrixRow(t *testing.T) {
	counts := map[string]int{}
	for _, r := range pt.Accepted(t) {
		if _, ok := requestTo(r.URL, nil); !ok {
			continue
		}
		tr := firstSend(t, byDefault, r.URL, []byte(r.Body))
		before := pt.MustRead(r.URL, tr.body)
		rows := before.Violations()
		if hasFlawedImage(before) {
			rows = append(rows, pt.ImageLimits)
		}
		for _, fired := range tr.last().Counts() {
			counts[fired.Rule]++
			if !slices.Contains(rows, changedByRule[fired.Rule].row) {
				t.Errorf("%s: %s fired, but the request breaks only %q", r.ID, fired.Rule, rows)
			}
		}
		t.Run(r.ID, func(t *testing.T) {
			tr.obeysLaws(t)
			tr.isMinimalAndValid(t)
			tr.isStable(t, byDefault)

			// These rules meet a request that is refused for something else.
			all := firstSend(t, withAll, r.URL, tr.body)
			if all.last().Changed && !bytes.Equal(all.last().Body, tr.last().Body) {
				all.obeysLaws(t)
				all.must(t, pt.Check(r.URL, all.last().Body) == nil, "law 3: All spoils the request")
				answered := len(pt.Pairs(before.Turns())) == len(pt.BlocksOf(before.Turns(), pt.Call))
				for _, fired := range all.last().Counts() {
					all.must(t, !answered || !slices.Contains(pairingRules, fired.Rule), "law 6: %s changes a history that the provider took as paired", fired.Rule)
				}
			}
		})
	}
	want := map[string]int{}
	for rule, pinned := range changedByRule {
		want[rule] = pinned.requests
	}
	if !maps.Equal(counts, want) {
		t.Errorf("changed requests by rule:\n got %v\nwant %v", counts, want)
	}
}

func TestOnlyTranscriptErrorsAreRetried(t *testing.T) {
	for _, r := range pt.Rejected(t) {
		if _, ok := requestTo(r.URL, nil); !ok {
			continue
		}
		tr := &trip{url: r.URL, body: []byte(r.Body), judge: func(string, []byte) *pt.Refusal { return r.Refusal() }}
		if tr.travel(t, byDefault); r.Curable() != (len(tr.sends) > 1) {
			t.Errorf("%s: %d sends %v for %.200q", r.ID, len(tr.sends), tr.last().Counts(), r.Error)
		}
	}
}

func TestBrokenRecordingsObeyTheLaws(t *testing.T) {
	byDialect := map[pt.Dialect][]pt.Recording{}
	for _, r := range pt.Accepted(t) {
		if len(r.Body) > 20_000 {
			continue
		}
		if request := pt.MustRead(r.URL, []byte(r.Body)); len(pt.Pairs(request.Turns())) > 0 && !request.Open() {
			byDialect[request.Dialect] = append(byDialect[request.Dialect], r)
		}
	}
	for _, dialect := range slices.Sorted(maps.Keys(byDialect)) {
		for _, damage := range pt.Breaks {
			pt.Property(t, string(dialect)+"/"+damage.Name, 20, func(t *rapid.T) {
				r := byDialect[dialect][pt.Evenly(t, len(byDialect[dialect]))]
				t.Log("recording", r.ID)
				if c := pt.Adopt(t, r.URL, []byte(r.Body)); damage.Apply(c) {
					endure(t, c)
				}
			})
		}
	}
}
