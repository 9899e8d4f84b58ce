package page

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/replay"
)

// chart has a bar for each rule, divided by provider.
type chart struct {
	Bars    []bar
	Longest int
	// Colours numbers the providers from the most repaired, which get the clearest colours.
	Colours map[string]int
}

type bar struct {
	Rule     string
	Requests int
	Segments []replay.RuleTotal
}

func newChart(summary replay.Summary) chart {
	c := chart{Colours: map[string]int{}}
	for i, provider := range summary.Providers {
		c.Colours[provider.Name] = i
	}
	for _, total := range summary.Rules {
		at := slices.IndexFunc(c.Bars, func(b bar) bool { return b.Rule == total.Rule })
		if at < 0 {
			at, c.Bars = len(c.Bars), append(c.Bars, bar{Rule: total.Rule})
		}
		b := &c.Bars[at]
		b.Requests += total.Requests
		b.Segments = append(b.Segments, total)
		c.Longest = max(c.Longest, b.Requests)
	}
	slices.SortStableFunc(c.Bars, func(a, b bar) int { return b.Requests - a.Requests })
	for _, b := range c.Bars {
		slices.SortFunc(b.Segments, func(a, b replay.RuleTotal) int { return c.Colours[a.Provider] - c.Colours[b.Provider] })
	}
	return c
}

// Share returns a bar's length as a percentage of the longest.
func (c chart) Share(b bar) float64 { return 100 * float64(b.Requests) / float64(c.Longest) }
