package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// nextTurn lengthens a Chat conversation by one exchange.
func nextTurn(transcript string) string {
	return strings.TrimSuffix(transcript, "]}") + `,{"role":"assistant","content":"yes"},{"role":"user","content":"more"}]}`
}

func TestProxyRevivesARefusedRequestAndRemembers(t *testing.T) {
	inEverySetUp(t, func(t *testing.T, start func(name, upstream string) *process) {
		spy := newSpy(t, refuseUnansweredCall)
		p := start("openai", spy.URL)
		url, original := p.URL+"/openai/v1/chat/completions", paddedTo(100_000, unansweredCall)

		reply := postTo(t, url, original, "Authorization", "Bearer one")
		if reply.Status != http.StatusOK || reply.Body != "{}" || reply.Header["X-Refusal"] != nil || reply.report() != "missing-tool-result=1, retry=1" {
			t.Errorf("got %v", reply)
		}
		if sends := spy.take(t, 2); sends[0].Body != original || sends[1].URI != sends[0].URI || sends[1].Header.Get("Authorization") != "Bearer one" {
			t.Errorf("the sends were %s and %s %v", sends[0].URI, sends[1].URI, sends[1].Header)
		}

		if p.cmd.Args[1] == "run" {
			if err := p.reload(); err != nil {
				t.Fatal(err)
			}
		}
		if got := postTo(t, url, nextTurn(original), "Authorization", "Bearer one").report(); got != "missing-tool-result=1, remembered" {
			t.Errorf("the next turn's header is %q", got)
		}
		spy.take(t, 1)
		postTo(t, url, nextTurn(original), "Authorization", "Bearer two")
		if spy.take(t, 2)[0].Body != nextTurn(original) {
			t.Error("one client's cure changed another's request")
		}
		if got := metricOf(t, p, "llm_hygiene_requests_total", `outcome="revived"`, `provider="openai"`, `dialect="chat"`); got != 2 {
			t.Errorf("%v requests were counted as revived, want 2", got)
		}
	})
}

func TestProxyGoesOnFromWhereItsSendsRanOut(t *testing.T) {
	// Each is reported only once those above it are gone.
	faults := [][2]string{
		{`"image_url"`, "image input is not supported"},
		{`"arguments":"{"`, "Failed to parse tool call arguments as JSON"},
		{`"role":"system"`, "System role not supported"},
		{`"call_1"`, "Tool call IDs should be alphanumeric strings with length 9!"},
	}
	spy := newSpy(t, func(w http.ResponseWriter, _ *http.Request, body string) {
		for _, fault := range faults {
			if strings.Contains(body, fault[0]) {
				http.Error(w, fault[1], http.StatusInternalServerError)
				return
			}
		}
	})
	const moved = `{"model":"local","messages":[{"role":"system","content":"Be brief."},
		{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}]},
		{"role":"assistant","tool_calls":[{"id":"call_1","type":"function","function":{"name":"look","arguments":"{"}}]},
		{"role":"tool","tool_call_id":"call_1","content":"A pot."}]}`
	url := startServe(t, "--upstream", "local="+spy.URL).URL + "/local/v1/chat/completions"

	if reply := postTo(t, url, moved); reply.Status != http.StatusInternalServerError || reply.Body != faults[2][1]+"\n" {
		t.Errorf("the first try got %v", reply)
	}
	spy.take(t, 3)
	for _, sends := range []int{3, 1} {
		if reply := postTo(t, url, moved); reply.Status != http.StatusOK {
			t.Errorf("a later try got %v", reply)
		}
		spy.take(t, sends)
	}
}

func TestProxyReadsCompressedRejections(t *testing.T) {
	spy := newSpy(t, func(w http.ResponseWriter, r *http.Request, body string) {
		if !strings.Contains(body, `"tool_call_id"`) {
			encoding := r.Header.Get("Accept-Encoding")
			w.Header().Set("Content-Encoding", encoding)
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, compressedAs(encoding, unansweredCallError))
		}
	})
	url := startServe(t, "--upstream", "openai="+spy.URL).URL + "/openai/v1/chat/completions"
	for _, encoding := range []string{"gzip", "zstd", "br", "deflate"} {
		reply := postTo(t, url, compressedAs(encoding, unansweredCall), "Accept-Encoding", encoding, "Content-Encoding", encoding, "X-Api-Key", encoding)
		if sends := spy.take(t, 2); reply.Status != http.StatusOK || reply.Header["Content-Encoding"] != nil || sends[1].Header["Content-Encoding"] != nil {
			t.Errorf("%s: got %v", encoding, reply)
		}
	}
}

func TestProxyReturnsTheLastErrorUnchanged(t *testing.T) {
	type answer struct {
		status         int
		encoding, body string
	}
	refusal, hangUp := answer{400, "gzip", compressedAs("gzip", unansweredCallError)}, answer{}
	answers := make(chan answer, 2)
	spy := newSpy(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		a := <-answers
		if a == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Encoding", a.encoding)
		w.WriteHeader(a.status)
		fmt.Fprint(w, a.body)
	})
	url := startServe(t, "--upstream", "openai="+spy.URL).URL + "/openai/v1/chat/completions"
	for name, script := range map[string][]answer{
		"not about the transcript": {{400, "identity", `{"error":{"message":"temperature is too high"}}`}},
		"not a rejection":          {{429, "identity", unansweredCallError}},
		"too long to hold":         {{400, "identity", unansweredCallError + strings.Repeat(" ", 3<<20)}},
		"a compression bomb":       {{400, "gzip", compressedAs("gzip", unansweredCallError+strings.Repeat(" ", 20<<20))}},
		"wrongly labelled":         {{400, "gzip", unansweredCallError}},
		"refused again":            {refusal, refusal},
		"then another error":       {refusal, {429, "identity", "slow down"}},
		"then no answer":           {refusal, hangUp},
	} {
		var want answer
		for _, a := range script {
			if answers <- a; a != hangUp {
				want = a
			}
		}
		reply := postTo(t, url, unansweredCall)
		if got := (answer{reply.Status, reply.Header.Get("Content-Encoding"), reply.Body}); got != want {
			t.Errorf("%s: got %d %s, %d bytes", name, got.status, got.encoding, len(got.body))
		}
		if spy.take(t, len(script))[0].Body != unansweredCall {
			t.Errorf("%s: a cure that had failed was remembered", name)
		}
	}
}

func TestProxyCanBeToldNotToRetry(t *testing.T) {
	spy := newSpy(t, refuseUnansweredCall)
	for _, base := range []string{
		startServe(t, "--upstream", "openai="+spy.URL, "--no-retry").URL + "/openai",
		startServe(t, "--upstream", "openai="+spy.URL, "--mode", "report").URL + "/openai",
		startCaddyfile(t, siteWith("llm_proxy %s {\nretry off\n}", spy.URL)).URL,
	} {
		if reply := postTo(t, base+"/v1/chat/completions", unansweredCall); reply.Status != http.StatusBadRequest || reply.Body != unansweredCallError {
			t.Errorf("got %v", reply)
		}
		spy.take(t, 1)
	}
}
