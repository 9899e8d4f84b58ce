package body

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

var errCutOff = errors.New("the request body is no longer available")

// Buffer is one body. Its memory is reused when its owner has released it and
// its readers have finished, or when its Claim is closed. An HTTP transport may
// go on reading after the handler has returned, and may never call Close, so a
// reader that is still open by then is cut off.
type Buffer struct {
	claim *Claim
	// memory is what was allocated and charged; content usually lies in it.
	memory, content []byte

	mu       sync.Mutex
	released bool
	readers  int
	copying  int
	cut      bool
	freed    bool
}

// Bytes returns the content. It is valid until Release.
func (b *Buffer) Bytes() []byte { return b.content }

// Release gives up the owner's hold. Open readers can still read to the end.
func (b *Buffer) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.released = true
	b.freeIfUnused()
}

// Open returns a new reader of the whole content.
func (b *Buffer) Open() (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.freed || b.cut {
		return nil, errCutOff
	}
	if cap(b.memory) <= small && len(b.content) <= small {
		// Never reused. net/http knows this type, and sends it in one write with the headers.
		return io.NopCloser(bytes.NewReader(b.content)), nil
	}
	b.readers++
	return &Reader{buffer: b, size: len(b.content)}, nil
}

func (b *Buffer) cutOff() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cut = true
	b.freeIfUnused()
}

func (b *Buffer) freeIfUnused() {
	if b.freed || b.copying > 0 || !b.cut && (!b.released || b.readers > 0) {
		return
	}
	recycle(b.memory)
	b.claim.give(cap(b.memory))
	b.freed, b.memory, b.content = true, nil, nil
}

// Reader reads a Buffer once.
type Reader struct {
	buffer       *Buffer
	offset, size int
	finished     bool
}

func (r *Reader) Read(p []byte) (int, error) {
	return r.consume(func(rest []byte) (int, error) { return copy(p, rest), nil })
}

// Len returns the number of bytes that are still to be read.
func (r *Reader) Len() int { return r.size - r.offset }

// WriteTo writes the rest in one call, without copying it.
func (r *Reader) WriteTo(w io.Writer) (int64, error) {
	if r.Len() == 0 {
		return 0, nil
	}
	n, err := r.consume(w.Write)
	return int64(n), err
}

// consume lends the unread bytes to use. It does not hold the lock meanwhile,
// so that a write to a stalled upstream cannot block whoever cuts us off.
func (r *Reader) consume(use func(rest []byte) (int, error)) (int, error) {
	if r.Len() == 0 {
		return 0, io.EOF
	}
	b := r.buffer
	b.mu.Lock()
	if b.cut || r.finished {
		b.mu.Unlock()
		return 0, errCutOff
	}
	rest := b.content[r.offset:]
	b.copying++
	b.mu.Unlock()

	n, err := use(rest)
	r.offset += n

	b.mu.Lock()
	defer b.mu.Unlock()
	b.copying--
	if r.Len() == 0 {
		r.finish()
	}
	b.freeIfUnused()
	return n, err
}

// Close may be called while another goroutine reads.
func (r *Reader) Close() error {
	r.buffer.mu.Lock()
	defer r.buffer.mu.Unlock()
	r.finish()
	r.buffer.freeIfUnused()
	return nil
}

func (r *Reader) finish() {
	if !r.finished {
		r.finished = true
		r.buffer.readers--
	}
}
