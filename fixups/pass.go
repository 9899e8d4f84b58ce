package fixups

import (
	"hash/maphash"
	"slices"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// The rules speak of little else.
type (
	turn     = transcript.Turn
	block    = transcript.Block
	exchange = transcript.Exchange
	value    = jsontree.Value
)

// What we put into a transcript. The model reads it and prompt caches key on
// it, so it is short, and rewording it costs running conversations a cache miss.
const (
	openingText   = "(Earlier messages are not shown.)"
	closingText   = "Continue."
	bridgeText    = "Tool results received."
	separatorText = "(continued)"
	emptyUserText = "(empty message)"
	unknownResult = "Error: no result was recorded for this tool call. Its outcome is unknown: it may or may not have run. Check before repeating it."
)

// Finding is one thing that a rule changed. It never quotes content.
type Finding struct {
	Rule string `json:"rule"`
	// Path leads to the value in the original body, as in messages.3.content.0.
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Pass is one run of the rules over one transcript.
type Pass struct {
	*transcript.Transcript
	Policy providers.Policy
	Fitter *images.Fitter
	// OperatorLimits are the operator's own image limits.
	OperatorLimits images.Limits
	Findings       []Finding

	// Evidence is the running rule's.
	Evidence
	rule     *Rule
	pictures []*picture
	surveyed bool
	pixels   int64 // decoded so far
	clicks   *bool // whether a tool clicks on screenshots, once asked
}

// Prepare must be called for each blamed rule before any rule is run.
func (p *Pass) Prepare(rule *Rule) {
	if rule.prepare != nil {
		rule.prepare(p)
	}
}

// Run applies one rule.
func (p *Pass) Run(rule *Rule, evidence Evidence) {
	p.rule, p.Evidence = rule, evidence
	rule.run(p)
}

// found records a change to the value that stood at.
func (p *Pass) found(at value, message string) {
	p.Findings = append(p.Findings, Finding{p.rule.Name, p.Path(at), message})
}

// refused reports whether the provider has seen, and refused, this part of the
// conversation. A rule that an operator runs unprompted takes all of it.
func (p *Pass) refused(seq int32) bool { return !p.Blamed || seq <= p.Horizon }

var nameSeed = maphash.MakeSeed()

// named reports whether an error gave this id or field.
func (e *Evidence) named(name string) bool {
	return name != "" && len(e.Named) > 0 && slices.Contains(e.Named, maphash.String(nameSeed, name))
}

const mostNames = 128

func (e *Evidence) addName(name string) {
	if len(e.Named) < mostNames && !e.named(name) {
		// Earlier attempts and the memory share the slice.
		e.Named = append(slices.Clip(e.Named), maphash.String(nameSeed, name))
	}
}

func (p *Pass) textTurn(role transcript.Role, text string) *turn {
	return p.NewTurn(role, p.NewText(text))
}

// lastSpeaker returns the last turn that is not an instruction, or nil.
func (p *Pass) lastSpeaker() *turn {
	for _, t := range slices.Backward(p.Turns) {
		if t.Role != transcript.System {
			return t
		}
	}
	return nil
}
