package fixups

import (
	"errors"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var unusableImage = &Rule{
	Name:    "unusable-image",
	Summary: "Replaces an empty or undecodable image with a note.",
	Doc: "Before a rejection only the header is read; after one, each image is decoded in full. A format that we know but cannot decode passes. " +
		"What the user attached in the last message is never removed.",
	Meets: providers.ValidImages,
	Cures: and(badImageErrors,
		"«image cannot be empty»",
		"«Unable to process input image».",
		"«media_processing_failed»",
		"«Failed to load image» or audio file",
		"«cannot identify image file»",
		"«Failed to decode image»",
	),
	Reach: Targeted,
	run: func(p *Pass) {
		for _, pic := range p.survey() {
			// Some servers take a PDF or a file id in an image's place.
			declared := strings.HasPrefix(pic.MediaType, "image/") || !pic.WantsPrefix
			fault := pic.fault
			if fault == nil && pic.Inline && p.Blamed && p.mayDecode(pic) {
				fault = p.Fitter.Verify(pic.Base64)
			}
			switch {
			case errors.Is(fault, images.ErrEmpty):
				p.replaceByNote(pic, "it was empty")
			case fault != nil && (declared || p.Blamed):
				p.replaceByNote(pic, "it could not be read")
			}
		}
	},
}

// badImageErrors do not say whether the label, the format or the bytes are at fault.
var badImageErrors = []string{
	"«Could not process image»",
	"«Expected a base64-encoded data URL with an image MIME type» (e.g. 'data:image/png;base64,aW1nIGJ5dGVzIGhlcmU='), but got empty base64-encoded bytes.",
	"The image data you provided «does not represent a valid image».",
	"«You uploaded an unsupported image». Please make sure your image has of one the following formats: ['png', 'jpeg', 'gif', 'webp'].",
	"«Invalid base64 image_url».",
	"«Invalid image URL»: 'messages[N].content[N].image_url.url'.",
	"messages.N.content.N.«image.source.base64»: «invalid base64 data»",
	"«invalid image input»",
	"«Provided image is not valid».",
	"Invalid value at 'contents[N].parts[N].«inline_data.data' (TYPE_BYTES), Base64 decoding failed»",
}
