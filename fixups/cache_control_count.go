package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

var cacheControlCount = &Rule{
	Name:         "cache-control-count",
	Summary:      "Removes cache markers beyond the four that Claude takes.",
	Doc:          "The last one in the system prompt stays, and so do the latest of the rest. A top-level `cache_control` and Converse's cache points count.",
	Meets:        providers.ClaudeCaching,
	Cures:        []string{"«A maximum of» 4 «blocks with cache_control may be provided». Found 5."},
	Reach:        Structural,
	WholeRequest: true,
	run: func(p *Pass) {
		const most = 4
		markers := p.cacheMarkers()
		surplus := len(markers) - most
		for i, marker := range slices.Backward(markers) {
			if marker.inSystem {
				markers = slices.Delete(markers, i, i+1)
				break
			}
		}
		blocks, entries, lists := map[*block]bool{}, map[value]bool{}, map[value]bool{}
		for _, marker := range markers[:max(0, surplus)] {
			p.found(marker.control, "a cache marker beyond the fourth was removed")
			switch {
			case marker.holder.Delete("cache_control"):
			case marker.block != nil:
				blocks[marker.block] = true
			default:
				entries[marker.holder], lists[marker.holder.Parent()] = true, true
			}
		}
		for list := range lists {
			list.DeleteFunc(func(entry value) bool { return entries[entry] })
		}
		p.removeBlocks(func(_ *turn, b *block) bool { return blocks[b] })
	},
}
