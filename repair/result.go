package repair

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Finding is one thing that a rule changed: the rule's name, a path into the
// original body, and a sentence. It never quotes content.
type Finding = fixups.Finding

// SkipReason says, in a word fit for a header or a metric, why a body was left alone.
type SkipReason string

// The reasons.
const (
	InvalidJSON   SkipReason = "invalid-json"
	DuplicateKeys SkipReason = "duplicate-keys"
	TooManyValues SkipReason = "too-many-values"
	NoTranscript  SkipReason = "no-transcript"
	InternalError SkipReason = "internal-error"
)

// Result is a body ready to send.
type Result struct {
	// Body is the Request's own slice unless Changed.
	Body     []byte
	Changed  bool
	Findings []Finding
	// Skipped is set if the body could not be repaired safely; Cause has the details.
	Skipped SkipReason
	Cause   error

	Dialect providers.Dialect
	Model   string
	// Remembered is set if a cure from an earlier turn of the conversation was applied.
	Remembered bool

	cure cure
	// horizon is for Evidence.Horizon, should this body be refused.
	horizon            int32
	asksForPrefixError bool
	// refused holds hashes of the bodies that were sent before this one.
	refused []uint64
	// answers tells the error that led to this body from others, by the rules that it blamed.
	answers []int
	// conversation is where Remember files the cure; it is zero if it may not.
	conversation conversation
}

// RuleCount is how often one rule fired.
type RuleCount struct {
	Rule  string
	Count int
}

// Counts sums the findings by rule, in the order in which the rules first fired.
func (r Result) Counts() []RuleCount {
	var counts []RuleCount
	for _, finding := range r.Findings {
		at := slices.IndexFunc(counts, func(count RuleCount) bool { return count.Rule == finding.Rule })
		if at < 0 {
			at, counts = len(counts), append(counts, RuleCount{Rule: finding.Rule})
		}
		counts[at].Count++
	}
	return counts
}
