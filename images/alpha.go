package images

import (
	"image"
	"iter"
)

const (
	opaque   = 0xff
	white    = 0xff
	darkGrey = 0x50
)

// seeThrough yields the pixels of m that are not opaque.
func seeThrough(m *image.NRGBA) iter.Seq[*[4]byte] {
	return func(yield func(*[4]byte) bool) {
		for pix := m.Pix; len(pix) >= 4; pix = pix[4:] {
			if pix[3] != opaque && !yield((*[4]byte)(pix)) {
				return
			}
		}
	}
}

// backdropFor returns white, unless the picture would vanish on it, as white
// lettering does.
func backdropFor(m *image.NRGBA) byte {
	const nearWhite = 0xe0
	var ink, visibleInk int64
	for pix := m.Pix; len(pix) >= 4; pix = pix[4:] {
		ink += int64(pix[3])
		if min(pix[0], pix[1], pix[2]) < nearWhite {
			visibleInk += int64(pix[3])
		}
	}
	if visibleInk*1000 < ink {
		return darkGrey
	}
	return white
}

// premultiply keeps the colour of invisible pixels from bleeding into their
// neighbours when they are blended.
func premultiply(m *image.NRGBA) {
	for p := range seeThrough(m) {
		for i := range 3 {
			p[i] = byte((uint(p[i])*uint(p[3]) + 127) / 255)
		}
	}
}

func unpremultiply(m *image.NRGBA) {
	for p := range seeThrough(m) {
		if alpha := uint(p[3]); alpha > 0 {
			for i := range 3 {
				p[i] = byte(min((uint(p[i])*255+alpha/2)/alpha, 255))
			}
		}
	}
}

// paintHidden gives invisible pixels the backdrop's colour. They would be
// black, and so hide black text from a reader that just drops alpha.
func paintHidden(m *image.NRGBA, backdrop byte) {
	for p := range seeThrough(m) {
		if p[3] == 0 {
			p[0], p[1], p[2] = backdrop, backdrop, backdrop
		}
	}
}

// flatten lays m over the backdrop, in place.
func flatten(m *image.NRGBA, backdrop byte) {
	for p := range seeThrough(m) {
		alpha := uint(p[3])
		for i := range 3 {
			p[i] = byte((uint(p[i])*alpha + uint(backdrop)*(255-alpha) + 127) / 255)
		}
		p[3] = opaque
	}
}

// ignoreUnusedAlpha makes m opaque if none of it is visible. Windows programs
// leave the fourth byte of a BMP's pixels at zero.
func ignoreUnusedAlpha(m *image.NRGBA) {
	for i := 3; i < len(m.Pix); i += 4 {
		if m.Pix[i] != 0 {
			return
		}
	}
	for p := range seeThrough(m) {
		p[3] = opaque
	}
}
