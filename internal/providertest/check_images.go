package providertest

import (
	"bytes"
	"cmp"
	"image"
	"net/http"
	"strings"

	// The formats that providers read.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/webp"
)

// Picture is what an inline image says it is, and what it is.
type Picture struct {
	Label  string
	Base64 string
	// Format is empty if the bytes are not an image.
	Format        string
	Width, Height int
}

// PictureOf reads an image block. ok is false for an image given by reference.
func PictureOf(b Block) (p Picture, ok bool) {
	p.Label = cmp.Or(b.Node.Str("source.media_type"), b.Node.Str("inlineData.mimeType"))
	if format := b.Node.Str("image.format"); format != "" {
		p.Label = "image/" + format
	}
	p.Base64 = b.Payload.Text()
	if rest, isURL := strings.CutPrefix(p.Base64, "data:"); isURL && p.Label == "" {
		p.Label, p.Base64, _ = strings.Cut(rest, ";base64,")
	}
	if p.Label == "" || b.Payload.Kind() != String {
		return p, false
	}
	data, _ := DecodeBase64(p.Base64)
	if config, format, err := image.DecodeConfig(bytes.NewReader(data)); err == nil {
		p.Format, p.Width, p.Height = format, config.Width, config.Height
	}
	return p, true
}

func (p Picture) side() int { return max(p.Width, p.Height) }

func (c *checker) images() {
	all := BlocksOf(c.turns, Image)
	if len(all) > 0 {
		c.imageCount(all)
	}
	for _, b := range all {
		p, inline := PictureOf(b)
		switch {
		case b.Node.Str("source.type") == "url" && c.At("bedrock", "vertex"):
			c.refuse("image-url", "%s.image.source.base64.data: URL sources are not supported", b.path())
		case !inline:
		case c.isClaude():
			c.claudeImage(b.path(), p, len(all))
		case c.isOpenAI():
			c.openAIImage(b, p)
		case c.isGoogle() && (p.Label == "image/jpg" || p.Label == "png" || p.Label == "image/bmp"):
			c.refuse("image-type", "Unsupported MIME type: %s", p.Label)
		case c.isGoogle() && p.Format == "" && !strings.HasPrefix(p.Label, "image/hei"):
			c.refuse("image-unusable", "Unable to process input image. Please retry or report in https://developers.generativeai.google/guide/troubleshooting")
		case c.Dialect == Converse && p.side() > 8000:
			c.refuse("image-side", "The model returned the following errors: "+tooWide+": 8000 pixels", b.path())
		case c.At("mistral") && p.side() > 10_000:
			c.refuse("image-side", "Image size (%d, %d) exceeds the maximum allowed size of 10000x10000", p.Width, p.Height)
		case c.At("xai") && min(p.Width, p.Height) < 8 && p.Format != "":
			c.refuse("image-small", "Image dimensions %dx%d are too small. Both width and height must be at least 8 pixels.", p.Width, p.Height)
		}
	}
}

func (c *checker) imageCount(all []Block) {
	switch {
	case c.At("deepseek") && c.ModelIs("v4-pro") && c.Dialect == Chat:
		c.refuse("text-model", deserialize+"messages[%d]: unknown variant `image_url`, expected `text` at line 1 column 216", all[0].Turn)
	case c.At("openrouter") && c.ModelIs("deepseek"):
		c.refuseWith(http.StatusNotFound, "text-model", "No endpoints found that support image input")
	case c.At("zai") && c.Model == "glm-5.2":
		c.refuse("text-model", "messages.content.type 参数非法，取值范围 ['text']")
	case c.At("azure") && len(all) > 50:
		c.refuse("image-count", "Exceeded maximum number of images (50) allowed in the request.")
	case c.At("vllm") && len(all) > 4:
		c.refuse("image-count", "At most 4 image(s) may be provided in one request.")
	case c.isClaude() && len(all) > 100:
		c.refuse("image-count", "too many images and documents: %d + 0 > 100", len(all))
	}
}

const tooWide = "%s.image.source.base64.data: At least one of the image dimensions exceed max allowed size"

func (c *checker) claudeImage(at string, p Picture, count int) {
	megabytes := 5
	if c.At("anthropic") {
		megabytes = 10
	}
	switch {
	case p.Base64 == "":
		c.refuse("image-unusable", "%s.image.source.base64: image cannot be empty", at)
	case p.Label == "image/bmp":
		c.refuse("image-type", "%s.image.source.base64.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'", at)
	case p.Format == "":
		c.refuse("image-unusable", "Could not process image")
	case p.Label != "image/"+p.Format:
		c.refuse("image-type", "%s.image.source.base64: The image was specified using the %s media type, but the image appears to be a image/%s image", at, p.Label, p.Format)
	case len(p.Base64) > megabytes<<20:
		c.refuse("image-bytes", "%s.image.source.base64: image exceeds %d MB maximum: %d bytes > %d bytes", at, megabytes, len(p.Base64), megabytes<<20)
	case p.side() > 8000:
		c.refuse("image-side", tooWide+": 8000 pixels", at)
	case p.side() > 2000 && count > 20:
		c.refuse("image-side", tooWide+" for many-image requests: 2000 pixels", at)
	}
}

func (c *checker) openAIImage(b Block, p Picture) {
	const invalid = "Invalid 'input[%d].content[%d].image_url'. Expected a base64-encoded data URL with an image MIME type " +
		"(e.g. 'data:image/png;base64,aW1nIGJ5dGVzIGhlcmU='), but got %s."
	switch patches := (p.Width + 31) / 32 * ((p.Height + 31) / 32); {
	case p.Base64 == "":
		c.refuse("image-unusable", invalid, b.Turn, b.Index, "empty base64-encoded bytes")
	case !strings.HasPrefix(p.Label, "image/"):
		c.refuse("image-type", invalid, b.Turn, b.Index, "unsupported MIME type '"+p.Label+"'")
	case strings.HasPrefix(p.Base64, "data:"):
		c.refuse("image-type", invalid, b.Turn, b.Index, "an invalid base64-encoded value")
	case p.Format == "":
		c.refuse("image-unusable", "The image data you provided does not represent a valid image. Please check your input and try again.")
	case patches > 30_000:
		c.refuse("image-side", "The image you provided requires %d patches after processing, exceeding the limit of 30000. Please resize the image and try again.", patches)
	}
}
