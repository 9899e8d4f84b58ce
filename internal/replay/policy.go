package replay

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const (
	defaultMaxBodyBytes = repair.DefaultMaxBodySize
	// imageCacheBytes is for the images that each turn of a conversation sends again.
	imageCacheBytes = 32 << 20
)

// Settings are those of the proxy that bear on what it sends.
type Settings struct {
	Repair       repair.Options
	MaxBodyBytes int64
	NoRetry      bool
}

// Handler is one handler of a configuration.
type Handler struct {
	// Provider is empty if the handler takes any.
	Provider string
	Settings
}

// Policy holds the rules for each provider.
type Policy struct {
	// The rules for providers without their own are under nil.
	byProvider map[*providers.Provider]*rules
	// sole is the provider of a configuration that serves just one.
	sole *providers.Provider
}

type rules struct {
	Settings
	repairer *repair.Repairer
	// number counts handlers from 1.
	number int
}

// NewPolicy gives each provider the rules of its own handler, or else of one
// that names no provider, or else the defaults. all is repair.Options.All.
func NewPolicy(handlers []Handler, all bool) (policy Policy, err error) {
	policy.byProvider = map[*providers.Provider]*rules{}
	var provider *providers.Provider
	for i, handler := range handlers {
		if provider = nil; handler.Provider != "" {
			if provider, err = repair.LookupProvider(handler.Provider); err != nil {
				return Policy{}, err
			}
		}
		if first := policy.byProvider[provider]; first == nil {
			policy.byProvider[provider] = &rules{Settings: handler.Settings, number: i + 1}
		} else if !reflect.DeepEqual(first.Settings, handler.Settings) {
			return Policy{}, fmt.Errorf("handlers %d and %d have different settings for %s: choose one with --handler",
				first.number, i+1, cmp.Or(handler.Provider, "any provider"))
		}
	}
	if len(policy.byProvider) == 1 {
		policy.sole = provider
	}
	policy.byProvider[nil] = cmp.Or(policy.byProvider[nil], &rules{})

	fitter := images.NewFitter(imageCacheBytes)
	for _, r := range policy.byProvider {
		r.Repair.All, r.Repair.Strict, r.Repair.Images = all, true, fitter
		r.MaxBodyBytes = cmp.Or(r.MaxBodyBytes, defaultMaxBodyBytes)
		if r.repairer, err = repair.New(r.Repair); err != nil {
			return Policy{}, err
		}
	}
	return policy, nil
}

func (p Policy) rules(provider *providers.Provider) *rules {
	return cmp.Or(p.byProvider[provider], p.byProvider[nil])
}

// apply returns the body to send first. ok is false if the proxy would answer
// the request with an error of its own.
func (r *rules) apply(request repair.Request) (result repair.Result, ok bool) {
	if int64(len(request.Body)) > r.MaxBodyBytes {
		return repair.Result{Body: request.Body, Skipped: tooLarge, Cause: fmt.Errorf("the body is larger than %d bytes", r.MaxBodyBytes)}, false
	}
	result, err := r.repairer.Repair(request)
	if err != nil {
		return repair.Result{Body: request.Body, Skipped: tooDeep, Cause: err}, false
	}
	return result, true
}
