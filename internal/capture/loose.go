package capture

import "strings"

// padding is what may stand around a colon; NUL is there for UTF-16.
const padding = " \t\r\n\x00"

// redactLoosely covers src[i:], whose structure is unknown: broken JSON, JSON
// inside a string, or a Python literal in an error. It goes by names alone, so
// it takes look-alikes too.
func (e *editor) redactLoosely(i int) {
	for i < len(e.src) {
		gap := strings.IndexAny(e.src[i:], ":=")
		if gap < 0 {
			return
		}
		name, quoted := nameBefore(e.src[i : i+gap])
		i += gap + 1
		own := zoneOfName(name)
		if own != secret && own != address && name != "url" {
			continue
		}
		i = len(e.src) - len(strings.TrimLeft(e.src[i:], padding))
		start, end := looseValue(e.src, i)
		switch value := e.src[start:end]; {
		case own != secret:
			if start > i {
				e.replace(start, end, redactURL(value, e.learn))
				i = end
			}
		// Prose such as "missing authorization: see the docs" has no quotes.
		case value != "" && value != "null" && (quoted || start > i):
			for part := range strings.SplitSeq(value, ",") {
				if value[0] == '{' || start > i && e.src[start-1] == '{' {
					_, part, _ = strings.Cut(part, ":")
				}
				e.learn(strings.Trim(part, padding+`"'\{}`))
			}
			e.replace(start, end, Redacted)
			i = end
		}
	}
}

// nameBefore returns the plain name at the end of text.
func nameBefore(text string) (name string, quoted bool) {
	text = strings.TrimRight(text, padding)
	bare := strings.TrimRight(text, "\"'\\\x00")
	start := strings.LastIndexFunc(bare, func(r rune) bool {
		return r != 0 && r != '_' && r != '-' && r != '\\' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
	return plainName(bare[start+1:]), len(bare) < len(text)
}

// looseValue returns the span inside the quotes or brackets of the value at i,
// or that of a bare value. One that is never closed runs to the end.
func looseValue(src string, i int) (start, end int) {
	rest := strings.TrimLeft(src[i:], `\`)
	if rest == "" {
		return i, i
	}
	start = len(src) - len(rest) + 1
	switch rest[0] {
	case '"', '\'':
		if opener := src[i:start]; len(opener) > 1 {
			inside, _, _ := strings.Cut(src[start:], opener)
			return start, start + len(inside)
		}
		return start, closingQuote(src, start, rest[0])
	case '{', '[':
		depth := 1
		for end = start; end < len(src); end++ {
			switch c := src[end]; c {
			case '"', '\'':
				if src[end-1] != '\\' {
					end = closingQuote(src, end+1, c)
				}
			case '{', '[':
				depth++
			case '}', ']':
				if depth--; depth == 0 {
					return start, end
				}
			}
		}
		return start, len(src)
	}
	if gap := strings.IndexAny(src[i:], ",}]\n"); gap >= 0 {
		return i, i + gap
	}
	return i, len(src)
}
