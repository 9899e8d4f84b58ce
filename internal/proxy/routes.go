package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Dial is the upstream of the reverse_proxy behind a handler that routes.
const Dial = "{" + dialKey + "}"

const dialKey = placeholderPrefix + "dial"

// route is one upstream. Only configuration makes one: no part of a request names a host.
type route struct {
	provider *providers.Provider
	scheme   string
	// host is for the Host header; dial always has a port.
	host, dial string
	// base is the upstream's escaped path, without a trailing slash.
	base string
}

// router holds either one upstream for all paths, or one for each first segment.
type router struct {
	only   *route
	byName map[string]*route
}

// BuiltInRoutes returns the origin of each provider that has a single one.
func BuiltInRoutes() map[string]string {
	routes := map[string]string{}
	for _, provider := range providers.All() {
		if provider.Origin != "" {
			routes[provider.Name] = provider.Origin
		}
	}
	return routes
}

var routeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// CheckRoute reports what is wrong with a route's name or URL.
func CheckRoute(name, upstream string) error {
	_, err := newNamedRoute(name, upstream)
	return err
}

func newRouter(provider *providers.Provider, upstream string, routes map[string]string) (*router, error) {
	switch {
	case upstream != "" && len(routes) > 0:
		return nil, errors.New("give either one upstream or routes, not both")
	case upstream != "":
		only, err := newRoute(provider, upstream)
		return &router{only: only}, err
	case len(routes) == 0:
		return nil, nil
	case provider != nil:
		return nil, errors.New("a provider goes with a single upstream; a route takes its provider from its name or host")
	}
	r := &router{byName: map[string]*route{}}
	for name, upstream := range routes {
		var err error
		if r.byName[name], err = newNamedRoute(name, upstream); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func newNamedRoute(name, upstream string) (*route, error) {
	if !routeName.MatchString(name) {
		return nil, fmt.Errorf("route %q: a name is one path segment of letters, digits, '.', '-' and '_'", name)
	}
	provider, known := providers.ByName(name)
	if !known || provider == providers.Other {
		provider = nil
	}
	r, err := newRoute(provider, upstream)
	if err != nil {
		return nil, fmt.Errorf("route %s: %w", name, err)
	}
	return r, nil
}

// newRoute never quotes the URL in an error, since a faulty one may hold a key.
func newRoute(provider *providers.Provider, upstream string) (*route, error) {
	u, err := url.Parse(caddy.NewReplacer().ReplaceKnown(upstream, ""))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the upstream must be a URL such as https://api.example.com or http://127.0.0.1:11434/v1")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the upstream URL cannot have a user, a query or a fragment: the client sends its own key and query")
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	dial := net.JoinHostPort(u.Hostname(), port)
	if _, err := caddy.ParseNetworkAddress(dial); err != nil {
		return nil, fmt.Errorf("the upstream's address: %w", err)
	}
	return &route{
		provider: cmp.Or(provider, providers.ByHost(u.Host)),
		scheme:   u.Scheme, host: u.Host, dial: dial,
		base: strings.TrimRight(u.EscapedPath(), "/"),
	}, nil
}

// direct finds the request's route, and rewrites its URL for that upstream.
func (r *router) direct(u *url.URL) (*route, *failure) {
	to, path := r.only, u.EscapedPath()
	if to == nil {
		var name string
		name, path = cutSegment(path)
		if to = r.byName[name]; to == nil {
			return nil, unknownRoute(name, slices.Sorted(maps.Keys(r.byName)))
		}
	}
	if to.base != "" && slices.Contains(strings.Split(u.Path, "/"), "..") {
		return nil, &failure{http.StatusBadRequest, "bad-path", "The path has a .. segment, which would leave the upstream's base path. Send the path without it."}
	}
	u.RawPath = cmp.Or(to.provider.PathBelow(to.base, path, u.RawQuery), "/")
	u.Path, _ = url.PathUnescape(u.RawPath) // its parts came from EscapedPath
	return to, nil
}

// cutSegment splits "/a/b" into "a" and "/b".
func cutSegment(path string) (first, rest string) {
	path = strings.TrimPrefix(path, "/")
	first, _, _ = strings.Cut(path, "/")
	return first, path[len(first):]
}

// detect finds the provider in front of the operator's own reverse_proxy. Hosts
// come first: Azure's and Groq's paths begin with /openai.
func (p *Proxy) detect(r *http.Request) *providers.Provider {
	if known := cmp.Or(p.provider, p.following); known != nil {
		return known
	}
	if provider := providers.ByHost(r.Host); provider != providers.Other {
		return provider
	}
	for _, u := range []*url.URL{originalURL(r), r.URL} {
		prefix, _ := cutSegment(u.Path)
		if provider, ok := providers.ByName(prefix); ok {
			return provider
		}
	}
	return providers.Other
}

// originalURL is what the client asked for, before any handler stripped a prefix.
func originalURL(r *http.Request) *url.URL {
	if original, ok := r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request); ok {
		return original.URL
	}
	return r.URL
}
