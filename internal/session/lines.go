package session

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"strings"
	"unsafe"
)

const (
	bom        = "\xef\xbb\xbf"
	whitespace = " \t\r\n"
	bufferSize = 256 << 10
)

// line is where a line of the file lies, without its ending.
type line struct {
	number int
	at     int64
	size   int
	ending string // "\n" or "\r\n"; at the end of the file also "\r" or ""
}

func (l line) terminated() bool { return strings.HasSuffix(l.ending, "\n") }

// reader hands out a file's text in buffers that it reuses, so that memory
// follows the longest line. A caller must clone whatever it keeps.
type reader struct {
	file io.ReaderAt
	size int64
	long []byte
	sum  uint32 // CRC-32 of what lines has read
	err  error  // why lines stopped early
}

// lines yields every line with its text. A BOM belongs to no line.
func (r *reader) lines() iter.Seq2[line, string] {
	return func(yield func(line, string) bool) {
		in := bufio.NewReaderSize(io.NewSectionReader(r.file, 0, r.size), int(min(r.size+1, bufferSize)))
		for number, at := 1, int64(0); at < r.size; number++ {
			var text string
			if text, r.err = r.nextLine(in, at); r.err != nil {
				return
			}
			l := line{number: number, at: at}
			at += int64(len(text))
			if number == 1 && strings.HasPrefix(text, bom) {
				text, l.at = text[len(bom):], int64(len(bom))
			}
			for _, ending := range [...]string{"\r\n", "\n", "\r"} {
				if strings.HasSuffix(text, ending) {
					l.ending = ending
					break
				}
			}
			l.size = len(text) - len(l.ending)
			if !yield(l, text[:l.size]) {
				return
			}
		}
	}
}

// nextLine measures a line that outgrows the buffer and then reads it again,
// which spares the copies that growing a buffer would leave behind.
func (r *reader) nextLine(in *bufio.Reader, at int64) (string, error) {
	for size := 0; ; {
		chunk, err := in.ReadSlice('\n')
		r.sum = crc32.Update(r.sum, crc32.IEEETable, chunk)
		size += len(chunk)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && !errors.Is(err, io.EOF):
			return "", err
		case size == 0:
			return "", ErrChanged
		case size == len(chunk):
			return borrow(chunk), nil
		default:
			return r.text(at, size)
		}
	}
}

// text reads a stretch of the file.
func (r *reader) text(at int64, size int) (string, error) {
	if size > cap(r.long) {
		r.long = make([]byte, size+size/8)
	}
	if n, err := r.file.ReadAt(r.long[:size], at); n < size {
		if errors.Is(err, io.EOF) {
			err = ErrChanged
		}
		return "", err
	}
	return borrow(r.long[:size]), nil
}

func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func skipSpace(text string, i int) int {
	for i < len(text) && text[i] <= ' ' && strings.IndexByte(whitespace, text[i]) >= 0 {
		i++
	}
	return i
}

func blank(text string) bool { return skipSpace(text, 0) == len(text) }

// nextByte is the first byte from i on that is not white space, or 0.
func nextByte(text string, i int) byte {
	if i = skipSpace(text, i); i < len(text) {
		return text[i]
	}
	return 0
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
