package images

import "math"

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	pngFraming   = 12 // a chunk's length, name and checksum
)

func pngHeader(r *reader) (h Header, sound, ok bool) {
	h.Format = PNG
	at := len(pngSignature)
	if r.has(at+4, "CgBI") { // Apple's variant
		at += pngFraming + r.be(at, 4)
	}
	if r.be(at, 4) != 13 || !r.has(at+4, "IHDR") {
		return h, false, false
	}
	h.Width, h.Height = r.be(at+8, 4), r.be(at+12, 4)
	if r.failed || min(h.Width, h.Height) <= 0 || max(h.Width, h.Height) > math.MaxInt32 {
		return h, false, false
	}
	for ; !r.failed; at += pngFraming + r.be(at, 4)&math.MaxInt32 {
		switch {
		case r.has(at+4, "IDAT"):
			return h, true, true
		case r.has(at+4, "acTL"):
			h.Animated = r.be(at+8, 4) > 1
		}
	}
	return h, false, true
}
