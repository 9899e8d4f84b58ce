// Package repair mends the body of a chat request for the provider that it is
// going to. It does no I/O and does not depend on Caddy.
package repair

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

const (
	// DefaultMaxBodySize is the most that the proxy and the commands read of one
	// body. Repair itself takes what it is given.
	DefaultMaxBodySize = 128 << 20
	// DefaultMaxDepth is the nesting limit when Options gives none.
	DefaultMaxDepth = 1000
	// Edits recurse, so the limit itself has one.
	greatestMaxDepth = 100_000

	defaultImageCache = 64 << 20
)

// ErrTooDeep is wrapped by the error for a body that nests past Options.MaxDepth.
var ErrTooDeep = errors.New("the body nests too deeply")

// Options configures a Repairer. The zero value gives the defaults.
type Options struct {
	Overrides []Override
	// All adds, to the first send, the on_rejection rules that need no error text.
	All bool
	// Strict validates every string of a large body even if it needs no repair.
	// Otherwise that is left until there is something to change.
	Strict bool
	// MaxDepth limits the nesting of arrays and objects.
	MaxDepth int
	// MaxImageSide, in pixels, and MaxImageBytes lower the providers' limits.
	MaxImageSide, MaxImageBytes int
	// Images caches resized images. If nil, the Repairer makes its own.
	Images *images.Fitter
	// Memory holds what cured conversations. If nil, nothing is remembered.
	Memory *Memory
}

// Request is a body and where it is going.
type Request struct {
	Target providers.Target
	// Body is never written to, and is not retained beyond the Result.
	Body []byte
	// Client identifies whose conversation this is, usually by its credential.
	// Cures are remembered for one client only, and not at all if it is empty.
	Client string
	// Buffer, if set, supplies the empty slice that a repaired body is appended to.
	Buffer func(capacity int) []byte
}

// Repairer applies the rules. It is safe for concurrent use.
type Repairer struct {
	options  Options
	settings settings
}

// New checks the options. A mistyped rule or provider is an error that suggests the right name.
func New(options Options) (*Repairer, error) {
	settings, err := newSettings(options.Overrides)
	if err != nil {
		return nil, err
	}
	if options.MaxDepth < 0 || options.MaxDepth > greatestMaxDepth {
		return nil, fmt.Errorf("the nesting limit must be between 1 and %d", greatestMaxDepth)
	}
	if options.MaxImageSide < 0 || options.MaxImageBytes < 0 {
		return nil, errors.New("an image limit cannot be negative")
	}
	options.MaxDepth = cmp.Or(options.MaxDepth, DefaultMaxDepth)
	if options.Images == nil {
		options.Images = images.NewFitter(defaultImageCache)
	}
	return &Repairer{options, settings}, nil
}

// Repair returns the body to send first. The only error wraps ErrTooDeep;
// anything else that goes wrong gives the original body and Result.Skipped.
func (r *Repairer) Repair(req Request) (Result, error) {
	result := r.attempt(req, cure{structural: r.options.All}, firstSend)
	if errors.Is(result.Cause, ErrTooDeep) {
		return Result{Body: req.Body}, result.Cause
	}
	return result, nil
}
