package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// spansLines matches the start of a list of objects, or of an indented object.
var spansLines = regexp.MustCompile(`^\s*(\[\s*[{\]]|\{[ \t\r]*\n\s*")`)

// isDocument tells JSON whose line breaks mean nothing from JSON Lines. When in
// doubt it says no, since after a bad line it is clear where to go on.
func (s *splitter) isDocument() bool {
	head, _ := s.in.Peek(16 << 10)
	if spansLines.Match(head) {
		return true
	}
	decoder := json.NewDecoder(bytes.NewReader(head))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return false
	}
	for {
		key, err := decoder.Token()
		if key == "log" || key == "requests" {
			open, _ := decoder.Token()
			return open == json.Delim('{') || open == json.Delim('[')
		}
		if err != nil || key == "url" || key == "body" || key == json.Delim('}') || decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
}

// documents reads values up to the end of the stream, and never holds more than
// one element of their lists. It only counts brackets: Item.Request checks the rest.
func (s *splitter) documents() error {
	for {
		next, err := s.peek()
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF) && s.atEnd():
			return nil
		case err != nil:
		case next == '[':
			err = s.list()
		case next == '{':
			err = s.object()
		default:
			err = unexpected("an object or a list")
		}
		if err != nil {
			return err
		}
	}
}

func unexpected(wanted string) error {
	return fmt.Errorf("invalid JSON: expected %s; the rest of the file was not read", wanted)
}

func (s *splitter) atEnd() bool {
	_, err := s.in.Peek(1)
	return errors.Is(err, io.EOF)
}

// object reads a HAR file or a batch, or else one record over several lines.
func (s *splitter) object() error {
	line, record, hasList := s.line, []byte("{"), false
	err := s.members(func(key string, next byte) error {
		switch {
		case key == `"requests"` && next == '[':
			hasList = true
			return s.list()
		case key == `"log"` && next == '{':
			return s.members(func(key string, next byte) error {
				if key == `"entries"` && next == '[' {
					hasList = true
					return s.list()
				}
				_, err := s.value()
				return err
			})
		}
		value, err := s.value()
		record = s.collect(s.collect(record, []byte(key+":")), append(value, ','))
		return err
	})
	if err != nil || hasList {
		return err
	}
	return s.emit(line, 0, append(bytes.TrimSuffix(record, []byte(",")), '}'))
}

func (s *splitter) list() error {
	entry := 0
	return s.children(']', func() error {
		line := s.line
		text, err := s.value()
		if err != nil {
			return err
		}
		entry++
		return s.emit(line, entry, text)
	})
}

// members calls read with each key, as written, and the first byte of its value.
func (s *splitter) members(read func(key string, next byte) error) error {
	return s.children('}', func() error {
		key, err := s.value()
		if err != nil {
			return err
		}
		next, err := s.peek()
		if err != nil {
			return err
		}
		if next != ':' {
			return unexpected("a colon")
		}
		s.skip(1)
		if next, err = s.peek(); err != nil {
			return err
		}
		return read(string(key), next)
	})
}

// children calls read at each child of the container that opens here.
func (s *splitter) children(closer byte, read func() error) error {
	s.skip(1)
	for separated := true; ; {
		next, err := s.peek()
		switch {
		case err != nil:
			return err
		case next == closer:
			s.skip(1)
			return nil
		case next == ',':
			s.skip(1)
			separated = true
		case !separated:
			return unexpected("a comma or a closing bracket")
		default:
			if err := read(); err != nil {
				return err
			}
			separated = false
		}
	}
}

// buffered returns the bytes that have been read ahead, at least one.
func (s *splitter) buffered() ([]byte, error) {
	if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return s.in.Peek(s.in.Buffered())
}

func (s *splitter) skip(n int) {
	skipped, _ := s.in.Peek(n) // they are buffered
	s.line += bytes.Count(skipped, []byte("\n"))
	_, _ = s.in.Discard(n)
}

// peek skips white space and returns the byte after it.
func (s *splitter) peek() (byte, error) {
	for {
		ahead, err := s.buffered()
		if err != nil {
			return 0, err
		}
		rest := bytes.TrimLeft(ahead, " \t\r\n")
		if s.skip(len(ahead) - len(rest)); len(rest) > 0 {
			return rest[0], nil
		}
	}
}

func (s *splitter) value() (text []byte, err error) {
	var scanner valueScanner
	for {
		ahead, err := s.buffered()
		if err != nil {
			return nil, err
		}
		n, ended := scanner.scan(ahead)
		text = s.collect(text, ahead[:n])
		if s.skip(n); ended && len(text) == 0 {
			return nil, unexpected("a value")
		} else if ended {
			return text, nil
		}
	}
}

// valueScanner finds the end of a value that arrives in pieces.
type valueScanner struct {
	depth             int
	inString, escaped bool
}

func (v *valueScanner) scan(piece []byte) (n int, ended bool) {
	for i, c := range piece {
		switch {
		case v.escaped:
			v.escaped = false
		case v.inString:
			v.escaped = c == '\\'
			// No string spans lines, so a lost quote spoils one entry only.
			if v.inString = c != '"' && c != '\n'; !v.inString && v.depth == 0 {
				return i + 1, true
			}
		case c == '"':
			v.inString = true
		case c == '{' || c == '[':
			v.depth++
		case v.depth == 0 && (c == ',' || c == '}' || c == ']' || c <= ' '):
			return i, true
		case c == '}' || c == ']':
			if v.depth--; v.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(piece), false
}
