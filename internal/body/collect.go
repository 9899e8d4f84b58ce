package body

import (
	"os"
	"runtime"
	"runtime/metrics"
	"sync"
)

const (
	// crowded is the amount of bodies from which they set the collector's pace.
	crowded = 12 << 20
	// leastGarbage keeps collections tens of requests apart.
	leastGarbage = 5 << 20
	ballastSize  = 8 << 20
)

var (
	pacedByOperator = os.Getenv("GOGC") != ""

	collecting sync.Mutex
	// collectedAt is what had been allocated, buffers aside, at our last collection.
	collectedAt int64
)

// ballast is never touched, so it takes address space but no memory.
var ballast = sync.OnceValue(func() []byte {
	if pacedByOperator {
		return nil
	}
	return make([]byte, ballastSize)
})

// SpaceCollections makes an idle heap look larger. Caddy's is so small that it
// is collected every few hundred requests, and a module must not set its host's GOGC.
func SpaceCollections() { ballast() }

// LimitGarbage starts a collection if one would be due but for the bodies in
// flight. Go lets garbage grow to the size of the live heap, so each body would
// cost its size twice, though it holds no pointers and adds no work to a collection.
func (b *Budget) LimitGarbage() {
	inFlight := b.Used()
	if inFlight < crowded || pacedByOperator || !collecting.TryLock() {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	// New buffers do not count: collections empty the pools, and would call for more of them.
	allocated := int64(heap[0].Value.Uint64()) - buffersMade.Load()
	if !collectionIsDue(allocated-collectedAt, int64(heap[1].Value.Uint64())-int64(len(ballast())), inFlight) {
		collecting.Unlock()
		return
	}
	collectedAt = allocated
	go func() {
		defer collecting.Unlock()
		runtime.GC()
	}()
}

// collectionIsDue leaves a process alone whose heap is mostly something else.
func collectionIsDue(garbage, live, inFlight int64) bool {
	return inFlight > live/2 && garbage > max(leastGarbage, (live-inFlight)/3)
}
