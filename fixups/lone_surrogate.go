package fixups

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

var loneSurrogate = &Rule{
	Name:    "lone-surrogate",
	Summary: "Replaces half of a Unicode character with U+FFFD.",
	Doc: "Cutting a string in the middle of an emoji leaves an escape such as `\\ud83c` with no partner, or bytes that are not UTF-8. " +
		"Whole pairs, and an escaped backslash before a `u`, stay.",
	Cures: []string{
		"The request body is not valid JSON: «no low surrogate» in string",
		"The request body is not valid JSON: «no high surrogate» in string",
		"str is not valid UTF-8: «surrogates not allowed»",
		"«lone leading surrogate» in hex escape",
		"«unexpected end of hex escape»",
		"invalid string: «surrogate U+»D800..U+DBFF must be followed by U+DC00..U+DFFF",
		"«invalid surrogate» in string",
		"«invalid high surrogate» in string",
		"«Invalid low surrogate».",
		"The «input data is not valid json».",
		"Invalid body: «failed to parse JSON value».",
	},
	Reach: Universal,
	run: func(p *Pass) {
		const message = "half of a Unicode character became U+FFFD"
		p.Root.Walk(func(v value) {
			if v.IsString() {
				if mended, changed := mendUnicode(v.Raw()); changed {
					p.found(v, message)
					v.Replace(mended)
				}
			}
			for member := range v.Members() {
				if mended, changed := mendUnicode(member.RawKey()); changed {
					p.found(v, message)
					member.SetRawKey(mended)
				}
			}
		})
	},
}

// mendUnicode works on the JSON text, as decoding would hide the fault.
func mendUnicode(quoted string) (mended string, changed bool) {
	var out strings.Builder
	copied := 0
	for i := 0; ; {
		next := strings.IndexByte(quoted[i:], '\\')
		if next < 0 {
			break
		}
		i += next
		switch unit := escapedUnit(quoted, i); {
		case !utf16.IsSurrogate(unit):
			i += len(`\n`)
		case utf16.DecodeRune(unit, escapedUnit(quoted, i+escapeLength)) != unicode.ReplacementChar:
			i += 2 * escapeLength
		default:
			out.WriteString(quoted[copied:i] + `\ufffd`)
			i += escapeLength
			copied = i
		}
	}
	if copied == 0 && utf8.ValidString(quoted) {
		return quoted, false
	}
	return strings.ToValidUTF8(out.String()+quoted[copied:], "\ufffd"), true
}

const escapeLength = len(`\u0000`)

func escapedUnit(quoted string, i int) rune {
	if i+escapeLength > len(quoted) || quoted[i:i+2] != `\u` {
		return 0
	}
	unit, _ := strconv.ParseUint(quoted[i+2:i+escapeLength], 16, 16) // 0 if it is not hex
	return rune(unit)
}
