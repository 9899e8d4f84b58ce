//go:build linux

package main

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/workload"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// kind is what a section measures.
type kind string

const (
	cpuKind     kind = "cpu"
	memoryKind  kind = "memory"
	portkeyKind kind = "portkey"
)

// The targets: CPU as a multiple of plain Caddy's, Portkey's as a multiple of ours, and memory.
var (
	cleanTargets   = map[workload.Size]float64{2 * workload.KB: 1.1, 100 * workload.KB: 1.25, workload.MB: 1.6, 10 * workload.MB: 2}
	portkeyTargets = map[workload.Size]float64{100 * workload.KB: 10, workload.MB: 20}
)

const (
	repairedTarget = 2
	streamTarget   = 1.05
	memoryTargetMB = 120
	memoryInFlight = 16
)

// cell is one request, sent again and again.
type cell struct {
	workload.Spec
	kind              kind
	tls, zstd, stream bool
	// target is 0 where there is none.
	target float64
}

func (c cell) upstream() string {
	if c.tls {
		return "tls"
	}
	return "cleartext"
}

func (c cell) label() string {
	switch {
	case c.zstd:
		return c.String() + "/zstd"
	case c.stream:
		return c.String() + "/stream"
	}
	return c.String()
}

func (c cell) name() string { return string(c.kind) + "/" + c.upstream() + "/" + c.label() }

// section is one table.
type section []cell

func (b *bench) sections() (sections []section) {
	for _, k := range []kind{cpuKind, memoryKind, portkeyKind} {
		for _, tls := range []bool{false, true} {
			var s section
			for _, c := range b.cellsOf(k) {
				if c.kind, c.tls = k, tls; b.selected.MatchString(c.name()) {
					s = append(s, c)
				}
			}
			if len(s) > 0 {
				sections = append(sections, s)
			}
		}
	}
	return sections
}

func agent(size workload.Size, damage workload.Damage) workload.Spec {
	return workload.Spec{Dialect: providers.Anthropic, Size: size, Shape: workload.Agent, Damage: damage}
}

func (b *bench) cellsOf(k kind) (cells []cell) {
	add := func(c cell, dialects ...providers.Dialect) {
		if b.everyDialect && k != portkeyKind {
			dialects = workload.Dialects
		}
		for _, c.Dialect = range dialects {
			cells = append(cells, c)
		}
	}
	large := agent(workload.MB, workload.Clean)
	switch {
	case k == cpuKind:
		for _, size := range workload.Sizes {
			add(cell{Spec: agent(size, workload.Clean), target: cleanTargets[size]}, workload.Dialects...)
		}
		add(cell{Spec: agent(2*workload.KB, workload.Clean), stream: true, target: streamTarget}, providers.Anthropic)
		add(cell{Spec: agent(workload.MB, workload.ForeignIDs), target: repairedTarget}, workload.Dialects...)
		add(cell{Spec: agent(workload.MB, workload.Unpaired)}, providers.Anthropic)
		for _, shape := range workload.Variations {
			varied := large
			varied.Shape = shape
			add(cell{Spec: varied, target: cleanTargets[workload.MB]}, providers.Anthropic)
		}
		// Codex is the client that compresses.
		add(cell{Spec: large, zstd: true, target: cleanTargets[workload.MB]}, providers.Responses)
		slices.SortStableFunc(cells, func(a, b cell) int { return int(a.Size - b.Size) })
	case k == memoryKind:
		add(cell{Spec: large, target: memoryTargetMB}, providers.Anthropic)
		add(cell{Spec: agent(workload.MB, workload.ForeignIDs), target: memoryTargetMB}, providers.Anthropic)
		add(cell{Spec: large, zstd: true, target: memoryTargetMB}, providers.Responses)
	case b.portkey != "":
		// Chat Completions is the dialect that Portkey passes on without translating.
		for _, size := range workload.Sizes[:3] {
			add(cell{Spec: agent(size, workload.Clean), target: portkeyTargets[size]}, providers.Chat)
		}
	}
	return cells
}
