package images

import (
	"image"
	"image/gif"
	"math"
	"slices"
	"strings"
)

const (
	gifExtension = 0x21
	gifFrame     = 0x2c
	gifTrailer   = 0x3b
)

func gifHeader(r *reader) (h Header, sound, ok bool) {
	h = Header{Format: GIF, Width: r.le(6, 2), Height: r.le(8, 2)}
	at := gifSkipExtensions(r, 13+gifPaletteLen(r.u8(10)))
	if r.u8(at) != gifFrame {
		return h, false, h.Width > 0 && h.Height > 0
	}
	// Viewers grow a canvas that is too small for its first frame.
	h.Width = max(h.Width, r.le(at+1, 2)+r.le(at+5, 2))
	h.Height = max(h.Height, r.le(at+3, 2)+r.le(at+7, 2))

	// Only a second frame proves an animation, so the first is hopped over.
	at = gifSkipBlocks(r, at+11+gifPaletteLen(r.u8(at+9)))
	at = gifSkipExtensions(r, at)
	next := r.u8(at)
	h.Animated = next == gifFrame
	// A jump that went astray finds these bytes by chance, but not with a
	// frame inside the canvas or the end of the file behind them.
	switch next {
	case gifFrame:
		sound = r.le(at+1, 2)+r.le(at+5, 2) <= h.Width && r.le(at+3, 2)+r.le(at+7, 2) <= h.Height
	case gifTrailer:
		r.u8(at + 1)
		sound = r.failed
	}
	return h, sound, h.Width > 0 && h.Height > 0
}

func gifPaletteLen(flags int) int {
	if flags&0x80 == 0 {
		return 0
	}
	return 3 << (flags&7 + 1)
}

func gifSkipExtensions(r *reader, at int) int {
	for r.u8(at) == gifExtension {
		at = gifSkipBlocks(r, at+2)
	}
	return at
}

func gifSkipBlocks(r *reader, at int) int {
	for n := r.u8(at); n > 0; n = r.u8(at) {
		at += 1 + n
	}
	return at + 1
}

// gifQuirks are Go's words for flaws that viewers put up with.
var gifQuirks = []string{"too much image data", "invalid pixel value", "unknown", "no color table", "graphic control"}

// openGIF decodes the first frame only.
func (s *source) openGIF(r *reader) error {
	s.cost, s.hasAlpha = 1+4+4, true // the frame, as NRGBA, and on its canvas
	s.decode = func() (image.Image, error) {
		canvas := []byte{byte(s.Width), byte(s.Width >> 8), byte(s.Height), byte(s.Height >> 8)}
		m, err := gif.Decode(join(r.slice(0, 6), canvas, r.slice(10, math.MaxInt)))
		return m, blame(err, err != nil && slices.ContainsFunc(gifQuirks, func(quirk string) bool {
			return strings.Contains(err.Error(), quirk)
		}))
	}
	return nil
}
