package fixups

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var imageLabel = &Rule{
	Name:    "image-label",
	Summary: "Labels an image with the media type that its bytes have.",
	Doc: "A doubled `data:` prefix, or one in a field that takes bare base64, is mended too. The picture is not touched. " +
		"After a rejection, bare base64 in a URL field gets its prefix, and the base64 is put in the standard alphabet.",
	Meets: providers.ValidImages,
	Cures: and(badImageErrors,
		"«The image was specified using the» image/jpeg «media type», but the image appears to be a image/png image",
		"«Image does not match the provided media type» image/jpeg",
		"The detected file «MIME type» image/png «does not match the expected type» image/jpeg.",
		mediaTypeError,
		unsupportedMIMEError,
	),
	Reach: Targeted,
	run: func(p *Pass) {
		for _, pic := range p.survey() {
			if !pic.readable() {
				continue
			}
			mediaType, data := pic.header.Format.MediaType(), pic.Base64
			prefixed := pic.WantsPrefix && (pic.Prefixes > 0 || p.Blamed)
			// The two names stand for overlapping sets of files.
			if pic.header.Format&(images.HEIC|images.HEIF) != 0 && strings.HasPrefix(pic.MediaType, "image/hei") || pic.WantsPrefix && !prefixed {
				mediaType = pic.MediaType
			}
			if p.Blamed && p.Dialect != providers.Gemini {
				data = standardBase64.Replace(strings.TrimRight(data, "= \r\n"))
				data += "==="[:-len(data)&3]
			}
			if mediaType != pic.MediaType || data != pic.Base64 || pic.Prefixes > 1 || prefixed != (pic.Prefixes == 1) {
				p.found(pic.Node, "an image was labelled as what it is")
				p.SetImage(pic.Image, mediaType, data, prefixed)
			}
		}
	},
}

const (
	mediaTypeError       = "messages.N.content.N.«image.source.base64.media_type»: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'"
	unsupportedMIMEError = "«Unsupported MIME type»: image/…"
)

var standardBase64 = strings.NewReplacer("-", "+", "_", "/", "\n", "", "\r", "", " ", "")
