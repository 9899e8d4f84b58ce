package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"

	"github.com/maypok86/otter/v2"
	"github.com/segmentio/asm/base64"
	"golang.org/x/sync/semaphore"
)

// entryOverhead is about what a cache entry takes besides its image.
const entryOverhead = 384

// Fitter fits and verifies images. It remembers its results, does each image
// once however many ask for it, and bounds the time and memory that decoding
// takes at any moment. It is safe for concurrent use and needs no closing.
type Fitter struct {
	cache         *otter.Cache[job, outcome]
	workers       chan struct{}
	memory        *semaphore.Weighted
	calls, misses atomic.Uint64
}

type job struct {
	content [sha256.Size]byte
	limits  Limits
	verify  bool
}

type outcome struct {
	image Image
	err   error
}

// Stats describes a Fitter's cache.
type Stats struct {
	Hits, Misses uint64
	Bytes        int64
}

// NewFitter returns a Fitter whose cache holds up to cacheBytes.
func NewFitter(cacheBytes int64) *Fitter {
	return &Fitter{
		cache: otter.Must(&otter.Options[job, outcome]{
			MaximumWeight: uint64(max(cacheBytes, 1)),
			Weigher: func(_ job, o outcome) uint32 {
				return uint32(min(int64(len(o.image.Base64))+entryOverhead, math.MaxUint32))
			},
			// Evict in the caller's goroutine, so that the bound holds on return.
			Executor: func(evict func()) { evict() },
		}),
		workers: make(chan struct{}, runtime.GOMAXPROCS(0)),
		memory:  semaphore.NewWeighted(memoryBudget),
	}
}

// Fit returns the image in a form that l allows. One that l allows already is
// not decoded and keeps its bytes. Fit does not retain encoded.
//
// The error is [ErrEmpty], [ErrCannotFit], or [ErrUndecodable] for corrupt
// data, an image past the safety caps and a format that we cannot decode.
func (f *Fitter) Fit(encoded string, l Limits) (Image, error) {
	return f.once(encoded, job{limits: l}, func(h Header, data []byte) (Image, error) {
		base64Len := base64.StdEncoding.EncodedLen(len(data))
		if l.Allow(h, base64Len) {
			return Image{h, base64.StdEncoding.EncodeToString(data)}, nil
		}
		return f.convert(h, data, l, base64Len)
	})
}

// Verify decodes the image and returns [ErrEmpty] or [ErrUndecodable] only if
// it is certainly corrupt. What we cannot judge passes: a format that we do
// not decode, or an image past the safety caps. Verify does not retain encoded.
func (f *Fitter) Verify(encoded string) error {
	_, err := f.once(encoded, job{verify: true}, func(h Header, data []byte) (Image, error) {
		return Image{}, f.check(h, data)
	})
	if cause, ok := errors.AsType[*decodeError](err); ok && cause.ours {
		return nil
	}
	return err
}

// Stats returns the state of the cache. A call that waited for another's
// result counts as a hit.
func (f *Fitter) Stats() Stats {
	misses := f.misses.Load()
	return Stats{Hits: f.calls.Load() - misses, Misses: misses, Bytes: int64(f.cache.WeightedSize())}
}

// once returns the remembered outcome of a job, or else does the work.
func (f *Fitter) once(encoded string, j job, work func(Header, []byte) (Image, error)) (Image, error) {
	j.content = sha256.Sum256(bytesOf(encoded))
	f.calls.Add(1)
	// A failure is an outcome like any other, so the loader has no error.
	o, _ := f.cache.Get(context.Background(), j, otter.LoaderFunc[job, outcome](func(context.Context, job) (o outcome, _ error) {
		f.misses.Add(1)
		o.image, o.err = f.run(encoded, work)
		return o, nil
	}))
	return o.image, o.err
}

func (f *Fitter) run(encoded string, work func(Header, []byte) (Image, error)) (_ Image, err error) {
	f.workers <- struct{}{}
	defer func() {
		<-f.workers
		if p := recover(); p != nil {
			err = unsupported(fmt.Sprint("the decoder panicked: ", p))
		}
	}()
	data, err := decodeBase64(encoded)
	if err != nil {
		return Image{}, err
	}
	if len(data) == 0 {
		return Image{}, ErrEmpty
	}
	h, _, err := readHeader(&reader{raw: data})
	if err != nil {
		return Image{}, err
	}
	return work(h, data)
}

// reserve waits until the memory is free, and returns what gives it back.
func (f *Fitter) reserve(size int64) (release func(), err error) {
	if size > memoryBudget {
		return nil, unsupported(fmt.Sprintf("it would take %d MiB, past the safety cap of %d", size>>20, memoryBudget>>20))
	}
	if err := f.memory.Acquire(context.Background(), size); err != nil {
		return nil, err
	}
	return func() { f.memory.Release(size) }, nil
}
