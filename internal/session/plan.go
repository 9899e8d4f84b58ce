package session

import (
	"bufio"
	"cmp"
	"hash/crc32"
	"io"
	"slices"
	"strings"
)

// edit replaces a stretch of the file. Bytes that no edit covers are copied.
type edit struct {
	at   int64
	size int
	text string
}

// plan is the repair of one file. With no edits the file is healthy.
type plan struct {
	report Report
	edits  []edit
	size   int64
	sum    uint32 // CRC-32 of the bytes that the plan was made from
}

// makePlan reads a file once, and its damaged lines again.
func makePlan(file io.ReaderAt, size int64) (*plan, error) {
	r := &reader{file: file, size: size}
	head, err := r.text(0, int(min(size, sniffSize)))
	if err != nil {
		return nil, err
	}
	head = strings.Clone(head)
	if err := sniff(head); err != nil {
		return nil, err
	}
	p := &plan{size: size}
	if err := p.fill(r); err == ErrNotJSONL { //nolint:errorlint // a wrapped one has its cause already
		return nil, whatElse(head)
	} else if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *plan) fill(r *reader) error {
	s, err := takeSurvey(r)
	if err != nil {
		return err
	}
	if err := p.salvage(r, s); err != nil {
		return err
	}
	format, err := s.format()
	if err != nil {
		return err
	}
	p.sum, p.report.Format, p.report.Records = r.sum, format, s.records
	if format == ClaudeCode || format == Pi && s.first.version >= 2 {
		p.relink(format, s.entries)
	}
	if s.records > 0 && !s.last.terminated() && !slices.Contains(s.damaged, s.last) {
		newline := s.newline
		if s.last.ending == "\r" {
			newline = "\n"
		}
		p.edits, p.report.NewlineAdded = append(p.edits, edit{p.size, 0, newline}), true
	}
	slices.SortStableFunc(p.edits, func(a, b edit) int { return cmp.Compare(a.at, b.at) })
	return nil
}

// apply writes the mended file. It fails if the original is no longer the one
// that was planned for, which its size and time may not show.
func (p *plan) apply(w io.Writer, original io.ReaderAt) error {
	sum := crc32.NewIEEE()
	in := bufio.NewReaderSize(io.TeeReader(io.NewSectionReader(original, 0, p.size), sum), int(min(p.size, bufferSize)))
	out := bufio.NewWriterSize(struct{ io.Writer }{w}, in.Size()) // hides ReadFrom, which would bypass the buffer
	var at int64
	for _, e := range p.edits {
		if _, err := io.CopyN(out, in, e.at-at); err != nil {
			return err
		}
		if _, err := in.Discard(e.size); err != nil {
			return err
		}
		if _, err := out.WriteString(e.text); err != nil {
			return err
		}
		at = e.at + int64(e.size)
	}
	if _, err := io.CopyN(out, in, p.size-at); err != nil {
		return err
	}
	if sum.Sum32() != p.sum {
		return ErrChanged
	}
	return out.Flush()
}
