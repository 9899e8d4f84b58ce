// Package body holds request bodies in memory: within a budget, in buffers that
// are reused only once nothing can read them.
package body

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// small is the size up to which a body is left to the garbage collector and
// never waits for the budget. It is about what its connection costs anyway.
const small = 32 << 10

// Eight sizes for each doubling waste an eighth of a buffer at most.
const sizeBits = 3

var pools [bits.UintSize << sizeBits]sync.Pool

// buffersMade counts the bytes that were ever allocated for the pools.
var buffersMade atomic.Int64

// sizeClass rounds a large size up to one that is pooled.
func sizeClass(size int) (pool *sync.Pool, capacity int) {
	shift := bits.Len(uint(size-1)) - sizeBits - 1
	steps := (size-1)>>shift + 1
	return &pools[shift<<sizeBits+steps-1<<sizeBits-1], steps << shift
}

func capacityFor(size int) int {
	if size > small {
		_, size = sizeClass(size)
	}
	return size
}

// allocate returns an empty slice of capacityFor(size).
func allocate(size int) []byte {
	if size <= small {
		return make([]byte, 0, size)
	}
	pool, capacity := sizeClass(size)
	if reused, ok := pool.Get().(*[]byte); ok {
		return (*reused)[:0]
	}
	buffersMade.Add(int64(capacity))
	return make([]byte, 0, capacity)
}

func recycle(data []byte) {
	if cap(data) > small {
		pool, _ := sizeClass(cap(data))
		pool.Put(&data)
	}
}
