package providers

import (
	"slices"
	"strings"
)

// These functions take a model id in lower case.

func isClaude(model string) bool { return containsAny(model, "claude", "anthropic") }

func isGemini(model string) bool { return strings.Contains(model, "gemini") }

func isMistral(model string) bool {
	return containsAny(model, "mistral", "mixtral", "codestral", "pixtral", "devstral", "ministral", "magistral", "voxtral")
}

func containsAny(model string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(model, name) })
}

// versionAtLeast reads the first version number after the family's name, as in
// claude-opus-4-6, claude-3.5-sonnet or gemini-3-pro. An id without one, such
// as gemini-flash-latest, is not at least anything.
func versionAtLeast(model, family string, major, minor int) bool {
	_, rest, _ := strings.Cut(model, family)
	rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r < '0' || r > '9' })
	gotMajor, rest := cutVersionNumber(rest)
	gotMinor := 0
	if strings.HasPrefix(rest, ".") || family == "claude" && strings.HasPrefix(rest, "-") {
		gotMinor, _ = cutVersionNumber(rest[1:])
	}
	return gotMajor > major || gotMajor == major && gotMinor >= minor
}

// cutVersionNumber takes a leading number; a longer one is a date, and counts as 0.
func cutVersionNumber(s string) (number int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	if digits := s[:len(s)-len(rest)]; len(digits) <= 2 {
		for _, digit := range digits {
			number = number*10 + int(digit-'0')
		}
	}
	return number, rest
}
