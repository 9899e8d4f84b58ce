// Package ruledoc describes the rules, for the terminal and for docs/rules.md,
// from their own declarations and the providers' policies.
package ruledoc

import (
	"fmt"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// A row is a provider, or a kind of request to it, with what it is certain to demand.
type row struct {
	provider, variant string
	certain           providers.Demand
	// usual is what the provider demands apart from the variant.
	usual providers.Demand
}

func (r row) label() string {
	if r.variant == "" {
		return r.provider
	}
	return r.provider + " (" + r.variant + ")"
}

func rowsOf(list []*providers.Provider) (rows []row) {
	for _, provider := range list {
		usual := provider.Policy(provider.Dialect, "").Certain
		rows = append(rows, row{provider.Name, "", usual, usual})
		for _, variant := range provider.Variants {
			rows = append(rows, row{provider.Name, variant.Label, provider.Policy(variant.Dialect, variant.Model).Certain, usual})
		}
	}
	return rows
}

func allRows() []row { return rowsOf(append(providers.All(), providers.Other)) }

func everywhere() providers.Demand {
	common := ^providers.Demand(0)
	for _, row := range allRows() {
		common &= row.certain
	}
	return common
}

func namesMeeting(demands providers.Demand, format string) string {
	var names []string
	for _, rule := range fixups.All() {
		if rule.Meets&demands != 0 {
			names = append(names, fmt.Sprintf(format, rule.Name))
		}
	}
	return strings.Join(names, ", ")
}

// always names a row's rules, or for a variant how they differ from the provider's.
func (r row) always(format string) string {
	if r.variant == "" {
		return namesMeeting(r.certain&^everywhere(), format)
	}
	var parts []string
	if more := namesMeeting(r.certain&^r.usual, format); more != "" {
		parts = append(parts, "also "+more)
	}
	if fewer := namesMeeting(r.usual&^r.certain, format); fewer != "" {
		parts = append(parts, "not "+fewer)
	}
	return strings.Join(parts, "; ")
}

// when says in a sentence or two when a rule runs.
func when(rule *fixups.Rule) string {
	var always, except []string
	for _, row := range allRows() {
		meets, usually := row.certain&rule.Meets != 0, row.usual&rule.Meets != 0
		if meets && (row.variant == "" || !usually) {
			always = append(always, row.label())
		} else if !meets && usually {
			except = append(except, row.label())
		}
	}
	if rule.Meets&everywhere() != 0 {
		return "Always, for every provider."
	}
	rejection := "fter one of its errors"
	switch {
	case rule.Reach == fixups.Universal:
		rejection += ", or any other about the transcript's structure"
	case rule.LastResort:
		rejection += ", if gentler rules do not cure it"
	}
	if len(always) == 0 {
		return "A" + rejection + "."
	}
	text := "Always for " + strings.Join(always, ", ")
	if len(except) > 0 {
		text += "; not for " + strings.Join(except, ", ")
	}
	return text + ". Elsewhere a" + rejection + "."
}

func describe(rule *fixups.Rule) string {
	if rule.WholeRequest {
		return rule.Doc + " It looks at the whole request, so an old turn can change as the conversation grows."
	}
	return rule.Doc
}
