package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var cacheControlPlacement = &Rule{
	Name:    "cache-control-placement",
	Summary: "Moves a `cache_control` off a block that cannot bear one.",
	Doc: "From a thinking block it goes to the nearest block of the turn that can; the thinking and its signature keep their bytes. " +
		"From inside a tool result it goes to the result, once the provider has refused it there.",
	Meets: providers.ClaudeCaching,
	Cures: []string{
		"messages.N.content.N.«thinking.cache_control: Extra inputs» are not permitted",
		nestedCacheError,
	},
	Reach: Structural,
	learn: func(e *Evidence, r *Rejection) bool {
		e.Broad = e.Broad || r.says(nestedCacheError)
		return true
	},
	run: func(p *Pass) {
		const message = "cache_control was moved to a block that can bear it"
		for _, t := range p.Turns {
			var stranded value
			for i, b := range t.Blocks {
				if control := b.Node.Get("cache_control"); b.Kind == transcript.Reasoning && control.Exists() {
					p.found(control, message)
					if b.Node.Delete("cache_control"); control.IsSet() {
						stranded = control
					}
				} else if stranded.Exists() && p.markLastCacheable(t, t.Blocks[i:i+1], stranded) {
					stranded = value{}
				}
				for node := range p.Nested(b).Elements() {
					if control := node.Get("cache_control"); control.IsSet() && p.Broad && b.Kind == transcript.Result {
						p.found(control, message)
						p.markLastCacheable(t, t.Blocks[i:i+1], control)
						node.Delete("cache_control")
					}
				}
			}
			if stranded.Exists() {
				p.markLastCacheable(t, t.Blocks, stranded)
			}
		}
	},
}

const nestedCacheError = "«cache_control may not be specified within `tool_result.content`». Instead, place it directly on `tool_result`"
