package integration

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// stage is the real binary in front of a mock for each provider of some URLs.
type stage struct {
	proxy *process
	// mocks and routes go by the provider's origin.
	mocks  map[string]*pt.Mock
	routes map[string]string
	// judge, if set, replaces the mocks' own checks. Requests are sent one at a time.
	judge atomic.Pointer[func(url string, body []byte) *pt.Refusal]
}

func newStage(t *testing.T, urls []string, args ...string) *stage {
	s := &stage{mocks: map[string]*pt.Mock{}, routes: map[string]string{}}
	byRoute := map[string]*pt.Mock{}
	for _, url := range urls {
		origin, _ := pt.SplitURL(url)
		r, _ := pt.Read(url, nil)
		route := strings.NewReplacer(".", "", "other", "house").Replace(r.Provider)
		if byRoute[route] == nil {
			byRoute[route] = (&pt.Mock{Origin: origin, Judge: s.decide}).Start(t)
			args = append(args, "--upstream", route+"="+byRoute[route].URL)
		}
		s.mocks[origin], s.routes[origin] = byRoute[route], route
	}
	s.proxy = startServe(t, args...)
	return s
}

func (s *stage) decide(url string, body []byte) *pt.Refusal {
	if judge := s.judge.Load(); judge != nil {
		return (*judge)(url, body)
	}
	return pt.Check(url, body)
}

func (s *stage) judgeWith(judge func(url string, body []byte) *pt.Refusal) { s.judge.Store(&judge) }

// outcome is what the client saw of one request, and what the provider saw.
type outcome struct {
	status int
	report string // the X-Llm-Hygiene header
	body   []byte
	sends  []pt.Received
}

func (o outcome) lastSent() []byte { return o.sends[len(o.sends)-1].Body }

// direct sends a request to the mock that plays the provider at url.
func (s *stage) direct(t *testing.T, url string, body []byte) outcome {
	origin, uri := pt.SplitURL(url)
	return s.send(t, s.mocks[origin], s.mocks[origin].URL+uri, "", body)
}

// proxied sends it through the binary, with a credential if key is not empty.
func (s *stage) proxied(t *testing.T, url, key string, body []byte) outcome {
	origin, uri := pt.SplitURL(url)
	return s.send(t, s.mocks[origin], s.proxy.URL+"/"+s.routes[origin]+uri, key, body)
}

func (s *stage) send(t *testing.T, mock *pt.Mock, url, key string, body []byte) outcome {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	o := outcome{status: resp.StatusCode, report: resp.Header.Get("X-Llm-Hygiene")}
	if o.body, err = io.ReadAll(resp.Body); err != nil {
		t.Fatal(err)
	}
	if o.sends = mock.Take(); len(o.sends) == 0 {
		t.Fatalf("nothing reached the provider: %d %s", o.status, o.body)
	}
	return o
}

func siteURLs() (urls []string) {
	for _, site := range pt.Sites {
		urls = append(urls, site.URL)
	}
	return urls
}

// refusedSample finds a conversation with this damage that the site refuses.
func refusedSample(t *testing.T, site pt.Site, damage string) []byte {
	samples := rapid.Custom(func(t *rapid.T) []byte {
		c := pt.Generate(t, site)
		pt.DamageNamed(damage).Apply(c)
		return c.Bytes()
	})
	for seed := range 200 {
		if body := samples.Example(seed); pt.Check(site.URL, body) != nil {
			return body
		}
	}
	t.Fatalf("%s refuses no conversation with %q", site.Name, damage)
	return nil
}

// curedAtOnce checks that the provider refuses a body, and takes the proxy's first send of it.
func (s *stage) curedAtOnce(t *testing.T, url string, body []byte) outcome {
	t.Helper()
	if o := s.direct(t, url, body); o.status == http.StatusOK {
		t.Fatalf("the provider accepts the request as it is: %.2000s", body)
	}
	o := s.proxied(t, url, "", body)
	if o.status != http.StatusOK || len(o.sends) != 1 || o.report == "" {
		t.Fatalf("status %d after %d sends, header %q: %s\n%.2000s", o.status, len(o.sends), o.report, o.body, body)
	}
	if rows := pt.MustRead(url, o.lastSent()).Violations(); rows != nil {
		t.Errorf("the repaired request breaks %q: %.2000s", rows, o.lastSent())
	}
	return o
}

func TestMatrix(t *testing.T) {
	const (
		halfSaved, interrupted, orphaned = "a half-saved call", "interrupted before a result", "a call lost"
		interjected, foreignIDs          = "a user message between call and result", "another provider's ids"
		tall, mislabelled, jpg           = "a very tall image", "a mislabelled image", "an image labelled jpg"
	)
	paired := func(more ...string) []string {
		return append([]string{interrupted, orphaned, interjected, "a result sent twice"}, more...)
	}
	claude := paired(halfSaved, foreignIDs, tall, mislabelled, "many wide images", "bytes that are no image")
	google := paired("cut at the head", "the assistant speaks twice", jpg, "an empty image")
	rows := map[string][]string{
		"openai-chat": {halfSaved}, "azure-chat": {halfSaved},
		"openai-responses": {halfSaved}, "codex": {halfSaved}, "azure-responses": {halfSaved},
		"anthropic-4.5": claude, "anthropic-5.1": claude, "vertex-claude": claude, "bedrock-claude": claude,
		"minimax": paired(), "minimax-chat": paired(),
		"converse-claude": paired(halfSaved, foreignIDs, tall, mislabelled), "converse-nova": paired(foreignIDs, tall),
		"gemini-2.5": google, "gemini-chat": google, "vertex-gemini-2.5": google, "gemini-cli": google, "antigravity-gemini": google,
		"vertex-gemini-3.8":  paired("the user speaks after a result"),
		"antigravity-claude": paired("a signature under another key", "a signature lost", tall),
		"mistral":            {foreignIDs, tall}, "azure-mistral": {foreignIDs}, "openrouter-mistral": {foreignIDs}, "llamacpp-ministral": {foreignIDs},
	}
	s := newStage(t, siteURLs())
	for _, site := range pt.Sites {
		t.Run(site.Name+"/sound", func(t *testing.T) {
			body := rapid.Custom(func(t *rapid.T) []byte { return pt.Generate(t, site).Bytes() }).Example(1)
			want, got := s.direct(t, site.URL, body), s.proxied(t, site.URL, "", body)
			if got.status != http.StatusOK || !bytes.Equal(got.lastSent(), body) || !bytes.Equal(got.body, want.body) {
				t.Errorf("status %d, header %q\nsent %s\ngave %s\nreply %s", got.status, got.report, body, got.lastSent(), got.body)
			}
		})
		for _, damage := range rows[site.Name] {
			t.Run(site.Name+"/"+damage, func(t *testing.T) { s.curedAtOnce(t, site.URL, refusedSample(t, site, damage)) })
		}
	}

	t.Run("openrouter-gemini/a signature that is not base64", func(t *testing.T) {
		site := pt.SiteNamed("openrouter-gemini")
		s.curedAtOnce(t, site.URL, pt.JSON(`{"model":?,"messages":[{"role":"user","content":"Go."},
			{"role":"assistant","content":"Done.","reasoning_details":[{"type":"reasoning.encrypted","format":"google-gemini-v1","data":?}]},
			{"role":"user","content":"Again."}]}`, site.Model, "{"+pt.Foreign+"}").Bytes())
	})
	t.Run("openai-responses/orphaned reasoning", func(t *testing.T) {
		s.curedAtOnce(t, pt.SiteNamed("openai-responses").URL, []byte(`{"model":"gpt-5","input":[{"role":"user","content":"Go."},
			{"type":"reasoning","id":"rs_1","summary":[]},{"role":"user","content":"Again."}]}`))
	})
	for name, picture := range map[string]string{"bedrock-claude": pt.NoisePNG(1100), "openai-responses": pt.PNG(5600, 5600, 0)} {
		t.Run(name+"/a large image", func(t *testing.T) {
			site := pt.SiteNamed(name)
			o := s.curedAtOnce(t, site.URL, rapid.Custom(func(t *rapid.T) []byte {
				c := pt.Generate(t, site)
				c.Messages().Items = []*pt.Value{c.Message(pt.User, c.ImageBlock("image/png", picture))}
				return c.Bytes()
			}).Example(1))
			if outline := pt.MustRead(site.URL, o.lastSent()).Outline(); outline != "U:i" {
				t.Errorf("the provider got %s, not the image", outline)
			}
		})
	}
}
