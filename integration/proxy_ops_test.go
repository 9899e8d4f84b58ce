package integration

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestProxyReportsOrRejectsInsteadOfRepairing(t *testing.T) {
	spy := newSpy(t, nil)
	p := startCaddyfile(t, siteWith(`
		llm_proxy /report/* %s {
			provider anthropic
			mode report
		}
		llm_proxy /reject/* %[1]s {
			provider anthropic
			mode reject
		}`, spy.URL))
	original := paddedTo(100_000, foreignIDs)
	reply := postTo(t, p.URL+"/report/v1/messages", original)
	if !regexp.MustCompile(`^tool-id=\d, mode=report$`).MatchString(reply.report()) || spy.take(t, 1)[0].Body != original {
		t.Errorf("report mode: the header is %q", reply.report())
	}

	reply = postTo(t, p.URL+"/reject/v1/messages", original)
	wantOwnError(t, reply, http.StatusBadRequest, "tool-id at messages.1.content.0")
	if !strings.Contains(reply.Body, `"findings":[{"rule":"tool-id"`) || !strings.HasSuffix(reply.report(), "mode=reject") {
		t.Errorf("reject mode: got %v", reply)
	}
	spy.take(t, 0)
	if reply := postTo(t, p.URL+"/reject/v1/messages", cleanChat); reply.Status != http.StatusOK || reply.report() != "" {
		t.Errorf("reject mode, a clean request: got %v", reply)
	}
	for _, outcome := range []string{"reported", "rejected", "clean"} {
		if got := metricOf(t, p, "llm_hygiene_requests_total", `outcome="`+outcome+`"`); got != 1 {
			t.Errorf("%v requests were %s, want 1", got, outcome)
		}
	}
}

func TestServeSetsRulesForAllProvidersOrOne(t *testing.T) {
	spy := newSpy(t, nil)
	p := startServe(t, "--upstream", "openai="+spy.URL, "--upstream", "xai="+spy.URL, "--upstream", "anthropic="+spy.URL,
		"--rule", "tool-id=off", "--rule", "openai:missing-tool-result=always")
	for _, c := range []struct{ path, body, want string }{
		{"/anthropic/v1/messages", foreignIDs, ""},
		{"/openai/v1/chat/completions", unansweredCall, "missing-tool-result=1"},
		{"/xai/v1/chat/completions", unansweredCall, ""},
	} {
		if got := postTo(t, p.URL+c.path, c.body).report(); got != c.want {
			t.Errorf("%s: the header is %q, want %q", c.path, got, c.want)
		}
	}
}

func TestProxyAppliesTheOperatorsImageLimitAndKeepsItsCache(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 400, 200))); err != nil {
		t.Fatal(err)
	}
	body := strings.Replace(cleanChat, `"hello"`,
		`[{"type":"image_url","image_url":{"url":"data:image/png;base64,`+base64.StdEncoding.EncodeToString(picture.Bytes())+`"}}]`, 1)
	spy := newSpy(t, nil)
	p := startCaddyfile(t, siteWith("llm_proxy %s {\nmax_image_side 100\n}", spy.URL))
	postTo(t, p.URL+"/v1/chat/completions", body)
	if err := p.reload(); err != nil {
		t.Fatal(err)
	}
	postTo(t, p.URL+"/v1/chat/completions", body)
	_, encoded, _ := strings.Cut(spy.take(t, 2)[1].Body, "base64,")
	encoded, _, _ = strings.Cut(encoded, `"`)
	if config, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))); err != nil || config.Width != 100 {
		t.Errorf("the image arrived %d wide, %v", config.Width, err)
	}
	if hits, misses := metricOf(t, p, "llm_hygiene_image_cache_hits_total"), metricOf(t, p, "llm_hygiene_image_cache_misses_total"); hits != 1 || misses != 1 {
		t.Errorf("%v hits and %v misses, want one of each", hits, misses)
	}
}

func TestProxyTellsOperatorsWhoSentWhat(t *testing.T) {
	spy := newSpy(t, nil)
	p := startCaddyfile(t, siteWith(`log
		route {
			log_append o {http.llm_hygiene.outcome}
			log_append m {http.llm_hygiene.model}
			log_append d {http.llm_hygiene.dialect}
			log_append p {http.llm_hygiene.provider}
		}
		llm_hygiene
		reverse_proxy %s`, spy.URL))
	postTo(t, p.URL+"/anthropic/v1/messages", foreignIDs, "User-Agent", "agent/7")
	postTo(t, p.URL+"/v1/chat/completions", cleanChat)
	waitForLog(t, p, `"p":"anthropic","d":"anthropic","m":"claude-sonnet-4-5","o":"repaired"`)
	waitForLog(t, p, `"p":"other","d":"chat","m":"gpt-5","o":"clean"`)

	lines := regexp.MustCompile(`.*"logger":"http.handlers.llm_hygiene".*`).FindAllString(p.Logs(), -1)
	var line struct {
		Outcome   string
		ClientIP  string `json:"client_ip"`
		UserAgent string `json:"user_agent"`
		Rules     map[string]float64
	}
	if len(lines) != 1 || json.Unmarshal([]byte(lines[0]), &line) != nil ||
		line.Outcome != "repaired" || line.ClientIP != "127.0.0.1" || line.UserAgent != "agent/7" || line.Rules["tool-id"] == 0 {
		t.Errorf("the log lines are %q", lines)
	}
	if err := p.reload(); err != nil {
		t.Fatal(err)
	}
	if got := metricOf(t, p, "llm_hygiene_findings_total", `provider="anthropic"`, `rule="tool-id"`); got != line.Rules["tool-id"] {
		t.Errorf("after a reload the metric has %v findings, and the log %v", got, line.Rules)
	}
}

func TestServeCapturesRequests(t *testing.T) {
	spy := newSpy(t, refuseUnansweredCall)
	for requests, want := range map[string]string{"all": "clean repaired refused", "changed": "repaired refused"} {
		file := filepath.Join(t.TempDir(), "capture.jsonl")
		p := startServe(t, "--upstream", "openai="+spy.URL, "--upstream", "anthropic="+spy.URL, "--no-retry", "--capture", file, "--capture-requests", requests)
		postTo(t, p.URL+"/openai/v1/chat/completions", cleanChat)
		postTo(t, p.URL+"/anthropic/messages?key=SECRET", compressedAs("zstd", foreignIDs), append(secretHeaders, "Content-Encoding", "zstd")...)
		postTo(t, p.URL+"/openai/v1/chat/completions", unansweredCall)

		var text []byte
		eventually(t, "the last record", func() bool {
			text, _ = os.ReadFile(file)
			return strings.Contains(string(text), "must be followed") && strings.HasSuffix(string(text), "\n")
		})
		var outcomes []string
		for line := range strings.Lines(string(text)) {
			var record struct{ URL, Provider, Body, Outcome string }
			if err := json.Unmarshal([]byte(line), &record); err != nil {
				t.Fatal(err)
			}
			outcomes = append(outcomes, record.Outcome)
			if record.Outcome == "repaired" && (record.Body != foreignIDs || record.Provider != "anthropic" || !strings.HasPrefix(record.URL, spy.URL+"/v1/messages")) {
				t.Errorf("the record is %s", line)
			}
		}
		if got := strings.Join(outcomes, " "); got != want || strings.Contains(string(text), "SECRET") {
			t.Errorf("capturing %s gave:\n%s", requests, text)
		}
	}
}

func TestEveryDocumentedCaddyfileLoads(t *testing.T) {
	examples := map[string]string{}
	block := regexp.MustCompile("(?s)```caddyfile\r?\n(.*?)```")
	for _, pattern := range []string{"caddyfile.example", "examples/*[Cc]addyfile*", "examples/*/*[Cc]addyfile*", "README.md", "docs/*.md"} {
		paths, _ := filepath.Glob(filepath.Join("..", pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if filepath.Ext(path) != ".md" {
				examples[string(text)] = path
				continue
			}
			for _, match := range block.FindAllStringSubmatch(string(text), -1) {
				examples[match[1]] = path
			}
		}
	}
	if len(examples) < 2 {
		t.Fatalf("found only %v", examples)
	}
	for text, source := range examples {
		cmd := command(t, "validate", "--adapter", "caddyfile", "--config", "-")
		cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(text)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s\n%s", source, err, text, out)
		}
	}
}

func TestExampleCaddyfileRepairsARequest(t *testing.T) {
	text, err := os.ReadFile("../caddyfile.example")
	if err != nil {
		t.Fatal(err)
	}
	spy := newSpy(t, nil)
	example := regexp.MustCompile(`(?m)^#.*\n`).ReplaceAllString(string(text), "")
	p := startCaddyfile(t, strings.Replace(example, "llm_proxy {", "llm_proxy {\nupstream vertex "+spy.URL, 1))
	reply := postTo(t, p.URL+"/vertex/v1/projects/p/locations/l/publishers/anthropic/models/claude-sonnet-4-5:rawPredict", foreignIDs)
	if !strings.HasPrefix(reply.report(), "tool-id=") || getFrom(t, p.URL+"/healthz").Body != "ok" {
		t.Errorf("got %v", reply)
	}
	wantOwnError(t, getFrom(t, p.URL+"/nowhere"), http.StatusNotFound, "no route")
}
