package fixups

import (
	"cmp"
	"errors"
	"slices"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
)

// picture is an image with what its header says. The image rules share one survey of them.
type picture struct {
	*transcript.Image
	header images.Header
	// fault is why an inline image's header cannot be read.
	fault error
	// original is what the client sent. Each rule works from it, so that losses do not add up.
	original string
	// limits are those that an earlier rule has brought it within.
	limits images.Limits
	gone   bool
}

// survey returns the images that are still there, oldest first.
func (p *Pass) survey() []*picture {
	if !p.surveyed {
		p.surveyed = true
		for _, image := range p.Transcript.Images() {
			pic := &picture{Image: image, original: image.Base64}
			if image.Inline {
				pic.header, pic.fault = images.Inspect(image.Base64)
			}
			p.pictures = append(p.pictures, pic)
		}
	}
	p.pictures = slices.DeleteFunc(p.pictures, func(pic *picture) bool { return pic.gone })
	return p.pictures
}

func (pic *picture) readable() bool { return pic.Inline && pic.fault == nil }

// replaceByNote removes an image, if it may go, and tells the model why.
func (p *Pass) replaceByNote(pic *picture, why string) bool {
	return p.replaceByText(pic, "[Image removed: "+why+"]", "an image became a note: "+why)
}

func (p *Pass) replaceByText(pic *picture, text, message string) bool {
	if pic.gone = pic.Removable(); pic.gone {
		p.found(pic.Node, message)
		p.ReplaceImage(pic.Image, text)
	}
	return pic.gone
}

// removeOldest replaces images until enough says so, in batches: each new image
// would otherwise push out one more, and change the cached prefix every turn.
func (p *Pass) removeOldest(batch int, why string, enough func(removed *picture) bool) {
	pictures := p.survey()
	done := enough(nil)
	for i, removed := 0, 0; i < len(pictures) && (!done || removed%batch != 0); i++ {
		// A full batch is not worth the newest image.
		if done && i == len(pictures)-1 {
			break
		}
		if p.replaceByNote(pictures[i], why) {
			removed++
			done = enough(pictures[i])
		}
	}
}

// mustKeepSize reports whether the model reads coordinates off the image, or
// the client wants an error rather than a smaller one.
func (p *Pass) mustKeepSize(pic *picture) bool {
	if p.clicks == nil {
		p.clicks = new(p.ClicksOnScreenshots())
	}
	return *p.clicks || pic.Node.Get("transformations").Get("oversized_image").Str() == "error" ||
		pic.Node.Get("oversized_image").Str() == "error" || pic.Node.Get("type").Str() == "computer_screenshot"
}

// One request may not keep the decoders busy for more than about a minute.
const mostPixelsPerRequest = 1 << 31

var errPixelBudget = errors.New("the request's images hold too many pixels")

// mayDecode charges an image to the request's budget.
func (p *Pass) mayDecode(pic *picture) bool {
	// One that claims more than the decoders take is refused at no cost.
	p.pixels += min(int64(pic.header.Width)*int64(pic.header.Height), mostPixelsPerRequest/16)
	return p.pixels <= mostPixelsPerRequest
}

// fit brings an image within limits, and within those that it already meets.
func (p *Pass) fit(pic *picture, limits images.Limits, message string) error {
	if !p.mayDecode(pic) {
		return errPixelBudget
	}
	firm := p.Policy.Images.Firm
	limits = tighter(tighter(limits, pic.limits), firm)
	limits.ScaleTo, limits.KeepSize = firm.ScaleTo, p.mustKeepSize(pic)
	fitted, err := p.Fitter.Fit(pic.original, limits)
	if err != nil {
		return err
	}
	p.found(pic.Node, message)
	p.SetImage(pic.Image, fitted.Format.MediaType(), fitted.Base64, pic.Prefixes > 0)
	pic.header, pic.limits = fitted.Header, limits
	return nil
}

func tighter(a, b images.Limits) images.Limits {
	a.MaxBase64, a.MaxSide = lowest(a.MaxBase64, b.MaxBase64), lowest(a.MaxSide, b.MaxSide)
	a.MaxPixels, a.MaxPatches = lowest(a.MaxPixels, b.MaxPixels), lowest(a.MaxPatches, b.MaxPatches)
	a.MinSide, a.MinPixels = max(a.MinSide, b.MinSide), max(a.MinPixels, b.MinPixels)
	a.Formats = cmp.Or(a.Formats&b.Formats, a.Formats, b.Formats)
	a.Still = a.Still || b.Still
	return a
}

// lowest takes 0 for no limit.
func lowest(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func sizeOnly(limits images.Limits) images.Limits {
	limits.Formats, limits.Still = 0, false
	return limits
}
