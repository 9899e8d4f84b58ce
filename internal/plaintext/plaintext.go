// Package plaintext keeps users' text from acting on whatever shows it.
package plaintext

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escape escapes whatever a terminal or a page would not show as plain text.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return text
	}
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if char := text[:size]; strconv.IsGraphic(r) && utf8.ValidString(char) {
			safe.WriteString(char)
		} else {
			safe.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		text = text[size:]
	}
	return safe.String()
}
