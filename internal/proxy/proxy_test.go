package proxy

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
)

func TestRoutesJoinPaths(t *testing.T) {
	for _, c := range []struct{ name, base, sent, want string }{
		{"openai", "", "", "/"},
		{"openai", "", "/chat/completions", "/v1/chat/completions"},
		{"openai", "/v1", "/chat/completions", "/v1/chat/completions"},
		{"openai", "/v1", "/v1/chat/completions", "/v1/chat/completions"},
		{"openai", "/gateway", "/chat/completions", "/gateway/v1/chat/completions"},
		{"openai", "/gateway/v1", "/v1/chat/completions", "/gateway/v1/chat/completions"},
		{"openai", "/v1/account/openai", "/chat/completions", "/v1/account/openai/chat/completions"},
		{"anthropic", "/v1", "/v1/v1/messages", "/v1/messages"},
		{"openrouter", "/api", "/v1/chat/completions", "/api/v1/chat/completions"},
		{"openrouter", "/api/v1", "/v1/chat/completions", "/api/v1/chat/completions"},
		{"openrouter", "/api/v1", "/api/v1/chat/completions", "/api/v1/chat/completions"},
		{"gemini", "/v1beta", "/v1/models/m:generateContent", "/v1/models/m:generateContent"},
		{"minimax", "/anthropic", "/v1/messages", "/anthropic/v1/messages"},
		{"local", "", "/chat/completions", "/chat/completions"},
		{"local", "/v1", "/v1/v1/messages", "/v1/messages"},
		{"local", "/v1", "/videos/a%2Fb", "/v1/videos/a%2Fb"},
		{"local", "/api/v4/", "/v1/chat/completions", "/api/v4/chat/completions"},
		{"local", "/a%20b", "/v1/models", "/a%20b/v1/models"},
	} {
		router, err := newRouter(nil, "", map[string]string{c.name: "http://upstream.invalid" + c.base})
		if err != nil {
			t.Fatal(err)
		}
		u, _ := url.Parse("/" + c.name + c.sent)
		if _, failure := router.direct(u); failure != nil || u.EscapedPath() != c.want {
			t.Errorf("%v: got %s, %v", c, u.EscapedPath(), failure)
		}
	}
}

func TestARouteTakesItsProviderFromItsNameOrHost(t *testing.T) {
	for _, c := range []struct{ name, upstream, provider, dial string }{
		{"mistral", "http://[::1]:8000", "mistral", "[::1]:8000"},
		{"eu", "https://bedrock-runtime.eu-west-1.amazonaws.com", "bedrock", "bedrock-runtime.eu-west-1.amazonaws.com:443"},
		{"local", "http://localhost", "other", "localhost:80"},
	} {
		if got, err := newNamedRoute(c.name, c.upstream); err != nil || got.provider.Name != c.provider || got.dial != c.dial {
			t.Errorf("%v: got %+v, %v", c, got, err)
		}
	}
}

func TestDetectionPrefersHostsToPrefixes(t *testing.T) {
	forwardTo := func(dial string) caddyhttp.Route {
		forwarder := &reverseproxy.Handler{Upstreams: reverseproxy.UpstreamPool{{Dial: dial}}}
		return caddyhttp.Route{Handlers: []caddyhttp.MiddlewareHandler{&caddyhttp.Subroute{Routes: caddyhttp.RouteList{{Handlers: []caddyhttp.MiddlewareHandler{forwarder}}}}}}
	}
	for _, c := range []struct {
		url, want string
		upstreams []string
	}{
		{"http://proxy/openai/v1/chat/completions", "groq", []string{"api.groq.com:443", "api.groq.com:443"}},
		{"http://proxy/openai/v1/chat/completions", "openai", []string{"api.groq.com:443", "api.x.ai:443"}},
		{"http://proxy/v1/chat/completions", "other", []string{"api.groq.com:443", "localhost:8000"}},
		{"http://a.openai.azure.com/openai/v1/responses", "azure", nil},
	} {
		p, self := new(Proxy), new(caddyhttp.StaticResponse)
		routes := caddyhttp.RouteList{forwardTo("before.invalid:80"), {Handlers: []caddyhttp.MiddlewareHandler{self}}}
		for _, dial := range c.upstreams {
			routes = append(routes, forwardTo(dial))
		}
		(&serverHooks{proxies: map[caddyhttp.MiddlewareHandler]*Proxy{self: p}}).watch(routes)
		if got := p.detect(httptest.NewRequest(http.MethodPost, c.url, nil)).Name; got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestRedactURI(t *testing.T) {
	for uri, want := range map[string]string{
		"/key=a":                           "/key=a",
		"/m?monkey=a&alt=sse":              "/m?monkey=a&alt=sse",
		"/m?key=a&alt=sse&KEY=b":           "/m?key=REDACTED&alt=sse&KEY=REDACTED",
		"/m?api-key=a&X-Amz-Signature=b%2": "/m?api-key=REDACTED&X-Amz-Signature=REDACTED",
	} {
		if got := redactURI(uri); got != want {
			t.Errorf("%s became %s, want %s", uri, got, want)
		}
	}
}

func TestClientsAreToldApartByEveryKindOfKey(t *testing.T) {
	seen := map[string]bool{}
	for _, place := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key", "query"} {
		for _, key := range []string{place + "1", place + "2"} {
			r := httptest.NewRequest(http.MethodPost, "/m", nil)
			if place == "query" {
				r.URL.RawQuery = "alt=sse&key=" + key
			} else {
				r.Header.Set(place, key)
			}
			if seen[clientOf(r)] {
				t.Errorf("the key in %s is ignored", place)
			}
			seen[clientOf(r)] = true
		}
	}
}
