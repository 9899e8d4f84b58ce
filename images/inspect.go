package images

import "strings"

// wrapProbe is how much text is searched for a line break before the rest is
// taken to have none. Encoders break lines at 60 to 76 characters.
const wrapProbe = 1024

// Inspect reads the header of a base64 image, in either alphabet, with or
// without padding and line breaks. It does not retain encoded.
//
// The error is [ErrEmpty], or [ErrUndecodable] if the bytes are no known image
// or the header of a JPEG, PNG, GIF or WebP is broken.
func Inspect(encoded string) (Header, error) {
	if !hasBlank(encoded[:min(len(encoded), wrapProbe)]) {
		// Jump by arithmetic. A blank further on makes a jump land in the
		// wrong place, which shows as a failed read or as damage.
		r := reader{text: encoded}
		if h, sound, err := readHeader(&r); err == nil && sound {
			return h, nil
		}
	}
	if strings.Trim(encoded, "="+blanks) == "" {
		return Header{}, ErrEmpty
	}
	h, _, err := readHeader(&reader{text: encoded, wrapped: true})
	return h, err
}

// hasBlank is many times as fast as strings.ContainsAny.
func hasBlank(text string) bool {
	for i := range len(blanks) {
		if strings.IndexByte(text, blanks[i]) >= 0 {
			return true
		}
	}
	return false
}

// readHeader also reports whether it met nothing but what the format prescribes.
func readHeader(r *reader) (h Header, sound bool, err error) {
	var ok bool
	switch {
	case r.has(0, "\xff\xd8\xff"):
		h, sound, ok = jpegHeader(r)
	case r.has(0, pngSignature):
		h, sound, ok = pngHeader(r)
	case r.has(0, "GIF87a"), r.has(0, "GIF89a"):
		h, sound, ok = gifHeader(r)
	case r.has(0, "RIFF") && r.has(8, "WEBP"):
		h, sound, ok = webpHeader(r)
	default:
		if h = otherHeader(r); h.Format == 0 {
			return Header{}, false, corrupt("it is in no known image format")
		}
		return h, true, nil
	}
	if !ok {
		return Header{}, false, corrupt("its " + h.Format.MediaType() + " header is broken")
	}
	return h, sound, nil
}

func otherHeader(r *reader) Header {
	switch {
	case r.has(0, "BM"):
		return bmpHeader(r)
	case r.has(0, "II*\x00"), r.has(0, "MM\x00*"), r.has(0, "II+\x00"), r.has(0, "MM\x00+"):
		return Header{Format: TIFF}
	case r.has(4, "ftyp"):
		return Header{Format: brandFormat(r)}
	case isSVG(r):
		return Header{Format: SVG}
	}
	return Header{}
}

func bmpHeader(r *reader) Header {
	switch r.le(14, 4) { // the length of the info header names its version
	case 12, 16, 64:
		return Header{Format: BMP}
	case 40, 52, 56, 108, 124:
		width, height := int(int32(r.le(18, 4))), int(int32(r.le(22, 4)))
		height = max(height, -height) // negative when the rows run from the top
		if r.failed || width <= 0 || height <= 0 {
			return Header{Format: BMP}
		}
		return Header{Format: BMP, Width: width, Height: height}
	}
	return Header{}
}

// brandFormat tells HEIC, HEIF and AVIF from each other and from video.
func brandFormat(r *reader) (f Format) {
	const maxBox = 256
	for at, end := 8, min(r.be(0, 4), maxBox); at < end; at += 4 {
		switch {
		case r.has(at, "avif"), r.has(at, "avis"):
			return AVIF
		case r.has(at, "hei"), r.has(at, "hev"):
			return HEIC
		case r.has(at, "mif1"), r.has(at, "msf1"):
			f = HEIF
		}
	}
	return f
}

// isSVG reports whether the first element of an XML document is svg.
func isSVG(r *reader) bool {
	const maxProlog = 16 << 10
	at := 0
	if r.has(0, "\xef\xbb\xbf") {
		at = 3
	}
	for at < maxProlog && sextets[r.u8(at)] == blank {
		at++
	}
	if !r.has(at, "<") {
		return false
	}
	for inComment := false; at < maxProlog && !r.failed; at++ {
		switch c := r.u8(at); {
		case inComment:
			inComment = !r.has(at, "-->")
		case r.has(at, "<!--"):
			inComment = true
		case c == '<' && !r.has(at, "<?") && !r.has(at, "<!"):
			return r.has(at, "<svg")
		}
	}
	return false
}
