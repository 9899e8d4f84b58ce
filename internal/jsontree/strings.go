package jsontree

import (
	"math/bits"
	"strings"
)

// Strings are nearly all of a transcript's bytes, so they are read a word at a
// time, with the high bit of each byte as that byte's flag.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func word(s string, i int) uint64 {
	s = s[i : i+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// differs sets the high bit of each byte of w that is not c; the low bits are noise.
func differs(w uint64, c byte) uint64 {
	w ^= lowBits * uint64(c)
	return (w&^highBits + lowBits*0x7f) | w
}

func firstFlagged(mask uint64) int { return bits.TrailingZeros64(mask) / 8 }

// shortStringEnd returns the offset of the closing quote of a string that has
// no escape and ends within sixteen bytes of i, or -1.
func shortStringEnd(s string, i int) int {
	for stop := i + 16; i < stop && i+8 <= len(s); i += 8 {
		w := word(s, i)
		if mask := ^(differs(w, '"') & differs(w, '\\')) & highBits; mask != 0 {
			if i += firstFlagged(mask); s[i] == '"' {
				return i
			}
			break
		}
	}
	return -1
}

// stringEnd returns the offset of the quote that closes the string whose
// contents begin at i, or -1.
func stringEnd(s string, i int) int {
	for {
		gap := strings.IndexByte(s[i:], '"')
		if gap < 0 {
			return -1
		}
		i += gap
		backslashes := 0
		for s[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
		if i++; gap < 24 {
			i = skipEscapedQuotes(s, i)
		}
	}
}

// skipEscapedQuotes crosses text that is thick with \", such as JSON inside a
// string, where a search for each quote would cost more than the bytes between.
func skipEscapedQuotes(s string, i int) int {
	for ; i+32 <= len(s); i += 32 {
		chunk := s[i-2 : i+32]
		noQuote := uint64(highBits)
		for at := 2; at < 34; at += 8 {
			other := differs(word(chunk, at), '"')
			escaped := ^differs(word(chunk, at-1), '\\') & differs(word(chunk, at-2), '\\')
			if mask := ^(other | escaped) & highBits; mask != 0 {
				return i + at - 2 + firstFlagged(mask)
			}
			noQuote &= other
		}
		if noQuote == highBits {
			return i + 32
		}
	}
	return i
}

// badStringByte returns the offset in contents of the first control character
// or broken escape, or -1. An escape cut short gives len(contents).
func badStringByte(contents string) int {
	for i := 0; i < len(contents); i++ {
		if contents[i] != '\\' {
			i = skipOrdinary(contents, i)
		}
		if contents[i] < ' ' {
			return i
		}
		if contents[i] != '\\' {
			continue
		}
		if i++; i < len(contents) && shortEscape[contents[i]] {
			continue
		}
		if i == len(contents) || contents[i] != 'u' {
			return i
		}
		for range 4 {
			if i++; i == len(contents) || !isHex(contents[i]) {
				return i
			}
		}
	}
	return -1
}

var shortEscape = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

// skipOrdinary crosses text whose only escapes are the commonest, stopping short
// of the end. It does not branch on them, as they fall too randomly to predict.
func skipOrdinary(s string, i int) int {
	rest := s[i:]
	for ; len(rest) > 16; rest = rest[16:] {
		if mask := unusual(word(rest, 0), word(rest, 1)) & highBits; mask != 0 {
			return len(s) - len(rest) + firstFlagged(mask)
		}
		if mask := unusual(word(rest, 8), word(rest, 9)) & highBits; mask != 0 {
			return len(s) - len(rest) + 8 + firstFlagged(mask)
		}
	}
	return len(s) - len(rest)
}

// unusual flags the control characters in w, and the backslashes unless the same
// byte of next is n, t or a quote. Carries may flag more bytes, but never fewer.
func unusual(w, next uint64) uint64 {
	const toHigh = lowBits * 0x7f
	other := (next ^ lowBits*'n' + toHigh) & (next ^ lowBits*'t' + toHigh) & (next ^ lowBits*'"' + toHigh)
	return ((w^lowBits*'\\'-lowBits)&(other|next) | (w - lowBits*' ')) &^ w
}

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

func isDigit(c byte) bool { return c-'0' < 10 }
