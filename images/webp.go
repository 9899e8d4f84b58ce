package images

const (
	webpFirstChunk   = 12
	webpAnimatedFlag = 0x02
	webpAlphaFlag    = 0x10
)

func webpHeader(r *reader) (h Header, sound, ok bool) {
	h = webpChunkHeader(r, webpFirstChunk)
	return h, true, !r.failed && h.Width > 0 && h.Height > 0
}

// webpChunkHeader reads the size from any chunk that gives one.
func webpChunkHeader(r *reader, chunk int) Header {
	h, at := Header{Format: WebP}, chunk+8
	switch {
	case r.has(chunk, "VP8X"):
		h.Animated = r.u8(at)&webpAnimatedFlag != 0
		h.Width, h.Height = r.le(at+4, 3)+1, r.le(at+7, 3)+1
	case r.has(chunk, "VP8 ") && r.has(at+3, "\x9d\x01\x2a"):
		h.Width, h.Height = r.le(at+6, 2)&0x3fff, r.le(at+8, 2)&0x3fff
	case r.has(chunk, "VP8L") && r.has(at, "\x2f"):
		bits := r.le(at+1, 4)
		h.Width, h.Height = bits&0x3fff+1, bits>>14&0x3fff+1
	}
	return h
}
