package fixups

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// Rejection is a provider's refusal of a request.
type Rejection struct {
	// Sent is the body that was refused.
	Sent string

	text   string // the provider's words, out of whatever envelope
	folded string
}

const (
	longestErrorText = 64 << 10
	deepestEnvelope  = 32
)

// ReadRejection takes the words out of an error body.
func ReadRejection(status int, errorBody, sent string) *Rejection {
	var text strings.Builder
	appendErrorText(&text, errorBody, 0)
	if status == 413 && strings.TrimSpace(text.String()) == "" {
		text.WriteString("Payload Too Large")
	}
	words := text.String()[:min(text.Len(), longestErrorText)]
	return &Rejection{Sent: sent, text: words, folded: fold(words)}
}

// appendErrorText unwraps JSON, and JSON inside its strings, as gateways nest it.
func appendErrorText(text *strings.Builder, body string, nesting int) {
	if start := strings.TrimSpace(body); nesting < 4 && (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) {
		if tree, err := jsontree.Parse(body, deepestEnvelope); err == nil {
			defer tree.Release()
			appendEnvelopeText(text, tree.Root(), nesting)
			return
		}
	}
	text.WriteString(body)
	text.WriteByte('\n')
}

func appendEnvelopeText(text *strings.Builder, v value, nesting int) {
	if v.IsString() {
		appendErrorText(text, v.Str(), nesting+1)
		return
	}
	// Pydantic gives the place and the complaint apart; Anthropic's form joins them.
	if place := v.Get("loc"); place.IsArray() {
		var steps []string
		for step := range place.Elements() {
			if name := strings.Trim(step.Raw(), `"`); !strings.Contains(name, "[") {
				steps = append(steps, name)
			}
		}
		text.WriteString(strings.Join(steps, ".") + ": " + v.Get("msg").Str() + "\n")
		return
	}
	for child := range v.Children() {
		// These echo the request or the model, who may be discussing any error at all.
		if !v.IsObject() || child.Key() != "input" && child.Key() != "failed_generation" {
			appendEnvelopeText(text, child, nesting)
		}
	}
}

var unquote = strings.NewReplacer("`", "", "'", "", `"`, "", `\`, "", "’", "")

// fold removes what varies between copies of one error.
func fold(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(unquote.Replace(text))), " ")
}

var (
	markedPart = regexp.MustCompile(`«([^»]*)»`)
	unmark     = strings.NewReplacer("«", "", "»", "")
	symptoms   sync.Map // a Cures text -> its marked parts, folded
)

// says reports whether the error holds the marked parts of a symptom.
func (r *Rejection) says(symptom string) bool {
	cached, ok := symptoms.Load(symptom)
	if !ok {
		var parts []string
		for _, match := range markedPart.FindAllStringSubmatch(symptom, -1) {
			parts = append(parts, fold(match[1]))
		}
		cached, _ = symptoms.LoadOrStore(symptom, parts)
	}
	parts, rest := cached.([]string), r.folded
	for _, part := range parts {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return len(parts) > 0
}

// Blames reports whether the error is one that the rule cures, and returns the
// rule's evidence with what the error adds.
func (r *Rejection) Blames(rule *Rule, evidence Evidence) (Evidence, bool) {
	if !slices.ContainsFunc(rule.Cures, r.says) && (!slices.ContainsFunc(rule.Fragments, r.says) || place.MatchString(r.text)) {
		return evidence, false
	}
	evidence.Blamed = true
	ok := rule.learn == nil || rule.learn(&evidence, r)
	return evidence, ok
}

// place matches how errors say where: Invalid 'user', at 'x', tools[0], a.b.
var place = regexp.MustCompile(`(?i)(invalid|at) '|\w\[\d|\w\.\w|^\w+: [A-Z]\w+ should`)

// IsPrefixMismatch reports whether this is the error that a client can ask for
// with prefix_mismatch_behavior.
func (r *Rejection) IsPrefixMismatch() bool { return r.says(boundToOtherPrefix) }

// ErrorTexts returns the errors that the rule cures, as providers word them.
func (r *Rule) ErrorTexts() []string {
	texts := make([]string, len(r.Cures))
	for i, symptom := range r.Cures {
		texts[i] = unmark.Replace(symptom)
	}
	return texts
}

// number returns the first number that the pattern captures, or 0.
func (r *Rejection) number(pattern *regexp.Regexp) int {
	for _, group := range pattern.FindStringSubmatch(r.folded) {
		if n, err := strconv.Atoi(group); err == nil && n < 1<<31 {
			return n
		}
	}
	return 0
}

var identifier = regexp.MustCompile(`[\w|:+/=-]*[\d_][\w|:+/=-]*`)

// learnIDs notes every word of the error that may be an id.
func learnIDs(e *Evidence, r *Rejection) bool {
	for _, id := range identifier.FindAllString(r.text, mostNames) {
		e.addName(strings.TrimRight(id, ":"))
	}
	return true
}
