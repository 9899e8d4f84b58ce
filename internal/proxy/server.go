package proxy

import (
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

// serverHooks does for one of Caddy's servers what a handler comes too late for:
// Caddy copies a request for its logs, and drops headers, before any handler runs.
type serverHooks struct {
	server  *caddyhttp.Server
	proxies map[caddyhttp.MiddlewareHandler]*Proxy
	// watchProxies must be called before a request reaches a reverse_proxy.
	watchProxies func()
	hidesKeys    bool
}

func (l *leases) hooksFor(server *caddyhttp.Server) *serverHooks {
	fresh := &serverHooks{server: server, proxies: map[caddyhttp.MiddlewareHandler]*Proxy{}}
	hooks := lease(l, server, fresh)
	if hooks == fresh {
		hooks.install()
	}
	return hooks
}

func (h *serverHooks) install() {
	// Handlers after ours do not exist yet while ours is provisioned.
	h.watchProxies = sync.OnceFunc(func() {
		h.watch(h.server.Routes)
		for _, route := range h.server.NamedRoutes {
			h.watch(caddyhttp.RouteList{*route})
		}
	})

	// The first route's matchers are the first thing to run after the copy for
	// the logs is made, so the operator's own matchers and handlers see the keys.
	if len(h.server.Routes) > 0 && (h.server.Logs == nil || !h.server.Logs.ShouldLogCredentials) {
		sets := &h.server.Routes[0].MatcherSets
		if len(*sets) == 0 {
			*sets = caddyhttp.MatcherSets{{}} // matches everything, as no set did
		}
		*sets = slices.Insert(*sets, 0, caddyhttp.MatcherSet{keyRestorer{}})
		h.hidesKeys = true
	}

	// Every connection passes here before its first request is read.
	var once sync.Once
	h.server.RegisterConnContext(func(ctx context.Context, _ net.Conn) context.Context {
		once.Do(func() {
			h.watchProxies()
			if server, ok := ctx.Value(http.ServerContextKey).(*http.Server); ok {
				server.Handler = h.before(server.Handler)
			}
		})
		return ctx
	})
}

// watch gives each reverse_proxy a transport that retries and hides keys, which
// leaves requests that did not pass our handler alone. It returns the providers
// that the routes lead to.
func (h *serverHooks) watch(routes caddyhttp.RouteList) (reached []*providers.Provider) {
	for _, route := range slices.Backward(routes) {
		for _, handler := range slices.Backward(route.Handlers) {
			switch handler := handler.(type) {
			case *caddyhttp.Subroute:
				reached = append(reached, h.watch(handler.Routes)...)
			case *caddyhttp.Invoke:
				reached = append(reached, providers.Other)
			case *reverseproxy.Handler:
				if transport, ok := handler.Transport.(*reverseproxy.HTTPTransport); ok {
					handler.Transport = watchedTransport{transport}
				}
				reached = append(reached, providersOf(handler)...)
			default:
				reached = slices.Compact(reached)
				for self, p := range h.proxies {
					if self == handler && len(reached) == 1 && reached[0] != providers.Other {
						p.following = reached[0]
					}
				}
			}
		}
	}
	return reached
}

func providersOf(handler *reverseproxy.Handler) []*providers.Provider {
	if len(handler.Upstreams) == 0 {
		return []*providers.Provider{providers.Other}
	}
	var found []*providers.Provider
	for _, upstream := range handler.Upstreams {
		found = append(found, providers.ByHost(upstream.Dial))
	}
	return found
}

type asSentKey struct{}

// asSent is what was taken from a request's headers, by us or by Caddy.
type asSent struct {
	keys, dropped http.Header
}

// before runs ahead of Caddy's own handling of a request.
func (h *serverHooks) before(caddy http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var sent asSent
		for name, values := range r.Header {
			switch {
			case h.hidesKeys && slices.Contains(keyHeaders, name):
				sent.keys = with(sent.keys, name, values)
				r.Header[name] = redactedValue
			case strings.ContainsAny(name, "_."), name == "Session-Id", name == "Conversation-Id":
				// Where session_id is expected, Caddy drops session-id instead.
				sent.dropped = with(sent.dropped, name, values)
			}
		}
		if h.hidesKeys {
			r.RequestURI = redactURI(r.RequestURI)
		}
		if sent.keys != nil || sent.dropped != nil {
			r = r.WithContext(context.WithValue(r.Context(), asSentKey{}, new(sent)))
		}
		caddy.ServeHTTP(w, r)
	})
}

func with(header http.Header, name string, values []string) http.Header {
	if header == nil {
		header = http.Header{}
	}
	header[name] = values
	return header
}

// keyRestorer is a matcher that never matches. It puts back the keys that before hid.
type keyRestorer struct{}

func (keyRestorer) MatchWithError(r *http.Request) (bool, error) {
	if sent, ok := r.Context().Value(asSentKey{}).(*asSent); ok {
		for name, values := range sent.keys {
			if r.Header[name] != nil {
				r.Header[name] = values
			}
		}
	}
	return false, nil
}

// sessionHeaders are how Codex and its like keep a conversation on one prompt cache.
var sessionHeaders = []string{"Session_id", "Conversation_id", "Session-Id", "Conversation-Id"}

// restoreDroppedHeaders puts back headers with '_' or '.' in their names. Caddy
// drops them because some back ends mistake X_User for X-User, so an upstream
// that the operator chose gets only the sessionHeaders.
func restoreDroppedHeaders(r *http.Request, all bool) {
	sent, ok := r.Context().Value(asSentKey{}).(*asSent)
	if !ok || sent.dropped == nil {
		return
	}
	r.Header = r.Header.Clone()
	for name, values := range sent.dropped {
		if r.Header[name] == nil && (all || slices.Contains(sessionHeaders, name)) {
			r.Header[name] = values
		}
	}
}
