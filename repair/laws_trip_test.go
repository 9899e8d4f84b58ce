package repair_test

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

var (
	byDefault = repairerWith(repair.Options{})
	withAll   = repairerWith(repair.Options{All: true})
)

func repairerWith(options repair.Options) *repair.Repairer {
	repairer, err := repair.New(options)
	if err != nil {
		panic(err)
	}
	return repairer
}

// requestTo returns false for an endpoint that carries no transcript.
func requestTo(rawURL string, body []byte) (repair.Request, bool) {
	u, err := url.Parse(rawURL)
	if err != nil {
		panic(err)
	}
	target, ok := providers.ForURL(u)
	return repair.Request{Target: target, Body: body}, ok
}

// trip is one request's way to a provider, with every send.
type trip struct {
	url, client string
	body        []byte
	// judge plays the provider. It is providertest.Check if nil.
	judge func(url string, body []byte) *pt.Refusal

	sends []repair.Result
	// refusals has one entry for each send that was refused.
	refusals []*pt.Refusal
}

func (tr *trip) request() repair.Request {
	req, _ := requestTo(tr.url, tr.body)
	req.Client = tr.client
	return req
}

// firstSend repairs a body and sends it nowhere.
func firstSend(t failer, repairer *repair.Repairer, url string, body []byte) *trip {
	t.Helper()
	return (&trip{url: url, body: body}).start(t, repairer)
}

func (tr *trip) start(t failer, repairer *repair.Repairer) *trip {
	t.Helper()
	original := bytes.Clone(tr.body)
	result, err := repairer.Repair(tr.request())
	if err != nil {
		t.Fatalf("%v\n%s", err, tr)
	}
	tr.sends = []repair.Result{result}
	tr.must(t, bytes.Equal(original, tr.body), "the request's own body was written to")
	return tr
}

// travel does what the proxy does: repair, send, and retry while that is offered.
func (tr *trip) travel(t failer, repairer *repair.Repairer) *trip {
	t.Helper()
	if tr.judge == nil {
		tr.judge = pt.Check
	}
	for tr.start(t, repairer); ; {
		refusal := tr.judge(tr.url, tr.last().Body)
		if refusal == nil {
			if len(tr.sends) > 1 {
				repairer.Remember(tr.last())
			}
			return tr
		}
		tr.refusals = append(tr.refusals, refusal)
		next, ok := repairer.Retry(tr.request(), tr.last(), refusal.Status, refusal.Body)
		if !ok {
			return tr
		}
		repeated := slices.ContainsFunc(tr.sends, func(sent repair.Result) bool { return bytes.Equal(sent.Body, next.Body) })
		tr.sends = append(tr.sends, next)
		tr.must(t, repair.MayCure(refusal.Status), "a retry for a status that MayCure excludes")
		tr.must(t, !repeated, "the same body was sent twice")
		tr.must(t, len(tr.sends) <= repair.MaxSends, "too many sends")
	}
}

func (tr *trip) last() repair.Result { return tr.sends[len(tr.sends)-1] }

func (tr *trip) accepted() bool { return len(tr.refusals) < len(tr.sends) }

func (tr *trip) refusedFor(faults ...string) bool {
	return slices.ContainsFunc(tr.refusals, func(r *pt.Refusal) bool { return slices.Contains(faults, r.Fault) })
}

func (tr *trip) must(t failer, holds bool, format string, args ...any) {
	if !holds {
		t.Helper()
		t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), tr)
	}
}

func (tr *trip) String() string {
	var report strings.Builder
	fmt.Fprintf(&report, "url: %s\nbody: %.6000s\n", tr.url, tr.body)
	for i, sent := range tr.sends {
		fmt.Fprintf(&report, "send %d %v %s", i+1, sent.Counts(), sent.Skipped)
		if sent.Changed {
			fmt.Fprintf(&report, ": %.6000s", sent.Body)
		}
		if report.WriteByte('\n'); i < len(tr.refusals) {
			fmt.Fprintf(&report, "refused: %s\n", tr.refusals[i].Message)
		}
	}
	return report.String()
}
