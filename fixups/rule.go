// Package fixups holds the repair rules, a file each, and the order in which
// they run. A rule reads the Policy, never a provider's name.
package fixups

import (
	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Rule is one repair with its documentation.
type Rule struct {
	// Name is kebab-case, and appears in headers, metrics and configuration.
	Name string
	// Summary is one line; Doc says what is changed and what is left alone.
	Summary, Doc string
	// Meets is the demand under which the rule runs without being blamed. A rule
	// without one runs only for its own errors, unless it is Universal.
	Meets providers.Demand
	// Cures are providers' error texts. An error blames the rule if it holds the
	// parts marked «so», in order, whatever their case and quotes.
	Cures []string
	// Fragments are the general ends of such errors, to which gateways cut them.
	// They blame the rule only if the error names no place in the request.
	Fragments []string
	Reach     Reach
	// LastResort holds a rule back while gentler ones for the same error can
	// still change the request.
	LastResort bool
	// WholeRequest declares that the rule may treat an old turn differently as
	// the conversation grows, because it is about the last turn or a total.
	WholeRequest bool

	// learn takes what it needs from an error that matched Cures, or declines it.
	learn func(*Evidence, *Rejection) bool
	// prepare tells the rules before this one what its error has shown.
	prepare func(*Pass)
	run     func(*Pass)
}

// Reach says how a rule takes part in the repair of a rejected request.
type Reach uint8

const (
	// Targeted rules cure errors that say nothing about the rest of the transcript.
	Targeted Reach = iota
	// Structural rules cure errors that bring all structural repairs with them:
	// the Universal rules, and those that the provider is likely to demand.
	Structural
	// Universal rules are Structural, lose nothing, and suit every provider.
	Universal
)

// JoinsStructuralRepair reports whether the rule runs after any structural rejection.
func (r *Rule) JoinsStructuralRepair(policy *providers.Policy) bool {
	return r.Reach == Universal || policy.Likely&r.Meets != 0
}

// Evidence is what rejections have told one rule about one conversation.
// Except for HiddenCalls it holds no content, so it can be remembered.
type Evidence struct {
	// Blamed is set once an error has matched the rule.
	Blamed bool
	// Strikes counts how often the rule has been asked to go further.
	Strikes int
	// Horizon is the transcript's Spoken when it was refused. What the model
	// says later is produced for the repaired conversation, and is sound.
	Horizon int32
	// Named holds hashes of the ids and fields that errors named.
	Named []uint64
	// Broad is set by an error that faults a whole kind of thing, not one that it names.
	Broad bool
	// Limit is a count or a total size that the error gave.
	Limit int
	// IDs and Images are the id format and image limits that errors described.
	IDs    providers.IDFormat
	Images images.Limits
	// HiddenCalls are unanswered calls that only the server holds.
	HiddenCalls []HiddenCall
}

// HiddenCall is a Responses item that an error described.
type HiddenCall struct{ Type, ID string }
