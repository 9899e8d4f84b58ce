package diff

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/llm-hygiene/llm-hygiene/internal/plaintext"
)

const (
	shortestFolded = 100
	longestLine    = 240
)

// foldBase64 replaces each long run of base64 by its size and a checksum, so
// that two different ones still differ.
func foldBase64(literal string) string {
	var folded strings.Builder
	copied := 0
	for start := 0; start+shortestFolded <= len(literal); {
		end := base64End(literal, start)
		if run := literal[start:end]; len(run) >= shortestFolded {
			fmt.Fprintf(&folded, "%s<base64, %s, %08x>", literal[copied:start], humanize.Bytes(uint64(len(run))*3/4), crc32.ChecksumIEEE([]byte(run)))
			copied = end
		}
		if start = end + 1; end < len(literal) && literal[end] == '\\' {
			start++
		}
	}
	if copied == 0 {
		return literal
	}
	return folded.String() + literal[copied:]
}

func base64End(text string, start int) int {
	lineStart := start
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case (c|0x20)-'a' < 26, c-'0' < 10, c == '+', c == '/', c == '=', c == '-', c == '_':
		case strings.HasPrefix(text[i:], `\/`):
			i++
		case strings.HasPrefix(text[i:], `\u002B`), strings.HasPrefix(text[i:], `\u003d`):
			i += len(`u002B`)
		case strings.HasPrefix(text[i:], `\n`) && i-lineStart >= 60: // wrapped, as in mail
			i++
			lineStart = i
		default:
			return i
		}
	}
	return len(text)
}

// shorten makes a line fit for display. Of a long one it keeps the start and
// the place where it first differs from other, or else the end.
func shorten(text, other string) string {
	if len(text) <= longestLine {
		return readable(text)
	}
	const head, window = 120, 80
	same := 0
	for same < min(len(text), len(other)) && text[same] == other[same] {
		same++
	}
	from := len(text) - window
	if same >= head {
		from = min(from, max(same-window/2, head))
	}
	headEnd, from, to := runeStart(text, head), runeStart(text, from), runeStart(text, from+window)
	return readable(text[:headEnd] + leftOut(text[headEnd:from]) + text[from:to] + leftOut(text[to:]))
}

func leftOut(text string) string {
	if len(text) < 20 {
		return text
	}
	return " <" + humanize.Bytes(uint64(len(text))) + " more> "
}

func runeStart(text string, i int) int {
	for stop := i + utf8.UTFMax; i < min(stop, len(text)) && !utf8.RuneStart(text[i]); {
		i++
	}
	return i
}

var escape = regexp.MustCompile(`\\(u[0-9a-fA-F]{4}|.)`)

// readable undoes the escapes in which some clients write all but ASCII.
func readable(text string) string {
	if strings.Contains(text, `\u`) {
		text = escape.ReplaceAllStringFunc(text, func(sequence string) string {
			if code, err := strconv.ParseUint(sequence[2:], 16, 16); err == nil && code > '~' && strconv.IsPrint(rune(code)) {
				return string(rune(code))
			}
			return sequence
		})
	}
	return plaintext.Escape(text)
}
