package proxy

import (
	"bytes"
	"errors"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type writeLog struct {
	net.Conn
	mu     sync.Mutex
	writes [][]byte
	err    error
}

func (w *writeLog) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writes = append(w.writes, bytes.Clone(p))
	return len(p), w.err
}

func TestRecordsArriveWholeInFewWrites(t *testing.T) {
	const full = fullRecord + 22
	for name, c := range map[string]struct {
		sizes         []int
		atOnce, later int
	}{
		"short ones":            {[]int{100, 100}, 2, 2},
		"full ones, then short": {[]int{full, full, full, 100}, 1, 1},
		"a full one last":       {[]int{100, full, full}, 1, 2},
		"more than a batch":     {[]int{batchSize - 10, full, 100}, 2, 2},
		"larger than a batch":   {[]int{full, batchSize + 1}, 2, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log writeLog
			var want []byte
			conn := newRecordConn(&log)
			for i, size := range c.sizes {
				record := bytes.Repeat([]byte{byte(i)}, size)
				want = append(want, record...)
				if n, err := conn.Write(record); n != size || err != nil {
					t.Fatalf("%s: wrote %d of %d: %v", name, n, size, err)
				}
				clear(record) // TLS reuses it
			}
			log.mu.Lock()
			atOnce := len(log.writes)
			log.mu.Unlock()
			time.Sleep(batchDelay)
			synctest.Wait()
			if atOnce != c.atOnce || len(log.writes) != c.later || !bytes.Equal(bytes.Join(log.writes, nil), want) {
				t.Errorf("%s: %d writes at once and %d in the end, or other bytes", name, atOnce, len(log.writes))
			}
		})
	}
}

func TestNothingFollowsALostBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := writeLog{err: net.ErrClosed}
		conn := newRecordConn(&log)
		if _, err := conn.Write(make([]byte, fullRecord)); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * batchDelay)
		if _, err := conn.Write([]byte("more")); !errors.Is(err, net.ErrClosed) || len(log.writes) != 1 {
			t.Errorf("got %v after %d writes", err, len(log.writes))
		}
	})
}
