package llmhygiene

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/tidwall/gjson"

	"github.com/llm-hygiene/llm-hygiene/repair"
)

// adapt returns the handlers of a site's first route.
func adapt(directive string) (gjson.Result, error) {
	config, _, err := caddyconfig.GetAdapter("caddyfile").Adapt([]byte(":8787 {\n"+directive+"\n}"), nil)
	return gjson.GetBytes(config, "apps.http.servers.srv0.routes.0.handle"), err
}

func TestBothDirectivesReadEverySetting(t *testing.T) {
	const settings = ` {
		provider mistral
		mode report
		retry off
		rule tool-id off
		rule missing-tool-result always openai azure
		max_body_size 1MB
		max_depth 50
		max_in_flight 2GiB
		in_flight_wait 5s
		max_image_side 1000
		max_image_size 1KiB
		capture c.jsonl {
			requests changed
			roll_size 3MB
			roll_keep 4
		}
		image_cache_size 9
	}`
	want := Handler{
		Provider: "mistral", Mode: "report", Retry: new(false),
		Rules: []repair.Override{
			{Rule: "tool-id", When: repair.Off},
			{Rule: "missing-tool-result", When: repair.Always, Provider: "openai"},
			{Rule: "missing-tool-result", When: repair.Always, Provider: "azure"},
		},
		MaxBodySize: 1e6, MaxDepth: 50, MaxInFlight: 2 << 30, InFlightWait: caddy.Duration(5 * time.Second),
		MaxImageSide: 1000, MaxImageSize: 1024, ImageCacheSize: 9,
		Capture: &Capture{File: "c.jsonl", Requests: "changed", RollSize: 3e6, RollKeep: 4},
	}
	for directive, upstream := range map[string]string{"llm_hygiene": "", "llm_proxy /v1/* http://a.invalid": "http://a.invalid"} {
		handlers, err := adapt(directive + settings)
		if err != nil {
			t.Fatal(err)
		}
		var got Handler
		want.Upstream = upstream
		if err := json.Unmarshal([]byte(handlers.Get("0").Raw), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %s", directive, err, handlers.Raw)
		}
	}
}

func TestLLMProxyExpandsToTheHandlerAndAReverseProxy(t *testing.T) {
	handlers, err := adapt("llm_proxy {\nheader_up X-A b\nupstream openai http://a.invalid\nupstream b b.invalid/v1\nupstream c localhost:8000\ntransport http {\ndial_timeout 9s\n}\nlb_retries 2\n}")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"0.routes.openai":             "http://a.invalid",
		"0.routes.anthropic":          "https://api.anthropic.com",
		"0.routes.b":                  "https://b.invalid/v1",
		"0.routes.c":                  "http://localhost:8000",
		"1.handler":                   "reverse_proxy",
		"1.headers.request.set.X-A.0": "b",
		"1.transport.protocol":        "llm_hygiene",
		"1.transport.dial_timeout":    "9000000000",
		"1.load_balancing.retries":    "2",
	} {
		if got := handlers.Get(path).String(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestMistakesInACaddyfileAreNamed(t *testing.T) {
	for directive, want := range map[string]string{
		"llm_hygiene antropic":                        "anthropic",
		"llm_hygiene openai azure":                    "wrong argument count",
		"llm_hygiene {\nrule missing-result off\n}":   "missing-tool-result",
		"llm_hygiene {\nrule tool-id on-rejection\n}": "on_rejection",
		"llm_hygiene {\nmode dry\n}":                  "repair, report, reject",
		"llm_hygiene {\nmax_depth 0\n}":               "positive",
		"llm_hygiene {\nupstream a http://b\n}":       "unrecognized subdirective upstream",
		"llm_proxy {\nretri off\n}":                   "unrecognized subdirective retri",
		"llm_proxy {\ncapture f {\nkeep 1\n}\n}":      "unrecognized subdirective keep",
		"llm_proxy http://a http://b":                 "one upstream",
		"llm_proxy {\nto http://a\n}":                 "your own reverse_proxy",
	} {
		if _, err := adapt(directive); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", directive, err, want)
		}
	}
}
