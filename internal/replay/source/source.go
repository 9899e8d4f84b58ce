// Package source reads recorded requests: captures, HAR, and the batch files of
// OpenAI and Anthropic. Split cuts a stream into items, cheaply and in order;
// Item.Request does the rest and can run on any goroutine.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxItemBytes leaves room for the largest body that the proxy takes, escaped.
const MaxItemBytes = 256 << 20

const bufferSize = 256 << 10

// Position says where an item begins.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Entry counts the elements of a list, which may all be on one line.
	Entry int `json:"entry,omitempty"`
}

func (p Position) String() string {
	place := p.File + ":" + strconv.Itoa(p.Line)
	if p.Entry > 0 {
		place += " entry " + strconv.Itoa(p.Entry)
	}
	return place
}

// Item is one line or list element, not yet parsed.
type Item struct {
	Position
	text []byte
	err  error
}

// Failed returns an item that stands for a part of a file that cannot be read.
func Failed(name string, line int, err error) Item {
	return Item{Position: Position{File: name, Line: line}, err: err}
}

// Size returns the memory that the item holds.
func (item Item) Size() int { return len(item.text) }

// Split yields the items of a stream, which may be gzipped. What cannot be read
// becomes an item whose Request fails.
func Split(name string, stream io.Reader) iter.Seq[Item] {
	return split(name, stream, MaxItemBytes)
}

func split(name string, stream io.Reader, limit int) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		s := &splitter{name: name, line: 1, limit: limit, yield: yield}
		err := s.open(stream)
		if err == nil && s.isDocument() {
			err = s.documents()
		} else if err == nil {
			err = s.lines()
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file ends too early")
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Failed(name, s.line, err))
		}
	}
}

var errStopped = errors.New("no more items are wanted")

type splitter struct {
	in    *bufio.Reader
	name  string
	line  int
	limit int
	yield func(Item) bool
}

func (s *splitter) open(stream io.Reader) error {
	s.in = bufio.NewReaderSize(&stickyReader{Reader: stream}, bufferSize)
	if head, _ := s.in.Peek(2); string(head) == "\x1f\x8b" {
		plain, err := gzip.NewReader(s.in)
		if err != nil {
			return err
		}
		s.in = bufio.NewReaderSize(&stickyReader{Reader: plain}, bufferSize)
	}
	if head, _ := s.in.Peek(1); len(head) > 0 && head[0] >= 0xef {
		text := transform.NewReader(s.in, unicode.BOMOverride(transform.Nop))
		s.in = bufio.NewReaderSize(text, bufferSize)
	}
	return nil
}

// stickyReader repeats an error, which bufio forgets once a Peek has seen it.
type stickyReader struct {
	io.Reader
	err error
}

func (r *stickyReader) Read(p []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.Reader.Read(p)
	}
	return n, r.err
}

// collect appends to an item's text, and stops once that is past the limit.
func (s *splitter) collect(text, more []byte) []byte {
	if len(text) > s.limit {
		return text
	}
	if need := len(text) + len(more); len(text) > 0 && need > cap(text) {
		text = append(make([]byte, 0, max(need, min(2*need, s.limit+bufferSize))), text...)
	}
	return append(text, more...)
}

func (s *splitter) emit(line, entry int, text []byte) error {
	item := Item{Position: Position{s.name, line, entry}, text: text}
	if len(text) > s.limit {
		item.text, item.err = nil, fmt.Errorf("the record is larger than %d MiB", s.limit>>20)
	}
	if !s.yield(item) {
		return errStopped
	}
	return nil
}

func (s *splitter) lines() error {
	for ; ; s.line++ {
		var text []byte
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			part, err = s.in.ReadSlice('\n')
			text = s.collect(text, part)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// Files that were joined have a byte order mark in the middle.
		if len(text) <= s.limit {
			text = bytes.TrimRight(bytes.TrimPrefix(text, []byte("\ufeff")), " \t\r\n")
		}
		if len(text) > 0 {
			if err := s.emit(s.line, 0, text); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}
