package proxy

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/caddyserver/caddy/v2"
	"golang.org/x/sync/semaphore"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/internal/body"
	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const rememberedConversations = 100_000

// What belongs to the process, and so to every handler across reloads.
var (
	budget      body.Budget
	indexMemory = semaphore.NewWeighted(indexBudget)
	memory      = sync.OnceValue(func() *repair.Memory { return repair.NewMemory(rememberedConversations) })

	// pool holds what lives as long as some handler uses it. A reload provisions
	// the new handlers before it cleans up the old.
	pool = caddy.NewUsagePool()
)

// leases are the keys that one handler uses in the pool.
type leases []any

// lease returns the pool's value for key, or else stores fresh there.
func lease[T any](l *leases, key any, fresh T) T {
	value, _ := pool.LoadOrStore(key, fresh)
	*l = append(*l, key)
	return value.(T)
}

func (l *leases) release() (err error) {
	for _, key := range *l {
		_, failure := pool.Delete(key)
		err = errors.Join(err, failure)
	}
	*l = nil
	return err
}

// sumOver adds up a figure of every T in the pool.
func sumOver[T any](figure func(T) float64) func() float64 {
	return func() (sum float64) {
		pool.Range(func(_, value any) bool {
			if value, ok := value.(T); ok {
				sum += figure(value)
			}
			return true
		})
		return sum
	}
}

type (
	imageCacheKey int64
	captureKey    string
)

func (l *leases) imageCache(size int64) *images.Fitter {
	return lease(l, imageCacheKey(size), images.NewFitter(size))
}

// captureFile is the one writer of a path, however many handlers name it.
type captureFile struct {
	options capture.Options
	writer  atomic.Pointer[capture.Writer]
}

func (l *leases) captureFile(options capture.Options) (_ *captureFile, err error) {
	if options.Path, err = filepath.Abs(options.Path); err != nil {
		return nil, err
	}
	file := lease(l, captureKey(options.Path), new(captureFile))
	if file.options == options {
		return file, nil
	}
	writer, err := capture.Open(options)
	if err != nil {
		return nil, err
	}
	file.options = options
	if old := file.writer.Swap(writer); old != nil {
		return file, old.Close()
	}
	return file, nil
}

// Destruct flushes the file when its last handler is gone.
func (f *captureFile) Destruct() error {
	if writer := f.writer.Load(); writer != nil {
		return writer.Close()
	}
	return nil
}

func (f *captureFile) dropped() float64 {
	if writer := f.writer.Load(); writer != nil {
		return float64(writer.Dropped())
	}
	return 0
}
