package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	llmhygiene "github.com/llm-hygiene/llm-hygiene"
)

// minGarbage is how much the heap may grow between collections, however small it is.
const minGarbage = 24 << 20

// limitMemory makes the collector give back idle buffers when the proxy is
// full, unless GOMEMLIMIT is set. The limit is soft: nothing fails for it.
func limitMemory(handler *llmhygiene.Handler) {
	const everythingElse = 384 << 20
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(handler.MaxInFlight + handler.ImageCacheSize + everythingElse)
	}
}

// paceCollector suits the garbage collector to a proxy, unless GOGC is set. By
// default a heap may double: too little while it is small, which makes for
// frequent collections, and too much when it is full of request bodies, which
// hold no pointers and so cost nothing to collect around.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		paceAfterNextCollection(100)
	}
}

func paceAfterNextCollection(percent int) {
	runtime.AddCleanup(new(*byte), func(current int) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		next := garbagePercent(live[0].Value.Uint64())
		if next != current {
			debug.SetGCPercent(next)
		}
		paceAfterNextCollection(next)
	}, percent)
}

// garbagePercent moves in steps, because each change stops the world.
func garbagePercent(liveBytes uint64) int {
	const step, least, most = 25, 50, 400
	return int(min(max(100*minGarbage/max(liveBytes, 1)/step*step, least), most))
}
