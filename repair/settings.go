package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// When says when a rule runs.
type When string

// The settings of a rule.
const (
	Always      When = "always"
	OnRejection When = "on_rejection"
	Off         When = "off"
)

// Override changes when a rule runs. One for a provider wins over one for all.
type Override struct {
	Rule string `json:"rule"`
	When When   `json:"when"`
	// Provider is empty for all providers.
	Provider string `json:"provider,omitempty"`
}

// A step is a rule's place in the order; index is its place in rules.
type step struct {
	rule  *fixups.Rule
	index int
	// meets is the rule's own, copied so that a request reads no rule that it does not run.
	meets providers.Demand
}

var (
	rules = fixups.All()
	steps = func() (steps []step) {
		for _, rule := range fixups.Order() {
			steps = append(steps, step{rule, slices.Index(rules, rule), rule.Meets})
		}
		return steps
	}()
)

// settings holds the operator's overrides by provider and by rule index. The
// nil provider stands for all.
type settings map[*providers.Provider][]When

func newSettings(overrides []Override) (settings, error) {
	s := settings{}
	for _, override := range overrides {
		rule, err := LookupRule(override.Rule)
		if err != nil {
			return nil, err
		}
		if whens := []string{string(Always), string(OnRejection), string(Off)}; !slices.Contains(whens, string(override.When)) {
			return nil, fmt.Errorf("rule %s: %w (the settings are %s)", rule.Name, unknown("setting", string(override.When), whens), strings.Join(whens, ", "))
		}
		var provider *providers.Provider
		if override.Provider != "" {
			if provider, err = LookupProvider(override.Provider); err != nil {
				return nil, fmt.Errorf("rule %s: %w", rule.Name, err)
			}
		}
		if s[provider] == nil {
			s[provider] = make([]When, len(rules))
		}
		s[provider][slices.Index(rules, rule)] = override.When
	}
	return s, nil
}

// schedule says when each rule runs for one request.
type schedule struct {
	forProvider, forAll []When
	policy              *providers.Policy
}

func (s settings) schedule(provider *providers.Provider, policy *providers.Policy) schedule {
	return schedule{s[provider], s[nil], policy}
}

func (s *schedule) when(index int, meets providers.Demand) When {
	switch {
	case s.forProvider != nil && s.forProvider[index] != "":
		return s.forProvider[index]
	case s.forAll != nil && s.forAll[index] != "":
		return s.forAll[index]
	case s.policy.Certain&meets != 0:
		return Always
	}
	return OnRejection
}

// LookupRule finds a rule by name. The error suggests the right name.
func LookupRule(name string) (*fixups.Rule, error) {
	names := make([]string, len(rules))
	for i, rule := range rules {
		if rule.Name == name {
			return rule, nil
		}
		names[i] = rule.Name
	}
	return nil, unknown("rule", name, names)
}

// LookupProvider is providers.ByName with an error that suggests the right name.
func LookupProvider(name string) (*providers.Provider, error) {
	if provider, ok := providers.ByName(name); ok {
		return provider, nil
	}
	return nil, fmt.Errorf("%w (the providers are %s)", unknown("provider", name, providers.Names()), strings.Join(providers.Names(), ", "))
}

func unknown(kind, name string, known []string) error {
	distance := func(candidate string) int { return levenshtein.ComputeDistance(strings.ToLower(name), candidate) }
	closest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, closest)
}
