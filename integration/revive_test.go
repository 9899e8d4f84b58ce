package integration

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func stageForCases(t *testing.T, cases []pt.Case, args ...string) *stage {
	var urls []string
	for _, c := range cases {
		urls = append(urls, c.URL)
	}
	return newStage(t, urls, args...)
}

func TestReportedRequestsEndAccepted(t *testing.T) {
	cases := pt.Cases(t)
	s := stageForCases(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			s.judgeWith(c.Judge)
			body := []byte(c.Body)
			if o := s.direct(t, c.URL, body); o.status == http.StatusOK {
				t.Fatal("the provider accepts the request as it is")
			}
			o := s.proxied(t, c.URL, c.Name, body)
			if o.status != http.StatusOK || len(o.sends) > repair.MaxSends || o.report == "" {
				t.Fatalf("status %d after %d sends, header %q\nexpected: %s\nlast sent: %.2000s", o.status, len(o.sends), o.report, c.Expect, o.lastSent())
			}
			if lost := c.Lost(o.lastSent()); len(lost) > 0 {
				t.Errorf("lost %q", lost)
			}
			if c.RetryOnly && !bytes.Equal(o.sends[0].Body, body) {
				t.Errorf("the first send was changed: %.2000s", o.sends[0].Body)
			}
			if len(o.sends) > 1 != strings.Contains(o.report, "retr") {
				t.Errorf("the header is %q after %d sends", o.report, len(o.sends))
			}

			// A history on the server takes its cure with it, so there is nothing to remember.
			remembers := !pt.MustRead(c.URL, body).Open()
			if again := s.proxied(t, c.URL, c.Name, body); again.status != http.StatusOK || remembers && len(again.sends) != 1 {
				t.Errorf("the same client again: status %d after %d sends", again.status, len(again.sends))
			}
			if other := s.proxied(t, c.URL, "not "+c.Name, body); !bytes.Equal(other.sends[0].Body, o.sends[0].Body) {
				t.Errorf("one client's cure changed another's request: %.2000s", other.sends[0].Body)
			}
		})
	}
}

func TestTheLastErrorComesBackUnchanged(t *testing.T) {
	cases := pt.Cases(t)
	s := stageForCases(t, cases)
	for _, c := range cases {
		refusal := c.Judge(c.URL, []byte(c.Body))
		s.judgeWith(func(string, []byte) *pt.Refusal { return refusal })
		o := s.proxied(t, c.URL, "", []byte(c.Body))
		if o.status != refusal.Status || !bytes.Equal(o.body, refusal.Body) || len(o.sends) > repair.MaxSends {
			t.Errorf("%s: %d %s after %d sends", c.Name, o.status, o.body, len(o.sends))
		}
	}
}

func TestRetryCanBeTurnedOff(t *testing.T) {
	cases := slices.DeleteFunc(pt.Cases(t), func(c pt.Case) bool { return !c.RetryOnly })
	for _, args := range [][]string{{"--no-retry"}, {"--mode", "report"}} {
		s := stageForCases(t, cases, args...)
		for _, c := range cases {
			s.judgeWith(c.Judge)
			if o := s.proxied(t, c.URL, "", []byte(c.Body)); o.status == http.StatusOK || len(o.sends) != 1 {
				t.Errorf("%v, %s: status %d after %d sends", args, c.Name, o.status, len(o.sends))
			}
		}
	}
}

func TestRejectedRecordingsComeBackUnchanged(t *testing.T) {
	recordings := pt.Rejected(t)
	var urls []string
	for _, r := range recordings {
		urls = append(urls, r.URL)
	}
	s := newStage(t, urls)
	for _, r := range recordings {
		refusal := r.Refusal()
		s.judgeWith(func(string, []byte) *pt.Refusal { return refusal })
		o := s.proxied(t, r.URL, "", []byte(r.Body))
		if o.status != r.Status || !bytes.Equal(o.body, refusal.Body) {
			t.Errorf("%s: got %d %.300s, want %d %.300s", r.ID, o.status, o.body, r.Status, refusal.Body)
		}
		if r.Curable() != (len(o.sends) > 1) {
			t.Errorf("%s: %d sends for %.200q", r.ID, len(o.sends), r.Error)
		}
	}
}
