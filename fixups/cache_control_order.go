package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

var cacheControlOrder = &Rule{
	Name:    "cache-control-order",
	Summary: "Raises cache markers that come before a one-hour marker to one hour.",
	Doc:     "Claude wants lifetimes not to grow along tools, system and messages. The one-hour marker already covers everything before it.",
	Meets:   providers.ClaudeCaching,
	Cures: []string{
		"a ttl='1h' «cache_control block must not come after» a ttl='5m' cache_control block.",
		"«Top-level cache_control has ttl»='5m' but the target block already has cache_control with ttl='1h'.",
	},
	Reach:        Structural,
	WholeRequest: true,
	run: func(p *Pass) {
		markers := p.cacheMarkers()
		isLong := func(m cacheMarker) bool { return m.control.Get("ttl").Str() == "1h" }
		long := false
		// The top-level marker lands on the last block, and must agree with one that is there.
		if n, last := len(markers), p.lastSpeaker(); n > 1 && markers[n-1].holder == p.Root && last != nil && len(last.Blocks) > 0 {
			long = isLong(markers[n-2]) && markers[n-2].block == last.Blocks[len(last.Blocks)-1]
		}
		for _, marker := range slices.Backward(markers) {
			if long && !isLong(marker) {
				p.found(marker.control, "a cache marker before a one-hour marker was raised to one hour")
				marker.control.Set("ttl", `"1h"`)
			}
			long = long || isLong(marker)
		}
	},
}
