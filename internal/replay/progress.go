package replay

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

const progressInterval = 200 * time.Millisecond

// Progress keeps a status line on a terminal. A nil Progress shows nothing.
// Its methods are for one goroutine, though the inputs are read on another.
type Progress struct {
	terminal io.Writer
	read     atomic.Int64
	total    int64 // 0 if an input's size is unknown
	drawn    time.Time
	visible  bool
}

// NewProgress makes the inputs count what is read from them.
func NewProgress(terminal io.Writer, inputs []Input) *Progress {
	p := &Progress{terminal: terminal, drawn: time.Now()}
	known := true
	for i, input := range inputs {
		p.total, known = p.total+input.Size, known && input.Size > 0
		inputs[i].Open = func() (io.ReadCloser, error) {
			stream, err := input.Open()
			return countingReader{stream, &p.read}, err
		}
	}
	if !known {
		p.total = 0
	}
	return p
}

type countingReader struct {
	io.ReadCloser
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.count.Add(int64(n))
	return n, err
}

// Update draws the line, unless it was drawn a moment ago.
func (p *Progress) Update(counts Counts) {
	if p == nil || time.Since(p.drawn) < progressInterval {
		return
	}
	read := p.read.Load()
	line := fmt.Sprintf("%s, %s repaired, %s read", plural(counts.Requests, "request", ""), Number(counts.Repaired), humanize.Bytes(uint64(read)))
	if p.total > 0 {
		line += fmt.Sprintf(" (%d%%)", min(100*read/p.total, 100))
	}
	fmt.Fprint(p.terminal, "\r\x1b[K"+line)
	p.drawn, p.visible = time.Now(), true
}

// Clear makes way for other text.
func (p *Progress) Clear() {
	if p != nil && p.visible {
		fmt.Fprint(p.terminal, "\r\x1b[K")
		p.visible = false
	}
}
