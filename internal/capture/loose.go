package capture

import (
	"strings"
	"unicode"
)

// padding is what may stand between tokens; NUL is there for UTF-16.
const padding = " \t\r\n\x00"

// redactLoosely covers src[i:], whose structure is unknown: broken JSON, JSON
// inside a string, or a Python literal in an error. It goes by names alone, so
// it takes look-alikes too, and where a credential has no clear end, all that
// follows. In prose, only a value in quotes or brackets counts.
func (e *editor) redactLoosely(i int, isProse bool) {
	for {
		own, quoted, at := nextSensitiveName(e.src, i)
		if at == len(e.src) {
			return
		}
		start, end := enclosed(e.src, at)
		rest := strings.TrimLeft(e.src[min(end+1, len(e.src)):], padding+`\"'`)
		clearEnd := start > at && (rest == "" || strings.ContainsRune(",}])", rune(rest[0])))
		switch i = at; {
		case start == at && (isProse || !quoted || strings.HasPrefix(e.src[at:], "null")):
			continue
		case !clearEnd && !isProse:
			start, end = at, len(e.src)
		// An address with a quote in it has swallowed something else.
		case own == address && !strings.ContainsAny(e.src[start:end], `"'`):
			e.replace(start, end, redactURL(e.src[start:end], e.learn))
			i = end
			continue
		}
		e.learnLoosely(e.src[start:end])
		if i = end; end > start {
			e.replace(start, end, Redacted)
		}
	}
}

// learnLoosely takes each value, but no name, for a credential.
func (e *editor) learnLoosely(text string) {
	const longest = 16 << 10
	for part := range strings.SplitSeq(text[:min(len(text), longest)], ",") {
		e.learn(strings.Trim(part[strings.LastIndexByte(part, ':')+1:], padding+`"'\{}[]`))
	}
}

// nextSensitiveName finds a name of a credential or of a server's address, and
// returns where its value begins, or len(src).
func nextSensitiveName(src string, i int) (own zone, quoted bool, at int) {
	inName := func(r rune) bool {
		return r == 0 || r == '_' || r == '-' || r == '\\' || r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r))
	}
	for i < len(src) {
		rest := strings.TrimLeftFunc(src[i:], inName)
		name := plainName(strings.TrimRight(src[i:len(src)-len(rest)], "\\\x00"))
		i = len(src) - len(rest) + 1
		// Images have a url too, which is not a server's.
		if own = zoneOfName(name); name == "url" && strings.Contains(src[max(i-200, 0):i-1], "mcp") {
			own = address
		}
		if own != secret && own != address || rest == "" {
			continue
		}
		if quoted = rest[0] == '"' || rest[0] == '\''; quoted {
			rest = rest[1:]
		}
		// The colon may be what is broken, so a quoted name can do without.
		value := strings.TrimLeft(rest, padding+`:=`)
		between := rest[:len(rest)-len(value)]
		if strings.ContainsAny(between, ":=") || quoted && strings.IndexAny(value[:min(len(value), 1)], `"{`) == 0 {
			return own, quoted, len(src) - len(value)
		}
	}
	return settings, false, len(src)
}

// enclosed returns the span inside the quotes or brackets that open at i, which
// runs to the end if they never close. If none open there, start is i.
func enclosed(src string, i int) (start, end int) {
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
	return i, i
}
