package proxy

import (
	"net"
	"sync"
	"time"
)

const (
	// fullRecord is the most plaintext that a TLS record holds.
	fullRecord = 16 << 10
	batchSize  = 256 << 10
	// batchDelay is how long a full record waits if nothing follows it.
	batchDelay = time.Millisecond
)

var batches = sync.Pool{New: func() any { return new([batchSize]byte) }}

// recordConn lies below TLS, which makes a system call for each record. More
// nearly always follows a full record, so those are gathered and go out together
// with the first short one. Like a socket, it may report a failure one write late.
type recordConn struct {
	net.Conn

	mu sync.Mutex
	// batch is nil unless it holds something, so an idle connection costs no memory.
	batch []byte
	timer *time.Timer
	err   error
}

func newRecordConn(conn net.Conn) *recordConn {
	c := &recordConn{Conn: conn}
	c.timer = time.AfterFunc(batchDelay, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.flush()
	})
	return c
}

func (c *recordConn) Write(record []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.batch)+len(record) > batchSize {
		c.flush()
	}
	if c.err != nil {
		return 0, c.err
	}
	last := len(record) < fullRecord || len(record) > batchSize
	if c.batch == nil {
		if last {
			return c.Conn.Write(record)
		}
		c.batch = batches.Get().(*[batchSize]byte)[:0]
		c.timer.Reset(batchDelay)
	}
	c.batch = append(c.batch, record...)
	if last {
		c.flush()
	}
	if c.err != nil {
		return 0, c.err
	}
	return len(record), nil
}

func (c *recordConn) flush() {
	if c.batch == nil {
		return
	}
	c.timer.Stop()
	_, c.err = c.Conn.Write(c.batch)
	batches.Put((*[batchSize]byte)(c.batch[:batchSize]))
	c.batch = nil
}
