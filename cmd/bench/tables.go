//go:build linux

package main

import (
	"fmt"
	"math"
	"strings"
)

func (b *bench) printTableHead(title, legend string, columns ...string) {
	fmt.Fprintf(b.out, "\n### %s\n\n%s\n\n", title, legend)
	b.printCells(columns...)
	fmt.Fprintln(b.out, "|---|"+strings.Repeat("--:|", len(columns)-1))
}

func (b *bench) printCells(cells ...string) {
	fmt.Fprintln(b.out, "|", strings.Join(cells, " | "), "|")
}

func (b *bench) printHead(c cell) {
	upstream := ", cleartext upstream"
	if c.tls {
		upstream = ", TLS upstream"
	}
	switch c.kind {
	case cpuKind:
		b.printTableHead("Against plain Caddy"+upstream, "Figures in threes are Caddy / serve / llm_proxy.",
			"Request", "CPU µs", "serve", "llm_proxy", "At most", "Met", "p50 ms", "p99 ms", "Peak MB", "Requests")
	case memoryKind:
		b.printTableHead("Peak memory"+upstream, fmt.Sprintf("Resident MB, while the mock answers only when %d requests are in flight.", memoryInFlight),
			"Request", "Caddy", "serve", "llm_proxy", "At most", "Met")
	case portkeyKind:
		b.printTableHead("Against Portkey"+upstream, "Figures in fours are Caddy / serve / llm_proxy / Portkey. The ratios are Portkey's CPU over ours.",
			"Request", "CPU µs", "serve", "llm_proxy", "At least", "Met", "p50 ms", "p99 ms", "Peak MB", "Requests")
	}
}

func (b *bench) printRow(c cell, results []figures) {
	row := []string{c.label(), each(results, "%.0f", func(f figures) float64 { return median(f.cpu) })}
	format, score := "%.2fx", func(f figures) float64 { return f.timesCPUOf(results[plainCaddy]) }
	switch c.kind {
	case memoryKind:
		format, score = "%.1f", func(f figures) float64 { return f.peakMB }
		row[1] = fmt.Sprintf(format, results[plainCaddy].peakMB)
	case portkeyKind:
		score = results[portkey].timesCPUOf
	}
	var short []string
	for _, role := range []int{serve, llmProxy} {
		value := math.Round(score(results[role])*100) / 100
		row = append(row, fmt.Sprintf(format, value))
		if !c.isMetBy(value) {
			short = append(short, subjectNames[role])
			b.missed = append(b.missed, fmt.Sprintf("%s, %s: "+format+" against "+format, c.name(), subjectNames[role], value, c.target))
		}
	}
	switch {
	case c.target == 0:
		row = append(row, "", "")
	case len(short) == 1:
		row = append(row, fmt.Sprintf(format, c.target), "**not "+short[0]+"**")
	case len(short) > 1:
		row = append(row, fmt.Sprintf(format, c.target), "**no**")
	default:
		row = append(row, fmt.Sprintf(format, c.target), "yes")
	}
	if c.kind != memoryKind {
		for _, q := range []float64{0.5, 0.99} {
			row = append(row, each(results, "%.2f", func(f figures) float64 { return quantile(f.latencies, q).Seconds() * 1e3 }))
		}
		row = append(row, each(results, "%.0f", func(f figures) float64 { return f.peakMB }), fmt.Sprint(len(results[serve].latencies)))
	}
	b.printCells(row...)
}

func (c cell) isMetBy(value float64) bool {
	if c.kind == portkeyKind {
		return value >= c.target
	}
	return c.target == 0 || value <= c.target
}

func each(results []figures, format string, figure func(figures) float64) string {
	texts := make([]string, len(results))
	for i, f := range results {
		texts[i] = fmt.Sprintf(format, figure(f))
	}
	return strings.Join(texts, " / ")
}
