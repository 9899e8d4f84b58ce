package providers

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/images"
)

// Demand is a set of things that a provider asks of a request. A rule names the
// one that it meets.
type Demand uint64

// The demands.
const (
	CompleteCalls      Demand = 1 << iota // a tool call has arguments
	PairedResults                         // each call is followed by its one result
	FittingIDs                            // tool ids have the form in Policy.IDs
	DistinctIDs                           // the calls of one turn have different ids
	AdjacentCalls                         // nothing stands between calls and their results
	UnmixedResults                        // results have a turn to themselves
	DeclaredTools                         // tool blocks need a tool configuration
	NamedResults                          // a result names its tool
	MergedUserTurns                       // no two user turns in a row
	MergedModelTurns                      // no two assistant turns in a row
	UserFirst                             // the history opens with the user
	UserLast                              // the history ends with the user or a tool
	ModelAfterResults                     // the assistant speaks between results and the user
	SystemFirst                           // there is one system message, at the top
	NoDeveloperRole                       // the developer role is unknown
	NoSystemRole                          // the developer role replaces the system role
	Instructions                          // top-level instructions are required
	NonEmptyText                          // no text block is ""
	StandardFields                        // messages have no fields beyond the standard ones
	FollowedReasoning                     // a stored reasoning item precedes what it produced
	StoredItems                           // item ids and reasoning items are the provider's own
	OpaqueReasoning                       // reasoning items have no plain content
	SignedThoughts                        // thought parts have a base64 thoughtSignature
	Base64Signatures                      // thought signatures are base64
	SignedCalls                           // each step of the open turn has a thought signature
	SignedThinking                        // thinking blocks have a signature
	ReturnedReasoning                     // tool-call turns carry their reasoning
	ClaudeCaching                         // cache_control follows Claude's rules
	ClaudeSchemas                         // tool schemas follow Claude's rules
	GeminiSchemas                         // tool schemas follow Gemini's rules
	ToolParameters                        // every tool has a schema
	PlainDocumentNames                    // documents have plain, distinct names
	UserImages                            // only user messages hold images
	SizedImages                           // images are within Policy.Images
	ValidImages                           // images are what they say, in a format that is taken
)

// Policy is what one provider asks of one model's requests.
type Policy struct {
	// Certain demands are met before the first send.
	Certain Demand
	// Likely demands wait for a rejection of the transcript's structure, and are
	// then met together with the one that the error names.
	Likely Demand

	IDs    IDFormat
	Images ImagePolicy
	// Sharing says whether results may be put in one turn with other content.
	Sharing Sharing
	// ReasoningDetails is set where Chat signatures travel in reasoning_details.
	ReasoningDetails bool
	// NoResultStatus is set where a Converse result may not have a status.
	NoResultStatus bool
}

// Sharing is how a provider treats a turn that holds results and other content.
type Sharing uint8

const (
	// ShareFreely puts results at the head of the user's turn.
	ShareFreely Sharing = iota
	// ShareWithText does the same unless that turn holds a document.
	ShareWithText
	// ShareNever gives results a turn of their own.
	ShareNever
	// ShareNeverAlternating also needs an assistant turn before the user's.
	ShareNeverAlternating
)

// IDFormat describes the tool-call ids that a provider takes.
type IDFormat struct {
	MinLength, MaxLength int // MaxLength 0 is no limit
	// Restricted limits ids to ASCII letters, digits and Punctuation.
	Restricted  bool
	Punctuation string
}

// The formats that providers insist on.
var (
	ClaudeIDs  = IDFormat{MinLength: 1, Restricted: true, Punctuation: "_-"}
	MistralIDs = IDFormat{MinLength: 9, MaxLength: 9, Restricted: true}
	BedrockIDs = IDFormat{MinLength: 1, MaxLength: 64, Restricted: true, Punctuation: "_-.:"}
	GoogleIDs  = IDFormat{MinLength: 1, MaxLength: 40, Restricted: true}
)

// Fits reports whether the provider takes id.
func (f IDFormat) Fits(id string) bool {
	if len(id) < f.MinLength || f.MaxLength > 0 && len(id) > f.MaxLength {
		return false
	}
	if f.Restricted {
		for i := range len(id) {
			if c := id[i]; !alphanumeric[c] && strings.IndexByte(f.Punctuation, c) < 0 {
				return false
			}
		}
	}
	return true
}

// A table, because comparisons on random ids defeat branch prediction.
var alphanumeric = func() (table [256]bool) {
	for c := range table {
		table[c] = '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return table
}()

// ImagePolicy holds a provider's image limits. Zero means no limit is known.
type ImagePolicy struct {
	// Firm limits act before the first send. Their Formats and Still do so only
	// under the demand ValidImages.
	Firm images.Limits
	// Doubtful limits are tighter ones, with weak evidence, tried after a rejection.
	Doubtful images.Limits
	// Above Many images in a request, each may have at most ManySide pixels a side.
	Many, ManySide int
	// DocumentsCount is set where documents count towards Many.
	DocumentsCount bool
	// Count is the most images in one request. It acts only after a rejection.
	Count int
	// RequestMB is the largest body. Providers do not say which megabyte they mean.
	RequestMB int
}

// request is what a provider's demands may depend on.
type request struct {
	dialect Dialect
	model   string // in lower case
}

// Policy returns what the provider asks of a request in this dialect for this model.
func (p *Provider) Policy(dialect Dialect, model string) Policy {
	policy := Policy{
		Certain: CompleteCalls | SizedImages,
		IDs:     IDFormat{MinLength: 1},
		Images:  ImagePolicy{Firm: images.Limits{MaxBase64: defaultImageBase64, MaxSide: defaultImageSide, Formats: webFormats}},
	}
	p.demand(&policy, request{dialect, strings.ToLower(model)})
	return policy
}

const (
	mebibyte = 1 << 20

	defaultImageBase64 = 5 * mebibyte
	defaultImageSide   = 8000

	webFormats = images.JPEG | images.PNG | images.GIF | images.WebP
)

// base64Of turns a limit on an image's bytes into one on its base64 text.
func base64Of(size int) int { return size / 3 * 4 }
