// Package replay runs recorded requests through the rules and sums up the results.
package replay

import (
	"cmp"
	"context"
	"io"
	"iter"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/llm-hygiene/llm-hygiene/internal/replay/send"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/source"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// The window is how far reading may run ahead of the oldest unfinished request.
const (
	windowItems     = 512
	windowBytesEach = 4 << 20 // for each worker
	maxWindowBytes  = 16 << 20
)

// MaxWorkers is the most that the window can keep busy.
const MaxWorkers = windowItems

// Input is a file, or standard input.
type Input struct {
	Name string
	// Size is 0 if it is unknown.
	Size int64
	Open func() (io.ReadCloser, error)
}

// Options says how to replay, and which parts of each Result are wanted.
type Options struct {
	Policy Policy
	// Provider, if set, wins over what each record says.
	Provider *providers.Provider
	// Sender, if set, sends each request.
	Sender *send.Sender
	// Workers defaults to the number of cores.
	Workers int
	// ChangedOnly leaves requests that need no repair unsent and without a Line.
	ChangedOnly bool

	WantLine, WantDiff bool
}

type job struct {
	item   source.Item
	weight int64
	result chan *Result
}

// Run calls report with each result, in the order of the inputs and on the
// caller's goroutine. It stops at report's first error or when ctx ends.
func Run(ctx context.Context, inputs []Input, options Options, report func(*Result) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()

	count := cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	windowBytes := min(count*windowBytesEach, maxWindowBytes)
	window := semaphore.NewWeighted(int64(windowBytes))
	todo, ordered := make(chan *job, windowItems+2), make(chan *job, windowItems)
	// Nobody waits for the reader, which a silent pipe can block for ever.
	go func() {
		defer close(ordered)
		for item := range items(inputs) {
			// Two items of any size fit, so that large ones are worked on side by side.
			j := &job{item, int64(min(item.Size(), windowBytes/2)), make(chan *Result, 1)}
			if window.Acquire(ctx, j.weight) != nil {
				return
			}
			select {
			case ordered <- j:
				todo <- j // has room for all of ordered and the job being reported
			case <-ctx.Done():
				return
			}
		}
	}()
	for range count {
		workers.Go(func() {
			for j, ok := receive(ctx, todo); ok; j, ok = receive(ctx, todo) {
				j.result <- options.replay(ctx, j.item)
			}
		})
	}

	for j, ok := receive(ctx, ordered); ok; j, ok = receive(ctx, ordered) {
		result, ok := receive(ctx, j.result)
		if !ok {
			break
		}
		if err := report(result); err != nil {
			return err
		}
		window.Release(j.weight)
	}
	return ctx.Err()
}

func receive[T any](ctx context.Context, from <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-from:
	case <-ctx.Done():
	}
	return value, ok && ctx.Err() == nil
}

func items(inputs []Input) iter.Seq[source.Item] {
	return func(yield func(source.Item) bool) {
		for _, input := range inputs {
			if !input.split(yield) {
				return
			}
		}
	}
}

func (input Input) split(yield func(source.Item) bool) bool {
	stream, err := input.Open()
	if err != nil {
		return yield(source.Failed(input.Name, 1, err))
	}
	defer stream.Close()
	for item := range source.Split(input.Name, stream) {
		if !yield(item) {
			return false
		}
	}
	return true
}
