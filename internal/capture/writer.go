package capture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The defaults for Options.
const (
	DefaultMaxBytes = 100 << 20
	DefaultKeep     = 10
)

const (
	maxQueuedBytes = 64 << 20
	// entryOverhead is charged for each entry, and so bounds their number too.
	entryOverhead = 4 << 10
	// closePatience is how long Close waits for a disk that takes nothing.
	closePatience = 5 * time.Second
)

// Options says where a Writer writes.
type Options struct {
	Path string
	// MaxBytes is the size at which the file is rotated. A record that is larger
	// gets a file of its own.
	MaxBytes int64
	// Keep is how many rotated files are kept.
	Keep int
}

// Writer appends entries to a capture. It is safe for concurrent use.
type Writer struct {
	maxQueued int64
	patience  time.Duration

	queue   chan queuedEntry
	closing sync.RWMutex // held for writing while queue is closed
	closed  bool

	queued, pending atomic.Int64 // bytes and entries not yet written
	dropped         atomic.Uint64

	done chan struct{}
	err  error // the first failure; read only after done
}

type queuedEntry struct {
	Entry
	size int64
}

// Open starts a Writer, which adds to the file if there is one.
func Open(options Options) (*Writer, error) {
	switch {
	case options.Path == "":
		return nil, errors.New("capture: no file is named")
	case options.MaxBytes < 0 || options.Keep < 0:
		return nil, errors.New("capture: the size and the number of files to keep cannot be negative")
	}
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	options.Keep = cmp.Or(options.Keep, DefaultKeep)
	file := &rotatingFile{Options: options}
	if err := file.open(); err != nil {
		return nil, fmt.Errorf("capture: %w", err)
	}
	return newWriter(file, maxQueuedBytes, closePatience), nil
}

func newWriter(file io.WriteCloser, maxQueued int64, patience time.Duration) *Writer {
	w := &Writer{
		maxQueued: maxQueued,
		patience:  patience,
		queue:     make(chan queuedEntry, maxQueued/entryOverhead+1),
		done:      make(chan struct{}),
	}
	go w.drain(file)
	return w
}

// Add queues a copy of the entry, and never waits for the disk. It returns
// false if the entry was dropped because the queue is full or closed.
func (w *Writer) Add(entry Entry) bool {
	size := entry.size()
	w.closing.RLock()
	defer w.closing.RUnlock()
	// An empty queue takes any entry, or the largest requests would never be seen.
	if total := w.queued.Add(size); w.closed || total > w.maxQueued && total != size {
		w.queued.Add(-size)
		w.dropped.Add(1)
		return false
	}
	entry.Header = entry.Header.Clone()
	entry.Body, entry.Error = bytes.Clone(entry.Body), bytes.Clone(entry.Error)
	entry.Findings = slices.Clone(entry.Findings)
	w.pending.Add(1)
	w.queue <- queuedEntry{entry, size} // has room for whatever the bytes allow
	return true
}

func (e Entry) size() int64 {
	size := entryOverhead + len(e.URL) + len(e.Body) + len(e.Error)
	for name, values := range e.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	for _, finding := range e.Findings {
		size += 48 + len(finding.Path) + len(finding.Message)
	}
	return int64(size)
}

func (w *Writer) drain(file io.WriteCloser) {
	defer close(w.done)
	const maxKeptBuffer = 4 << 20
	var line []byte
	for entry := range w.queue {
		var err error
		if line, err = entry.Record().AppendLine(line[:0]); err == nil {
			_, err = file.Write(line)
		}
		if err != nil {
			w.dropped.Add(1)
			w.err = cmp.Or(w.err, err)
		}
		if cap(line) > maxKeptBuffer {
			line = nil
		}
		w.queued.Add(-entry.size)
		w.pending.Add(-1)
	}
	w.err = cmp.Or(w.err, file.Close())
}

// Dropped returns how many entries were refused by Add or could not be written.
func (w *Writer) Dropped() uint64 { return w.dropped.Load() }

// Close writes what is queued and returns the first failure to write, if there
// was one. It gives up on a disk that has stopped taking anything.
func (w *Writer) Close() error {
	w.closing.Lock()
	if !w.closed {
		w.closed = true
		close(w.queue)
	}
	w.closing.Unlock()
	for {
		before := w.pending.Load()
		select {
		case <-w.done:
			if w.err != nil {
				return fmt.Errorf("capture: %w", w.err)
			}
			return nil
		case <-time.After(w.patience):
			if w.pending.Load() == before {
				return fmt.Errorf("capture: the file takes no more data; %d records were not written", before)
			}
		}
	}
}
