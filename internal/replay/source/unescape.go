package source

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape decodes the inside of a valid JSON string. A body is nearly all of
// a capture, and gjson's decoder, byte by byte, took half of a replay's time.
func unescape(literal string) []byte {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	src, dst := bytesOf(literal), make([]byte, len(literal))
	n := 0 // never past i, so dst has room for whatever is left of src
	for i := 0; i < len(src); {
		if i+8 <= len(src) {
			word := binary.LittleEndian.Uint64(src[i:])
			binary.LittleEndian.PutUint64(dst[n:], word)
			word ^= ones * '\\'
			backslashes := (word - ones) &^ word & highs
			if backslashes == 0 {
				i, n = i+8, n+8
				continue
			}
			plain := bits.TrailingZeros64(backslashes) / 8
			i, n = i+plain, n+plain
		}
		switch {
		case src[i] != '\\':
			dst[n] = src[i]
			i, n = i+1, n+1
		case src[i+1] != 'u':
			dst[n] = escaped[src[i+1]]
			i, n = i+2, n+1
		default:
			r := codeUnit(literal[i:])
			if i += len(`\u0000`); utf16.IsSurrogate(r) && strings.HasPrefix(literal[i:], `\u`) {
				if r = utf16.DecodeRune(r, codeUnit(literal[i:])); r != utf8.RuneError {
					i += len(`\u0000`)
				}
			}
			n += utf8.EncodeRune(dst[n:], r)
		}
	}
	return dst[:n]
}

func codeUnit(escape string) rune {
	unit, _ := strconv.ParseUint(escape[2:6], 16, 16) // the string was validated
	return rune(unit)
}
