package integration

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestProxyRepairsOnlyWhatNeedsIt(t *testing.T) {
	inEverySetUp(t, func(t *testing.T, start func(name, upstream string) *process) {
		spy := newSpy(t, nil)
		url := start("anthropic", spy.URL).URL + "/anthropic/v1/messages"
		for _, size := range []int{1000, 32 << 10, 1 << 20} {
			broken := paddedTo(size, foreignIDs)
			reply := postTo(t, url, broken)
			repaired := spy.take(t, 1)[0].Body
			if !strings.HasPrefix(reply.report(), "tool-id=") || strings.Contains(repaired, "call|1") {
				t.Errorf("%d bytes: not repaired; the header is %q", size, reply.report())
			}
			if reply := postTo(t, url, repaired); reply.Header["X-Llm-Hygiene"] != nil || spy.take(t, 1)[0].Body != repaired {
				t.Errorf("%d bytes: a clean request was touched; the header is %q", size, reply.report())
			}
		}
		for _, invalid := range []string{foreignIDs[:90], ""} {
			if reply := postTo(t, url, invalid); reply.report() != "skipped=invalid-json" || spy.take(t, 1)[0].Body != invalid {
				t.Errorf("invalid JSON: the header is %q", reply.report())
			}
		}
	})
}

func TestProxyKeepsPathsAndMendsVersions(t *testing.T) {
	spy := newSpy(t, nil)
	p := startServe(t, "--upstream", "anthropic="+spy.URL, "--upstream", "bedrock="+spy.URL, "--upstream", "local="+spy.URL+"/v1/")
	for sent, want := range map[string]string{
		"/anthropic/messages?beta=true":                      "/v1/messages?beta=true",
		"/anthropic/v1/v1/messages":                          "/v1/messages",
		"/bedrock/model/arn%3Aaws:x%2Fy/converse?a=%2f+b;&a": "/model/arn%3Aaws:x%2Fy/converse?a=%2f+b;&a",
		"/local/chat/completions":                            "/v1/chat/completions",
		"/local/v1/chat/completions":                         "/v1/chat/completions",
	} {
		postTo(t, p.URL+sent, cleanChat)
		if got := spy.take(t, 1)[0].URI; got != want {
			t.Errorf("%s arrived as %s, want %s", sent, got, want)
		}
	}
	wantOwnError(t, postTo(t, p.URL+"/local/%2e%2e/admin", "{}"), http.StatusBadRequest, "..")
}

func TestProxySendsHeadersAsTheyCame(t *testing.T) {
	for _, setUp := range []string{"serve", "llm_proxy"} {
		spy := newSpy(t, nil)
		url := proxySetUps[setUp](t, "openai", spy.URL).URL + "/openai/v1/chat/completions"
		header := []string{
			"session_id", "a", "session-id", "b", "x.trace", "c", "x_twice", "1", "x_twice", "2",
			"X-Api-Key", "k", "Authorization", "Bearer k", "User-Agent", "sdk/1",
		}
		for _, header := range [][]string{header, append(header, "X-Forwarded-For", "192.0.2.1", "Via", "1.1 front")} {
			postTo(t, spy.URL, cleanChat, header...)
			reply := postTo(t, url, cleanChat, header...)
			got := spy.take(t, 2)
			if !reflect.DeepEqual(got[0].Header, got[1].Header) || got[0].Host != got[1].Host || reply.Header["Via"] != nil {
				t.Errorf("%s:\ndirect  %v\nproxied %v\nreply   %v", setUp, got[0], got[1], reply.Header)
			}
		}
	}
}

func TestProxyGivesAnOperatorsUpstreamOnlySessionHeaders(t *testing.T) {
	spy := newSpy(t, nil)
	p := proxySetUps["llm_hygiene"](t, "openai", spy.URL)
	postTo(t, p.URL+"/openai/v1/responses", "{}", "session_id", "a", "Remote_User", "root")
	if got := spy.take(t, 1)[0].Header; got.Get("session_id") != "a" || got.Get("Remote_User") != "" {
		t.Errorf("the upstream got %v", got)
	}
}

func TestProxyNeverLetsTheClientChooseTheHost(t *testing.T) {
	spy, elsewhere := newSpy(t, nil), newSpy(t, nil)
	p := startServe(t, "--upstream", "openai="+spy.URL)
	other := elsewhere.Listener.Addr().String()
	for _, path := range []string{"/openai//" + other + "/v1/models", "/openai/@" + other, "/openai/v1/models"} {
		request := requestTo(t, http.MethodGet, p.URL+path, nil, "X-Forwarded-Host", other)
		request.Host = other
		replyTo(t, verbatimClient, request)
		if got := spy.take(t, 1)[0].Host; got == other {
			t.Errorf("%s: the client's Host went upstream", path)
		}
	}
	elsewhere.take(t, 0)
}

func TestProxyRepairsCompressedBodies(t *testing.T) {
	spy := newSpy(t, nil)
	url := startServe(t, "--upstream", "anthropic="+spy.URL).URL + "/anthropic/v1/messages"
	broken := paddedTo(300_000, foreignIDs)
	postTo(t, url, broken)
	want := spy.take(t, 1)[0].Body
	for _, encoding := range []string{"gzip", "zstd", "br", "deflate"} {
		postTo(t, url, compressedAs(encoding, broken), "Content-Encoding", encoding)
		if got := spy.take(t, 1)[0]; got.Body != want || got.Header["Content-Encoding"] != nil {
			t.Errorf("%s: not repaired, or still labelled: %v", encoding, got.Header)
		}
		clean := compressedAs(encoding, want)
		for body, report := range map[string]string{clean: "", clean[:len(clean)/2]: "skipped=corrupt-encoding"} {
			reply := postTo(t, url, body, "Content-Encoding", encoding)
			if got := spy.take(t, 1)[0]; got.Body != body || got.Header.Get("Content-Encoding") != encoding || reply.report() != report {
				t.Errorf("%s: want the same bytes and %q, got %q", encoding, report, reply.report())
			}
		}
	}
	if reply := postTo(t, url, "?", "Content-Encoding", "compress"); reply.report() != "skipped=unknown-encoding" {
		t.Errorf("the header is %q", reply.report())
	}
}

func TestProxyTakesChunksExpectAndH2C(t *testing.T) {
	inEverySetUp(t, func(t *testing.T, start func(name, upstream string) *process) {
		spy := newSpy(t, nil)
		url := start("anthropic", spy.URL).URL + "/anthropic/v1/messages"
		h2c := new(http.Protocols)
		h2c.SetUnencryptedHTTP2(true)
		for _, protocols := range []*http.Protocols{nil, h2c} {
			transport := &http.Transport{Protocols: protocols, ExpectContinueTimeout: time.Hour}
			unknownLength := io.MultiReader(strings.NewReader(paddedTo(200_000, foreignIDs)))
			request := requestTo(t, http.MethodPost, url, unknownLength, "Expect", "100-continue", "session_id", "s")
			reply := replyTo(t, &http.Client{Transport: transport}, request)
			got := spy.take(t, 1)[0]
			if reply.Status != http.StatusOK || strings.Contains(got.Body, "call|1") ||
				got.Header.Get("Content-Length") != strconv.Itoa(len(got.Body)) || got.Header.Get("session_id") != "s" {
				t.Errorf("%v: status %d, upstream headers %v", protocols, reply.Status, got.Header)
			}
			transport.CloseIdleConnections()
		}
	})
}

func TestProxySpeaksHTTP2OverTLSWithTheOperatorsSettings(t *testing.T) {
	upstream := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Seen", r.Proto+" "+r.Header.Get("X-Team"))
		refuseUnansweredCall(w, r, string(body))
	}))
	upstream.EnableHTTP2 = true
	upstream.StartTLS()
	defer upstream.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	p := startCaddyfile(t, siteWith("llm_proxy %s {\nheader_up X-Team blue\nprovider openai\ntransport http {\ntls_trust_pool file %s\n}\nretry on\n}", upstream.URL, authority))
	reply := postTo(t, p.URL+"/v1/chat/completions", paddedTo(1<<20, unansweredCall))
	if reply.Status != http.StatusOK || reply.Header.Get("X-Seen") != "HTTP/2.0 blue" {
		t.Errorf("got %v", reply)
	}
	untrusting := startServe(t, "--upstream", "openai="+upstream.URL)
	wantOwnError(t, postTo(t, untrusting.URL+"/openai/v1/chat/completions", cleanChat), http.StatusBadGateway, "certificate")
}

func TestProxyKeepsGeminiUploadsUnderThePrefix(t *testing.T) {
	inEverySetUp(t, func(t *testing.T, start func(name, upstream string) *process) {
		spy := newSpy(t, func(w http.ResponseWriter, r *http.Request, _ string) {
			w.Header().Set("X-Goog-Upload-Url", "https://upstream.invalid/upload/v1beta/files?upload_id=a%2Fb")
		})
		base := start("gemini", spy.URL).URL + "/gemini"
		next := postTo(t, base+"/upload/v1beta/files", "{}").Header.Get("X-Goog-Upload-Url")
		if next != base+"/upload/v1beta/files?upload_id=a%2Fb" {
			t.Fatalf("the second step goes to %s", next)
		}
		postTo(t, next, "bytes")
		if got := spy.take(t, 2)[1]; got.URI != "/upload/v1beta/files?upload_id=a%2Fb" || got.Body != "bytes" {
			t.Errorf("the second step arrived as %v", got)
		}
	})
}

func TestProxyAnswersItsOwnErrorsAsJSON(t *testing.T) {
	inEverySetUp(t, func(t *testing.T, start func(name, upstream string) *process) {
		url := start("bedrock", closedURL).URL + "/bedrock/model/m/converse"
		wantOwnError(t, postTo(t, url, "{}"), http.StatusBadGateway, "127.0.0.1:1")
		wantOwnError(t, getFrom(t, url), http.StatusBadGateway, "127.0.0.1:1")
		wantOwnError(t, postTo(t, url, "{}", "Authorization", "AWS4-HMAC-SHA256 Credential=x"), http.StatusBadRequest, "AWS_BEARER_TOKEN_BEDROCK")
	})
	unmatched := proxySetUps["llm_hygiene"](t, "openai", closedURL).URL + "/v1/chat/completions"
	wantOwnError(t, postTo(t, unmatched, cleanChat), http.StatusNotFound, "No reverse_proxy")
	p := startServe(t)
	wantOwnError(t, getFrom(t, p.URL+"/"), http.StatusNotFound, "/anthropic")
	wantOwnError(t, postTo(t, p.URL+"/v1/chat/completions", cleanChat), http.StatusNotFound, "/openai")
	wantOwnError(t, postTo(t, p.URL+"/azure/openai/v1/responses", "{}"), http.StatusNotFound, "--upstream azure=")
}

func TestProxyLeavesTheOperatorsHandlersWorking(t *testing.T) {
	spy := newSpy(t, refuseUnansweredCall)
	gate := newSpy(t, nil)
	p := startCaddyfile(t, siteWith(`llm_hygiene
		@stranger not header X-Api-Key good
		handle @stranger {
			error 401
		}
		handle /down/* {
			reverse_proxy %s
		}
		handle {
			forward_auth %s {
				uri /check
			}
			reverse_proxy %s
		}
		handle_errors {
			respond "mine {err.status_code}" {err.status_code}
		}`, closedURL, gate.URL, spy.URL))
	for _, c := range []struct{ path, key, want string }{
		{"/v1/chat/completions", "bad", "mine 401"},
		{"/down/chat/completions", "good", "mine 502"},
		{"/v1/chat/completions", "good", "{}"},
	} {
		if got := postTo(t, p.URL+c.path, unansweredCall, "X-Api-Key", c.key).Body; got != c.want {
			t.Errorf("%s with the %s key: got %q, want %q", c.path, c.key, got, c.want)
		}
	}
	if checked, sent := gate.take(t, 1)[0], spy.take(t, 2)[1]; checked.Body != "" || checked.Header.Get("X-Api-Key") != "good" || sent.Header.Get("X-Api-Key") != "good" {
		t.Errorf("forward_auth got %v, the upstream %v", checked, sent)
	}
}

func TestProxyWorksWithLoadBalancerRetries(t *testing.T) {
	overloaded := newSpy(t, func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusServiceUnavailable) })
	healthy := newSpy(t, nil)
	p := startCaddyfile(t, siteWith(`llm_hygiene anthropic
		reverse_proxy %s %s %s {
			lb_policy round_robin
			lb_retries 2
			lb_retry_match {
				expression {rp.status_code} == 503
			}
		}`, healthy.URL, closedURL, overloaded.URL))
	for _, size := range []int{1000, 1 << 20} {
		reply := postTo(t, p.URL+"/v1/messages", paddedTo(size, foreignIDs))
		first, second := overloaded.take(t, 1)[0].Body, healthy.take(t, 1)[0].Body
		if reply.Status != http.StatusOK || first != second || len(second) < size || strings.Contains(second, "call|1") {
			t.Errorf("status %d; the upstreams got %d and %d bytes of %d", reply.Status, len(first), len(second), size)
		}
	}
}

func TestServeExplainsBadFlags(t *testing.T) {
	taken := strings.TrimPrefix(startServe(t).URL, "http://")
	for flags, want := range map[string]string{
		"--listen " + taken:                 "give --listen a free",
		"--mode reject":                     "needs a Caddyfile",
		"--upstream " + closedURL:           "NAME=URL",
		"--upstream a=127.0.0.1:1":          "must be a URL",
		"--upstream a=http://u:p@127.0.0.1": "cannot have a user",
		"--upstream metrics=" + closedURL:   "the proxy's own",
		"--rule tool-idd=off":               `tool-id`,
		"--rule antropic:tool-id=off":       "anthropic",
		"--max-body-size lots":              "not a size",
		"--capture-requests changed":        "needs --capture",
	} {
		_, stderr, code := runBinary(t, "", strings.Fields(fmt.Sprint("serve --listen 127.0.0.1:0 ", flags))...)
		if code == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %s", flags, code, stderr)
		}
	}
}
