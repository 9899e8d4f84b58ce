package body

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
)

const growth = 4

// Read reads an upload to its end. declared is its Content-Length, or -1.
// interrupt must make a blocked read of source fail; another goroutine calls it.
func (c *Claim) Read(ctx context.Context, source io.Reader, declared int64, interrupt func()) (*Buffer, error) {
	if declared > c.limits.Body {
		return nil, ErrTooLarge
	}
	// One spare byte leaves room for the read that reports the end.
	whole := int(c.limits.Body) + 1
	if declared >= 0 {
		whole = int(declared) + 1
	}
	var data []byte
	charged := 0
	// A declared length is only a promise, so it is trusted only while memory is plentiful.
	if declared >= small && c.takeIfBelow(c.limits.InFlight/4, capacityFor(whole)) {
		data = allocate(whole)
		charged = cap(data)
	} else {
		data = allocate(min(whole, small))
	}
	for {
		var err error
		if charged > 0 && interrupt != nil {
			data, err = c.fillWatched(data, source, interrupt)
		} else {
			data, err = fill(data, source, cap(data))
		}
		switch {
		case len(data) >= whole:
			err = ErrTooLarge
		case errors.Is(err, io.EOF):
			if charged == 0 {
				c.force(cap(data))
			}
			return c.newBuffer(data, data), nil
		}
		var larger []byte
		if err == nil {
			larger, err = c.grow(ctx, data, whole, declared >= 0)
		}
		recycle(data)
		c.give(charged)
		if err != nil {
			return nil, err
		}
		data, charged = larger, cap(larger)
	}
}

// grow returns a larger copy of data. Once half the budget is in use, a body of
// known length waits for all that it needs, so that half-read ones do not fill it.
func (c *Claim) grow(ctx context.Context, data []byte, whole int, known bool) ([]byte, error) {
	size := min(len(data)*growth, whole)
	if !c.takeIfBelow(c.limits.InFlight/2, capacityFor(size)) {
		if known {
			size = whole
		}
		if err := c.take(ctx, capacityFor(size)); err != nil {
			return nil, err
		}
	}
	return append(allocate(size), data...), nil
}

func (c *Claim) fillWatched(data []byte, source io.Reader, interrupt func()) (_ []byte, err error) {
	c.watch(interrupt)
	for err == nil && len(data) < cap(data) && !c.evicted.Load() {
		data, err = fill(data, source, min(len(data)+cap(data)/progressShare+1, cap(data)))
		c.noteProgress()
	}
	c.unwatch()
	if c.evicted.Load() {
		err = ErrStalled
	}
	return data, err
}

// fill reads into data's spare capacity until it holds atLeast bytes. Unlike
// io.ReadAtLeast, it keeps the end of a body apart from a body cut short.
func fill(data []byte, source io.Reader, atLeast int) ([]byte, error) {
	for len(data) < atLeast {
		n, err := source.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if err != nil {
			return data, err
		}
	}
	return data, nil
}

// Decompress returns the content of a body in a Content-Encoding.
func (c *Claim) Decompress(ctx context.Context, compressed *Buffer, encoding string) (*Buffer, error) {
	if strings.EqualFold(encoding, "zstd") {
		if plain := c.unzstdAtOnce(compressed.Bytes()); plain != nil {
			return plain, nil
		}
	}
	source, err := Decoder(encoding, bytes.NewReader(compressed.Bytes()))
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return c.Read(ctx, source, -1, nil)
}

// Rewrite waits for room for about size bytes and calls write, which may build
// a new body in a slice from alloc. It returns nil if write does.
func (c *Claim) Rewrite(ctx context.Context, size int, write func(alloc func(capacity int) []byte) []byte) (*Buffer, error) {
	if size > small {
		if err := c.take(ctx, size); err != nil {
			return nil, err
		}
		defer c.give(size)
	}
	var memory []byte
	content := write(func(capacity int) []byte {
		// An earlier slice may still be in use, so it is left to the garbage collector.
		memory = allocate(capacity)
		return memory
	})
	if content == nil {
		recycle(memory)
		return nil, nil
	}
	c.force(cap(memory))
	return c.newBuffer(memory, content), nil
}

func (c *Claim) newBuffer(memory, content []byte) *Buffer {
	buffer := &Buffer{claim: c, memory: memory, content: content}
	c.buffers = append(c.buffers, buffer)
	return buffer
}
