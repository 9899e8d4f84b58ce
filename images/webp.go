package images

import (
	"encoding/binary"
	"image"
	"math"
	"slices"

	"golang.org/x/image/webp"
)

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

// openWebP finds the first picture, in an animation too, and wraps it as a
// still file of its own, which is all that the decoder reads.
func (s *source) openWebP(r *reader) error {
	var alpha, pixels []byte
	var frame image.Rectangle
	for at := webpFirstChunk; ; {
		size := r.le(at+4, 4) & math.MaxInt32
		if r.failed {
			break
		}
		chunk := r.slice(at, 8+size+size&1)
		switch {
		case r.has(at, "EXIF"):
			s.orientation = exifOrientation(r.slice(at+8, size))
		case r.has(at, "ICCP"):
			s.profile = r.slice(at+8, size)
		case pixels != nil:
		case r.has(at, "ANMF"):
			frame.Min = image.Pt(2*r.le(at+8, 3), 2*r.le(at+11, 3))
			chunk = r.slice(at, 8+16) // the frame's own chunks follow
		case r.has(at, "ALPH"):
			alpha = chunk
		case r.has(at, "VP8 "), r.has(at, "VP8L"):
			if len(chunk) < 8+size {
				return corrupt("the WebP is cut short")
			}
			pixels, s.lossy = chunk, r.has(at, "VP8 ")
			frame.Max = frame.Min.Add(webpChunkHeader(r, at).size())
		}
		at += len(chunk)
	}
	if frame.Empty() || !frame.In(image.Rectangle{Max: s.size()}) {
		return corrupt("the WebP has no picture that fits its canvas")
	}

	var extended []byte
	switch {
	case !s.lossy:
		s.cost, s.hasAlpha, alpha = 8, true, nil
	case alpha == nil:
		s.cost = 2
	default:
		s.cost, s.hasAlpha = 2+9+4, true
		w, h := frame.Dx()-1, frame.Dy()-1
		extended = append([]byte("VP8X\x0a\x00\x00\x00"),
			webpAlphaFlag, 0, 0, 0, byte(w), byte(w>>8), 0, byte(h), byte(h>>8), 0)
	}
	if frame.Size() != s.size() {
		s.cost, s.hasAlpha = s.cost+8, true
	}
	s.decode = func() (image.Image, error) {
		size := binary.LittleEndian.AppendUint32(nil, uint32(4+len(extended)+len(alpha)+len(pixels)))
		m, err := webp.Decode(join(slices.Concat([]byte("RIFF"), size, []byte("WEBP")), extended, alpha, pixels))
		if err != nil {
			return nil, blame(err, false)
		}
		return placed(fullRange(m), frame.Min), nil
	}
	return nil
}

// fullRange corrects a lossy WebP. It stores video levels, with black at 16
// and white at 235, in a type that Go reads as JPEG's 0 to 255.
func fullRange(m image.Image) image.Image {
	switch m := m.(type) {
	case *image.YCbCr:
		stretch(m.Y, 16, 0, 219)
		stretch(m.Cb, 128, 128, 224)
		stretch(m.Cr, 128, 128, 224)
	case *image.NYCbCrA:
		withAlpha := toNRGBA(fullRange(&m.YCbCr))
		for i, a := range m.A {
			withAlpha.Pix[4*i+3] = a
		}
		return withAlpha
	}
	return m
}

// stretch widens a span of levels to 255, moving the level from to the level to.
func stretch(samples []byte, from, to, span int) {
	var table [256]byte
	for v := range table {
		table[v] = byte(min(max(((v-from)*255+to*span+span/2)/span, 0), 255))
	}
	for i, v := range samples {
		samples[i] = table[v]
	}
}

// placed moves a frame to its place on the canvas.
func placed(m image.Image, at image.Point) image.Image {
	if at == (image.Point{}) {
		return m
	}
	moved := toNRGBA(m)
	moved.Rect = moved.Rect.Add(at)
	return moved
}
