package fixups

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var imageFormat = &Rule{
	Name:    "image-format",
	Summary: "Converts an image to a format that the provider takes.",
	Doc: "JPEG, PNG, GIF, WebP and BMP are read, and become PNG or JPEG; an animation that is refused becomes its first frame. " +
		"An old image in a refused format that we cannot read becomes a note, or its source if it is SVG.",
	Meets: providers.ValidImages,
	Cures: and(badImageErrors, mediaTypeError, unsupportedMIMEError,
		"«unsupported image format»",
		"«animated» GIFs «are not supported»",
		"Unable to submit request because it has a «mimeType parameter with value image/»…, which is not supported.",
		"Value '…' at 'messages.N.member.content.N.member.«image.format' failed to satisfy constraint»",
	),
	Reach: Targeted,
	run: func(p *Pass) {
		limits := images.Limits{Formats: p.Policy.Images.Firm.Formats, Still: p.Policy.Images.Firm.Still}
		if p.Blamed {
			limits = tighter(limits, images.Limits{Formats: p.Policy.Images.Doubtful.Formats, Still: true})
		}
		if p.Strikes > 1 {
			limits.Formats = images.JPEG | images.PNG
		}
		for _, pic := range p.survey() {
			if !pic.readable() || limits.Allow(pic.header, 0) ||
				!errors.Is(p.fit(pic, limits, "an image was converted to a format that the provider takes"), images.ErrUndecodable) {
				continue
			}
			const longestSource = 256 << 10
			if pic.header.Format == images.SVG && len(pic.Base64) < longestSource {
				if source, err := base64.RawStdEncoding.DecodeString(standardBase64.Replace(strings.TrimRight(pic.Base64, "="))); err == nil {
					p.replaceByText(pic, "[SVG image]\n"+string(source), "an SVG image became its source text")
					continue
				}
			}
			p.replaceByNote(pic, "the provider does not take its format")
		}
	},
}
