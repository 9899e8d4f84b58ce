package fixups

import (
	"errors"
	"regexp"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var oversizedImage = &Rule{
	Name:    "oversized-image",
	Summary: "Brings an image within the provider's limits on bytes and pixels.",
	Doc: "It is recompressed and, if need be, scaled. For Claude it goes to 2,000 px, as do all larger ones once there are more than 20. " +
		"In a request with a computer-use tool, or with `oversized_image: \"error\"`, it is never scaled. " +
		"After a rejection, the limit in the error and the provider's doubtful ones count too, and an image that is too small is padded.",
	Meets: providers.SizedImages,
	Cures: []string{
		"«image exceeds» 5 «MB maximum»: N bytes > 5242880 bytes",
		"At least one of the «image dimensions exceed max allowed size»: 8000 pixels",
		"At least one of the «image dimensions exceed max allowed size for many-image requests»: 2000 pixels",
		"«image_dimensions_too_large»",
		"The image «requires» N «patches after processing», exceeding the limit of 30000.",
		"«Image too large» - images can contain at most 33177600 pixels",
		"«image is too large»",
		"«image size exceeds» the limit",
		"«Both width and height must be at least» 8 pixels.",
		"Image has N total pixels, which is «below the minimum of» 512 «pixels».",
	},
	Reach:        Targeted,
	WholeRequest: true,
	learn: func(e *Evidence, r *Rejection) bool {
		e.Images = tighter(e.Images, images.Limits{
			MaxBase64: r.number(byteLimit), MaxSide: r.number(sideLimit), MaxPixels: r.number(pixelLimit), MaxPatches: r.number(patchLimit),
			MinSide: min(r.number(leastSide), 256), MinPixels: min(r.number(leastPixels), 1<<16),
		})
		return true
	},
	run: func(p *Pass) {
		pictures := p.survey()
		if len(pictures) == 0 {
			return
		}
		provider := sizeLimits(p, len(pictures))
		for _, pic := range pictures {
			limits := tighter(provider, p.OperatorLimits)
			if !pic.readable() || limits.Allow(pic.header, len(pic.Base64)) {
				continue
			}
			if p.mustKeepSize(pic) {
				// The operator's wish to save tokens must not stand in the way of the provider's limits.
				if limits = tighter(provider, images.Limits{MaxBase64: p.OperatorLimits.MaxBase64}); limits.Allow(pic.header, len(pic.Base64)) {
					continue
				}
			}
			const message = "an image was brought within the size limits"
			err := p.fit(pic, limits, message)
			if provider.Allow(pic.header, len(pic.Base64)) {
				continue
			}
			if errors.Is(err, images.ErrCannotFit) && limits != provider {
				err = p.fit(pic, provider, message)
			}
			// A byte limit may be our own guess, so a sound image that we cannot read gets its chance.
			if errors.Is(err, images.ErrUndecodable) && (p.Blamed || !provider.Allow(pic.header, 0) || p.Fitter.Verify(pic.Base64) != nil) {
				p.replaceByNote(pic, "it was too large and could not be read")
			}
		}
	},
}

var (
	byteLimit   = regexp.MustCompile(`bytes > (\d+) bytes`)
	sideLimit   = regexp.MustCompile(`max allowed size[a-z -]*: (\d+) pixels`)
	pixelLimit  = regexp.MustCompile(`at most (\d+) pixels`)
	patchLimit  = regexp.MustCompile(`patches after processing, exceeding the limit of (\d+)`)
	leastSide   = regexp.MustCompile(`must be at least (\d+) pixels`)
	leastPixels = regexp.MustCompile(`minimum of (\d+) pixels`)
)

func sizeLimits(p *Pass, count int) images.Limits {
	policy := p.Policy.Images
	limits := sizeOnly(policy.Firm)
	if policy.DocumentsCount {
		for range p.Blocks(transcript.Document) {
			count++
		}
	}
	if policy.Many > 0 && count > policy.Many {
		limits.MaxSide = lowest(limits.MaxSide, policy.ManySide)
	}
	if p.Blamed {
		limits = tighter(tighter(limits, sizeOnly(policy.Doubtful)), p.Evidence.Images)
	}
	if p.Strikes > 1 {
		// The error gave no figure that helped; nobody is known to refuse this much.
		limits = tighter(limits, images.Limits{MaxSide: 2000, MaxBase64: 2 << 20})
	}
	return limits
}
