// Package providers says who a request is going to and what they demand of it.
// It holds data only: route, host, path and model in, a Policy out.
package providers

import (
	"net"
	"path"
	"slices"
	"strings"
)

// Provider is one API operator.
type Provider struct {
	// Name is the route prefix, and the name in configuration and metrics.
	Name string
	// Origin is where the built-in route leads. It is empty where each account
	// or region has its own host.
	Origin string
	// Hosts are path.Match patterns for the hosts other than Origin's.
	Hosts []string
	// Roots are the paths under which the API is served, the usual one first.
	Roots []string
	// Dialect is the provider's own, assumed when neither path nor body tells.
	Dialect Dialect
	// Variants are sample requests for which it asks more than for an unnamed
	// model in its own dialect. The rule reference is worked out from them.
	Variants []Variant

	// demand fills in what the provider asks of a request.
	demand func(*Policy, request)
}

// Variant is a kind of request to one provider.
type Variant struct {
	Label   string
	Dialect Dialect
	Model   string
}

// Other stands for every provider that is not in the catalog.
var Other = &Provider{
	Name: "other", Dialect: Chat, demand: demandOfHostedModel,
	Variants: []Variant{{"Mistral's models, on any route but openai and codex", Chat, "mistral"}},
}

// All returns the catalog, without Other.
func All() []*Provider { return slices.Clone(catalog) }

// Names returns every name that ByName knows.
func Names() []string {
	var names []string
	for _, p := range catalog {
		names = append(names, p.Name)
	}
	return append(names, Other.Name)
}

// ByName finds a provider of the catalog, or Other by its name.
func ByName(name string) (*Provider, bool) {
	for _, p := range catalog {
		if p.Name == name {
			return p, true
		}
	}
	return Other, name == Other.Name
}

// ByHost finds the provider that serves a host, with or without a port.
func ByHost(host string) *Provider {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	for _, p := range catalog {
		if host != "" && host == strings.TrimPrefix(p.Origin, "https://") {
			return p
		}
		for _, pattern := range p.Hosts {
			if matched, _ := path.Match(pattern, host); matched {
				return p
			}
		}
	}
	return Other
}
