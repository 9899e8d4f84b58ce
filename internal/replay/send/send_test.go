package send

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// network stands in for all hosts, and answers each request with a redirect
// or an error that echoes its headers.
type network struct {
	status int
	seen   []string
}

func (n *network) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	seen := r.URL.String()
	for _, name := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key", "Cookie", "Anthropic-Version"} {
		if value := r.Header.Get(name); value != "" {
			seen += " " + name + "=" + value
		}
	}
	n.seen = append(n.seen, strings.TrimSpace(seen+" "+string(body)))
	header := http.Header{"Location": {"https://elsewhere.example/"}}
	return &http.Response{StatusCode: n.status, Header: header, Body: io.NopCloser(strings.NewReader(seen))}, nil
}

func sender(t *testing.T, n *network, options Options) *Sender {
	t.Helper()
	options.Transport = n
	options.Getenv = func(name string) string {
		if name == "GROQ_API_KEY" || name == "OTHER_API_KEY" {
			return ""
		}
		return "$" + name
	}
	s, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func request(provider, address, body string) Request {
	u, _ := url.Parse(address)
	target, _ := providers.ForURL(u)
	if provider != "" {
		target.Provider, _ = providers.ByName(provider)
	}
	recorded := http.Header{"Authorization": {"Bearer recorded"}, "Cookie": {"a=recorded"}}
	return Request{Request: repair.Request{Target: target}, First: repair.Result{Body: []byte(body)}, Recorded: capture.NewRedactor(address, recorded)}
}

func TestWhereKeysGo(t *testing.T) {
	const chat, local = "/v1/chat/completions", "http://127.0.0.1:1"
	for _, c := range []struct{ provider, url, upstream, want, failure string }{
		{url: "http://me:pw@api.openai.com" + chat, want: "https://api.openai.com" + chat + " Authorization=Bearer $OPENAI_API_KEY"},
		{provider: "anthropic", url: "/v1/messages", want: "https://api.anthropic.com/v1/messages X-Api-Key=$ANTHROPIC_API_KEY Anthropic-Version=2023-06-01"},
		{
			url:  "https://generativelanguage.googleapis.com/v1/models/m:generateContent?key=old&alt=sse",
			want: "https://generativelanguage.googleapis.com/v1/models/m:generateContent?alt=sse X-Goog-Api-Key=$GEMINI_API_KEY",
		},
		{url: "https://api.openai.com//stranger.example" + chat, want: "https://api.openai.com//stranger.example" + chat + " Authorization=Bearer $OPENAI_API_KEY"},
		{url: "https://a.openai.azure.com/openai" + chat, upstream: "azure=" + local, want: local + "/openai" + chat + " Api-Key=$AZURE_OPENAI_API_KEY"},
		{url: "https://stranger.example" + chat, upstream: local + "/v1", want: local + chat},
		{url: "https://api.mistral.ai" + chat, upstream: local + "/gateway/", want: local + "/gateway" + chat + " Authorization=Bearer $MISTRAL_API_KEY"},
		{url: "https://api.mistral.ai" + chat, upstream: local + "/gateway/v1", want: local + "/gateway" + chat + " Authorization=Bearer $MISTRAL_API_KEY"},

		{provider: "openai", url: "https://stranger.example" + chat, failure: "--upstream openai=URL"},
		{url: "https://api.openai.com@stranger.example" + chat, failure: "--upstream other=URL"},
		{url: "https://api.openai.com:8443" + chat, failure: "--upstream openai=URL"},
		{url: "https://eu.api.openai.com" + chat, failure: "--upstream openai=URL"},
		{url: "https://stranger.openai.azure.com" + chat, upstream: "openai=" + local, failure: "--upstream azure=URL"},
		{url: "https://bedrock-runtime-x.s3.amazonaws.com/model/m/converse", failure: "--upstream bedrock=URL"},
		{url: "https://api.openai.com/%2e%2e" + chat, upstream: local + "/mine", failure: `".."`},
		{url: "https://api.groq.com/openai" + chat, failure: "set GROQ_API_KEY"},
	} {
		n := &network{status: http.StatusTemporaryRedirect}
		reply := sender(t, n, Options{Upstreams: strings.Fields(c.upstream)}).Send(t.Context(), request(c.provider, c.url, ""))
		if got := strings.Join(n.seen, "\n"); got != c.want || !strings.Contains(reply.Failure, c.failure) || reply.Sends != len(n.seen) {
			t.Errorf("%s:\nsent %q\nwant %q\n%+v", c.url, got, c.want, reply)
		}
	}
}

func TestNoCredentialIsSentOnOrShown(t *testing.T) {
	n := &network{status: http.StatusUnauthorized}
	reply := sender(t, n, Options{}).Send(t.Context(), request("openai", "/v1/responses", `{"tools":[{"authorization":"live"}]}`))
	if !strings.HasSuffix(n.seen[0], `{"tools":[{"authorization":"REDACTED"}]}`) || !strings.HasSuffix(reply.Error, "Bearer REDACTED") {
		t.Errorf("sent %q, and got %+v", n.seen, reply)
	}
}

func TestRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := sender(t, &network{status: http.StatusOK}, Options{Rate: 2}), time.Now()
		for range 5 {
			s.Send(t.Context(), request("openai", "/v1/responses", ""))
		}
		if took := time.Since(start); took != 2*time.Second {
			t.Errorf("five sends at two a second took %v on a fake clock", took)
		}
	})
}

func TestBadUpstreams(t *testing.T) {
	for _, upstreams := range []string{"localhost:8080", "opnai=http://h", "ftp://h", "http://me:secret@h", "http://h?key=secret", "http://a http://b"} {
		if _, err := New(Options{Upstreams: strings.Fields(upstreams)}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", upstreams, err)
		}
	}
}
