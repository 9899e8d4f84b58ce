package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	cleanChat = `{"model":"gpt-5", "messages":[{"role":"user","content":"hello"}]}`
	// foreignIDs needs repair for Claude, whose ids have no '|'.
	foreignIDs = `{"model":"claude-sonnet-4-5","max_tokens":9,"messages":[{"role":"user","content":"private words"},` +
		`{"role":"assistant","content":[{"type":"tool_use","id":"call|1","name":"f","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"call|1","content":"done"}]}]}`
	// unansweredCall goes to OpenAI as it is, and is repaired only once refused.
	unansweredCall = `{"model":"gpt-5","messages":[{"role":"user","content":"private words"},` +
		`{"role":"assistant","tool_calls":[{"id":"call_1","type":"function","function":{"name":"f","arguments":"{}"}}]},` +
		`{"role":"user","content":"go on"}]}`
	unansweredCallError = `{"error":{"message":"An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. ` +
		`The following tool_call_ids did not have response messages: call_1","type":"invalid_request_error","param":"messages.[2].role","code":null}}`
)

// paddedTo lengthens the first user message of a transcript to give a body of size bytes.
func paddedTo(size int, transcript string) string {
	return strings.Replace(transcript, `"content":"`, `"content":"`+strings.Repeat("x", size-len(transcript)), 1)
}

type arrival struct {
	URI, Host, Body string
	Header          http.Header
}

// spyUpstream records what reaches it.
type spyUpstream struct {
	*httptest.Server
	mu       sync.Mutex
	arrivals []arrival
}

// newSpy answers with reply, or else with an empty object.
func newSpy(t *testing.T, reply func(w http.ResponseWriter, r *http.Request, body string)) *spyUpstream {
	spy := new(spyUpstream)
	spy.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		spy.mu.Lock()
		spy.arrivals = append(spy.arrivals, arrival{r.RequestURI, r.Host, string(body), r.Header})
		spy.mu.Unlock()
		if reply == nil {
			fmt.Fprint(w, "{}")
			return
		}
		reply(w, r, string(body))
	}))
	t.Cleanup(spy.Close)
	return spy
}

// take returns the arrivals since the last call, which must number want.
func (s *spyUpstream) take(t *testing.T, want int) []arrival {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	got := s.arrivals
	s.arrivals = nil
	if len(got) != want {
		t.Fatalf("the upstream got %d requests, want %d", len(got), want)
	}
	return got
}

func refuseUnansweredCall(w http.ResponseWriter, _ *http.Request, body string) {
	if strings.Contains(body, `"tool_calls"`) && !strings.Contains(body, `"tool_call_id"`) {
		w.Header().Set("X-Refusal", "yes")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, unansweredCallError)
		return
	}
	fmt.Fprint(w, "{}")
}

type proxyReply struct {
	Status int
	Header http.Header
	Body   string
}

func (r proxyReply) report() string { return r.Header.Get("X-Llm-Hygiene") }

// verbatimClient adds no Accept-Encoding and decodes nothing.
var verbatimClient = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}}

// requestTo builds a request. header holds names and values in turn, kept as spelled.
func requestTo(t *testing.T, method, url string, body io.Reader, header ...string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header[header[i]] = append(request.Header[header[i]], header[i+1])
	}
	return request
}

// replyTo may be called from any goroutine: a failure gives status 0.
func replyTo(t *testing.T, client *http.Client, request *http.Request) proxyReply {
	t.Helper()
	response, err := client.Do(request)
	if err != nil {
		t.Error(err)
		return proxyReply{}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Error(err)
	}
	return proxyReply{response.StatusCode, response.Header, string(body)}
}

func postTo(t *testing.T, url, body string, header ...string) proxyReply {
	t.Helper()
	return replyTo(t, verbatimClient, requestTo(t, http.MethodPost, url, strings.NewReader(body), header...))
}

func getFrom(t *testing.T, url string, header ...string) proxyReply {
	t.Helper()
	return replyTo(t, verbatimClient, requestTo(t, http.MethodGet, url, nil, header...))
}

// wantOwnError checks the shape that every SDK shows.
func wantOwnError(t *testing.T, reply proxyReply, status int, words string) {
	t.Helper()
	var body struct {
		Type, Object, Message string
		Error                 struct {
			Type, Message, Status string
			Code                  int
		}
	}
	err := json.Unmarshal([]byte(reply.Body), &body)
	if err != nil || reply.Status != status || body.Error.Code != status || body.Type != "error" || body.Object != "error" ||
		body.Error.Status == "" || body.Message != body.Error.Message || !strings.Contains(body.Message, words) ||
		reply.Header.Get("Content-Type") != "application/json" || reply.Header.Get("X-Amzn-Errortype") == "" {
		t.Errorf("want our %d about %q, got %d %s", status, words, reply.Status, reply.Body)
	}
}

// metricOf sums the samples of a metric that have all the labels.
func metricOf(t *testing.T, p *process, name string, labels ...string) (sum float64) {
	t.Helper()
samples:
	for line := range strings.Lines(getFrom(t, p.URL+"/metrics").Body) {
		if !strings.HasPrefix(line, name+" ") && !strings.HasPrefix(line, name+"{") {
			continue
		}
		for _, label := range labels {
			if !strings.Contains(line, label) {
				continue samples
			}
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		if err != nil {
			t.Fatal(err)
		}
		sum += value
	}
	return sum
}

func waitForLog(t *testing.T, p *process, text string) {
	t.Helper()
	eventually(t, "the log to say "+text, func() bool { return strings.Contains(p.Logs(), text) })
}

// siteWith wraps directives in the site that startCaddyfile expects.
func siteWith(format string, args ...any) string {
	return "http://:{$PORT} {\nmetrics /metrics\n" + fmt.Sprintf(format, args...) + "\n}\n"
}

// proxySetUps are the ways to put the proxy before an upstream, at the prefix /NAME.
var proxySetUps = map[string]func(t *testing.T, name, upstream string) *process{
	"serve": func(t *testing.T, name, upstream string) *process {
		return startServe(t, "--upstream", name+"="+upstream)
	},
	"llm_proxy": func(t *testing.T, name, upstream string) *process {
		return startCaddyfile(t, siteWith("handle_path /%s/* {\nllm_proxy %s {\nprovider %[1]s\n}\n}", name, upstream))
	},
	"llm_hygiene": func(t *testing.T, name, upstream string) *process {
		return startCaddyfile(t, siteWith("llm_hygiene\nhandle_path /%s/* {\nreverse_proxy %s\n}", name, upstream))
	},
}

func inEverySetUp(t *testing.T, test func(t *testing.T, start func(name, upstream string) *process)) {
	for name, setUp := range proxySetUps {
		t.Run(name, func(t *testing.T) {
			test(t, func(name, upstream string) *process { return setUp(t, name, upstream) })
		})
	}
}

func compressedAs(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}
