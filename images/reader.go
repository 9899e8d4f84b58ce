package images

import (
	"strings"
	"unsafe"

	"github.com/segmentio/asm/base64"
)

// blanks may stand anywhere in base64 text.
const blanks = "\n\r\t "

// Values in sextets that are no digit.
const (
	blank   = 0x40
	padding = 0x80
	illegal = 0xc0
)

// sextets maps the characters of both base64 alphabets to their values.
var sextets = func() (table [256]byte) {
	for i := range table {
		table[i] = illegal
	}
	for i, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[c] = byte(i)
	}
	table['-'], table['_'], table['='] = 62, 63, padding
	for _, c := range blanks {
		table[c] = blank
	}
	return table
}()

// reader gives random access to a file, held either as bytes or as base64
// text, so that one parser per format serves both. A read that fails gives
// zero and sets failed.
type reader struct {
	raw  []byte
	text string

	// wrapped text may hold blanks, so digits have to be counted: digits is
	// the number of them in text[:pos].
	wrapped     bool
	pos, digits int

	failed bool
}

// digit returns the value of the nth base64 digit.
func (r *reader) digit(n int) byte {
	if r.wrapped {
		n = r.seek(n)
	}
	if n >= len(r.text) {
		return illegal
	}
	return sextets[r.text[n]]
}

// seek returns the position of the nth digit in wrapped text.
func (r *reader) seek(n int) int {
	pos, digits := r.pos, r.digits
	for digits > n {
		if pos--; sextets[r.text[pos]] != blank {
			digits--
		}
	}
	for ; pos < len(r.text); pos++ {
		if sextets[r.text[pos]] != blank {
			if digits == n {
				break
			}
			digits++
		}
	}
	r.pos, r.digits = pos, digits
	return pos
}

func (r *reader) u8(at int) int {
	switch {
	case r.failed || at < 0:
	case at < len(r.raw):
		return int(r.raw[at])
	case at < len(r.text):
		n, shift := at+at/3, uint(at%3)*2
		if high, low := r.digit(n), r.digit(n+1); high|low < blank {
			return int(high<<(shift+2) | low>>(4-shift))
		}
	}
	r.failed = true
	return 0
}

// be reads a big-endian number of n bytes.
func (r *reader) be(at, n int) (v int) {
	for i := range n {
		v = v<<8 | r.u8(at+i)
	}
	return v
}

// le reads a little-endian number of n bytes.
func (r *reader) le(at, n int) (v int) {
	for i := range n {
		v |= r.u8(at+i) << (8 * i)
	}
	return v
}

// has reports whether s stands at the offset. It never sets failed.
func (r *reader) has(at int, s string) bool {
	if r.failed {
		return false
	}
	i := 0
	for i < len(s) && r.u8(at+i) == int(s[i]) && !r.failed {
		i++
	}
	r.failed = false
	return i == len(s)
}

// slice returns up to n bytes of a file held as bytes.
func (r *reader) slice(at, n int) []byte {
	rest := r.raw[min(max(at, 0), len(r.raw)):]
	return rest[:min(max(n, 0), len(rest))]
}

var unpadded = base64.StdEncoding.WithPadding(base64.NoPadding)

// decodeBase64 takes either alphabet, with or without padding and blanks.
func decodeBase64(text string) ([]byte, error) {
	text = strings.TrimRight(text, "="+blanks)
	if data, err := unpadded.DecodeString(text); err == nil {
		return data, nil
	}
	data, err := unpadded.DecodeString(toStandard.Replace(text))
	if err != nil {
		return nil, corrupt("it is not base64")
	}
	return data, nil
}

var toStandard = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "", "\r", "", "\n", "")

// bytesOf spares a copy of megabytes. The result must not be written to.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
