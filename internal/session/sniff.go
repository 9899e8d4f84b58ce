package session

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

var (
	// ErrNotJSONL means that dropping the invalid lines would destroy the file.
	ErrNotJSONL = errors.New("not JSON Lines")
	// ErrNoHeader means that a pi session does not start with its header.
	ErrNoHeader = errors.New(`this pi session has lost its header: put a line like ` +
		`{"type":"session","version":3,"id":"...","timestamp":"...","cwd":"..."} first, and run again`)

	errUTF16  = fmt.Errorf("%w: the text is UTF-16 or UTF-32; convert it to UTF-8", ErrNotJSONL)
	errBinary = fmt.Errorf("%w: the file holds binary data", ErrNotJSONL)
	errPretty = fmt.Errorf("%w: the file is pretty-printed JSON, with a value spread over several lines", ErrNotJSONL)
	errText   = fmt.Errorf("%w: most of its lines are not JSON", ErrNotJSONL)
	errEmpty  = fmt.Errorf("%w: no whole record is left in it", ErrNotJSONL)
)

const sniffSize = 64 << 10

// sniff refuses a file whose first bytes show that it is something else.
func sniff(head string) error {
	if wide(head) {
		return errUTF16
	}
	head = strings.TrimLeft(strings.TrimPrefix(head, bom), whitespace)
	first, rest, _ := strings.Cut(head, "\n")
	switch first = strings.Trim(first, "\x00"); {
	case first == "" || valid(first):
	case !oneOf(first[0], "{["):
		// An archive or a database can hold JSON lines behind its own header.
		if strings.Count(strings.Join(strings.FieldsFunc(first, isNUL), "\x00"), "\x00") > 1 {
			return errBinary
		}
	case spread(head, len(head)-len(rest)):
		return errPretty
	}
	return nil
}

func isNUL(r rune) bool { return r == 0 }

// wide recognises UTF-16 and UTF-32 by a BOM, or by the NULs that pad ASCII.
func wide(head string) bool {
	if strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff") || strings.HasPrefix(head, "\x00\x00\xfe\xff") {
		return true
	}
	var pattern [8]byte
	for i := range min(len(head), len(pattern)) {
		pattern[i] = '0' + min(head[i], 1)
	}
	switch string(pattern[:]) {
	case "10101010", "01010101", "10001000", "00010001":
		return true
	}
	return false
}

// spread tells a value laid out over several lines from a cut-off record that
// the next line happens to continue. The second line starts at second.
func spread(head string, second int) bool {
	end, whole := validUntil(head, 0)
	if end <= second {
		return false
	}
	if whole && blank(head[end:]) {
		return true
	}
	lines := 0
	for text := range strings.Lines(head[:end]) {
		if !blank(text) {
			lines++
		}
	}
	indented := oneOf(head[second], " \t")
	return indented && (lines > 2 || end == len(head)) || lines > 2 && oneOf(nextByte(head, second), `"`)
}

// whatElse names the cause for a file that has proved to hold too few records.
func whatElse(head string) error {
	text := strings.TrimPrefix(head, bom)
	switch {
	case strings.Trim(text, "\x00"+whitespace) == "":
		return fmt.Errorf("%w, only NUL bytes", errEmpty)
	case strings.HasPrefix(text, `{"type":"session"`):
		return ErrNoHeader
	case nextByte(text, 0) == '{':
		return errEmpty
	case strings.ContainsFunc(text, isNUL) || !utf8.ValidString(text[:strings.LastIndexByte(text, '\n')+1]):
		return errBinary
	}
	return errText
}
