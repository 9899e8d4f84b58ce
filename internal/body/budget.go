package body

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Errors of a Claim.
var (
	ErrBusy     = errors.New("too many bytes of request bodies are in flight")
	ErrStalled  = errors.New("the upload stalled while others waited for its memory")
	ErrTooLarge = errors.New("the body is too large")
)

// While others wait, an upload must fill 1/progressShare of its buffer in every
// stallTime, or it loses the buffer.
const (
	stallTime     = 3 * time.Second
	progressShare = 64
)

// Limits are what one handler allows.
type Limits struct {
	// Body limits one body, before and after decompression.
	Body int64
	// InFlight limits all bodies together.
	InFlight int64
	// Wait is how long a request waits for room.
	Wait time.Duration
}

// Budget counts the bytes of the bodies in memory. The zero value is ready to use.
type Budget struct {
	mu      sync.Mutex
	used    int64
	waiting []*waiter
	uploads map[*Claim]struct{}
	// exceeding is the one request that is let past the limit.
	exceeding *Claim
}

type waiter struct {
	claim   *Claim
	size    int64
	granted chan struct{}
}

// Used returns the bytes in flight.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Claim is one request's share of a Budget. Its methods are for one goroutine.
type Claim struct {
	budget  *Budget
	limits  Limits
	buffers []*Buffer

	// Guarded by the budget's mutex.
	held      int64
	interrupt func()

	progressed atomic.Pointer[time.Time]
	evicted    atomic.Bool
}

// Claim starts a request. The caller must Close it.
func (b *Budget) Claim(limits Limits) *Claim {
	return &Claim{budget: b, limits: limits}
}

// Close cuts off every reader and gives back all the memory.
func (c *Claim) Close() {
	for _, buffer := range c.buffers {
		buffer.cutOff()
	}
}

// takeIfBelow takes size bytes unless that would bring the total above line.
func (c *Claim) takeIfBelow(line int64, size int) bool {
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.used+int64(size) > line {
		return false
	}
	c.add(int64(size))
	return true
}

// force takes size bytes whatever the limit.
func (c *Claim) force(size int) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	c.add(int64(size))
}

func (c *Claim) give(size int) {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	c.add(-int64(size))
	if c.held == 0 && c.budget.exceeding == c {
		c.budget.exceeding = nil
	}
	c.budget.admit()
}

func (c *Claim) add(size int64) {
	c.held += size
	c.budget.used += size
}

// take waits for size bytes.
func (c *Claim) take(ctx context.Context, size int) error {
	if c.takeIfBelow(c.limits.InFlight, size) {
		return nil
	}
	b := c.budget
	w := &waiter{c, int64(size), make(chan struct{})}
	b.mu.Lock()
	b.waiting = append(b.waiting, w)
	// Whoever holds the most is nearest to finishing and giving it all back.
	slices.SortStableFunc(b.waiting, func(x, y *waiter) int { return cmp.Compare(y.claim.held, x.claim.held) })
	b.admit()
	b.mu.Unlock()

	ctx, cancel := context.WithTimeoutCause(ctx, c.limits.Wait, ErrBusy)
	defer cancel()
	patrol := time.NewTicker(stallTime / 6)
	defer patrol.Stop()
	for {
		select {
		case <-w.granted:
			return nil
		case <-patrol.C:
			b.evictStalled(w.size)
		case <-ctx.Done():
			if b.withdraw(w) {
				return context.Cause(ctx)
			}
			return nil
		}
	}
}

// admit grants what fits. When the requests that wait hold so much that the first
// could never fit, none would finish, so one at a time may exceed the limit.
func (b *Budget) admit() {
	var stuck int64
	b.waiting = slices.DeleteFunc(b.waiting, func(w *waiter) bool {
		if b.used+w.size > w.claim.limits.InFlight && w.claim != b.exceeding {
			stuck += w.claim.held
			return false
		}
		w.grant()
		return true
	})
	if len(b.waiting) == 0 || b.exceeding != nil {
		return
	}
	first := b.waiting[0]
	// Some small requests are always running, so their share cannot be waited for.
	if limit := first.claim.limits.InFlight; stuck+first.size > limit-min(b.used-stuck, limit/8) {
		b.exceeding = first.claim
		first.grant()
		b.waiting = slices.Delete(b.waiting, 0, 1)
	}
}

func (w *waiter) grant() {
	w.claim.add(w.size)
	close(w.granted)
}

// withdraw reports false if w was granted in the meantime.
func (b *Budget) withdraw(w *waiter) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.waiting, w)
	if i >= 0 {
		b.waiting = slices.Delete(b.waiting, i, i+1)
	}
	return i >= 0
}

// evictStalled ends stalled uploads that together hold about size bytes.
func (b *Budget) evictStalled(size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for c := range b.uploads {
		if size > 0 && time.Since(*c.progressed.Load()) > stallTime {
			size -= c.held
			delete(b.uploads, c)
			c.evicted.Store(true)
			c.interrupt()
		}
	}
}

// watch lets others call interrupt if the upload stalls, until unwatch returns.
func (c *Claim) watch(interrupt func()) {
	c.noteProgress()
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.uploads == nil {
		b.uploads = map[*Claim]struct{}{}
	}
	c.interrupt = interrupt
	b.uploads[c] = struct{}{}
}

func (c *Claim) unwatch() {
	c.budget.mu.Lock()
	defer c.budget.mu.Unlock()
	delete(c.budget.uploads, c)
}

func (c *Claim) noteProgress() { c.progressed.Store(new(time.Now())) }
