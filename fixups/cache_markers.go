package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
)

// cacheMarker is a cache_control, or Converse's cachePoint.
type cacheMarker struct {
	// control is the marker's object; holder is the block or tool that bears it.
	holder, control value
	// block is set for a cache point that is a block of a turn.
	block    *block
	inSystem bool
}

// cacheMarkers returns them in the order in which Claude reads the prompt:
// tools, system, messages, and last the request's own.
func (p *Pass) cacheMarkers() (markers []cacheMarker) {
	add := func(holder value, b *block, inSystem bool) {
		if control := holder.Either("cache_control", "cachePoint"); control.IsObject() {
			markers = append(markers, cacheMarker{holder, control, b, inSystem})
		}
	}
	for _, tool := range p.Tools() {
		add(tool.Node, nil, false)
	}
	for node := range p.System().Elements() {
		add(node, nil, true)
	}
	for _, t := range p.Turns {
		for _, b := range t.Blocks {
			for node := range p.Nested(b).Elements() {
				add(node, nil, false)
			}
			if b.Node != t.Node {
				add(b.Node, b, t.Role == transcript.System)
			}
		}
		add(t.Node, nil, t.Role == transcript.System)
	}
	add(p.Root, nil, false)
	return markers
}

func isCacheable(b *block) bool {
	return b.Kind != transcript.Reasoning && !b.IsBlank() && (b.Bare || b.Node.IsObject())
}

// markCached gives a block a cache_control, unless it has its own.
func (p *Pass) markCached(t *turn, b *block, control value) {
	if p.Enclose(t, b); !b.Node.Get("cache_control").IsSet() {
		b.Node.Set("cache_control", control.Raw())
	}
}

// markLastCacheable hands a cache_control to the last of blocks that can bear one.
func (p *Pass) markLastCacheable(t *turn, blocks []*block, control value) bool {
	for _, b := range slices.Backward(blocks) {
		if isCacheable(b) {
			p.markCached(t, b, control)
			return true
		}
	}
	return false
}
