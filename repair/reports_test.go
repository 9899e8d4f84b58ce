package repair_test

import (
	"math"
	"testing"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

func TestReportedRequestsAreRevived(t *testing.T) {
	for _, c := range pt.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			tr := &trip{url: c.URL, body: []byte(c.Body), judge: c.Judge}
			tr.must(t, c.Judge(c.URL, tr.body) != nil, "the case is cured before any repair")
			tr.travel(t, byDefault)
			sent := pt.MustRead(c.URL, tr.last().Body)
			tr.must(t, tr.accepted(), "expected: %s\nwant %+v, got %s", c.Expect, c.Cured, sent.Outline())
			tr.must(t, len(c.Lost(tr.last().Body)) == 0, "lost %q", c.Lost(tr.last().Body))
			tr.must(t, !c.RetryOnly || !tr.sends[0].Changed, "the first send was changed")
			tr.obeysLaws(t)
			tr.isStable(t, byDefault)
			keepsAspectRatios(t, tr)
		})
	}
}

func keepsAspectRatios(t *testing.T, tr *trip) {
	c := tr.compare(t)
	was, is := pt.BlocksOf(c.was, pt.Image), pt.BlocksOf(c.is, pt.Image)
	if len(was) != len(is) {
		return
	}
	for i := range was {
		old, _ := pt.PictureOf(was[i])
		now, _ := pt.PictureOf(is[i])
		// The shorter side may be a pixel off.
		skew := math.Abs(float64(old.Width*now.Height - old.Height*now.Width))
		tr.must(t, skew <= float64(max(old.Width, old.Height)), "%dx%d became %dx%d", old.Width, old.Height, now.Width, now.Height)
	}
}
