package images

import (
	"bytes"
	"image"
	"image/color"

	"github.com/disintegration/imaging"
)

// picture is a decoded image that can be rendered at any size.
type picture struct {
	// pixels is a *image.YCbCr, *image.Gray or *image.NRGBA at the origin.
	pixels      image.Image
	orientation int

	transparent bool
	// backdrop is the grey that stands for transparency where that is lost.
	backdrop byte
	// premultiplied is set once scaling has multiplied the colours by alpha,
	// which it does in place to save a copy.
	premultiplied bool
}

func newPicture(m image.Image, s *source) *picture {
	p := &picture{pixels: m, orientation: s.orientation, backdrop: white}
	if m.Bounds() != (image.Rectangle{Max: s.size()}) { // a frame of an animation
		p.pixels = onCanvas(m, s.size(), color.Transparent)
	}
	switch p.pixels.(type) {
	case *image.YCbCr, *image.Gray:
	default:
		rgb := toNRGBA(p.pixels)
		p.pixels, p.transparent = rgb, s.hasAlpha && !rgb.Opaque()
		if p.transparent {
			p.backdrop = backdropFor(rgb)
		}
	}
	return p
}

// toNRGBA converts what a decoder returns, sharing the pixels where it can.
func toNRGBA(m image.Image) *image.NRGBA {
	switch m := m.(type) {
	case *image.NRGBA:
		return m
	case *image.RGBA: // decoders use it for opaque pictures only
		return (*image.NRGBA)(m)
	case *image.Paletted:
		// An index past the palette panics in one of imaging's goroutines,
		// where nothing can recover it (CVE-2023-36308).
		for len(m.Palette) < 256 {
			m.Palette = append(m.Palette, color.Black)
		}
	}
	return imaging.Clone(m)
}

// onCanvas returns m, where its bounds put it, on a canvas of the given size.
func onCanvas(m image.Image, size image.Point, fill color.Color) *image.NRGBA {
	canvas, frame, at := imaging.New(size.X, size.Y, fill), toNRGBA(m), m.Bounds().Min
	for y := range frame.Rect.Dy() { // imaging.Paste would copy the canvas
		copy(canvas.Pix[canvas.PixOffset(at.X, at.Y+y):], frame.Pix[y*frame.Stride:][:4*frame.Rect.Dx()])
	}
	return canvas
}

// render returns the picture scaled to size, then turned upright and padded to
// l's lower limits. Each call must ask for a smaller size than the one before.
func (p *picture) render(size image.Point, l Limits) image.Image {
	m := p.pixels
	if size != m.Bounds().Size() {
		m = p.scaled(size)
	}
	if upright := uprighters[p.orientation]; upright != nil {
		m = upright(m)
	}
	if padded := l.padded(m.Bounds().Size()); padded != m.Bounds().Size() {
		fill := color.NRGBA{white, white, white, opaque}
		if p.transparent {
			fill.A = 0
		}
		m = onCanvas(m, padded, fill)
	}
	if p.transparent {
		paintHidden(toNRGBA(m), p.backdrop)
	}
	return m
}

var chromaSpans = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio444: {1, 1},
	image.YCbCrSubsampleRatio422: {2, 1},
	image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio440: {1, 2},
	image.YCbCrSubsampleRatio411: {4, 1},
	image.YCbCrSubsampleRatio410: {4, 2},
}

func (p *picture) scaled(size image.Point) image.Image {
	from, bounds, one := p.pixels.Bounds().Size(), image.Rectangle{Max: size}, image.Pt(1, 1)
	switch src := p.pixels.(type) {
	case *image.YCbCr:
		// A photo stays in the planes that the JPEG encoder wants.
		dst := image.NewYCbCr(bounds, image.YCbCrSubsampleRatio420)
		dstSpan, srcSpan := chromaSpans[dst.SubsampleRatio], chromaSpans[src.SubsampleRatio]
		resample(plane{dst.Y, dst.YStride, size, one}, plane{src.Y, src.YStride, from, one}, 1)
		resample(plane{dst.Cb, dst.CStride, size, dstSpan}, plane{src.Cb, src.CStride, from, srcSpan}, 1)
		resample(plane{dst.Cr, dst.CStride, size, dstSpan}, plane{src.Cr, src.CStride, from, srcSpan}, 1)
		return dst
	case *image.Gray:
		dst := image.NewGray(bounds)
		resample(plane{dst.Pix, dst.Stride, size, one}, plane{src.Pix, src.Stride, from, one}, 1)
		return dst
	}
	src, dst := toNRGBA(p.pixels), image.NewNRGBA(bounds)
	if p.transparent && !p.premultiplied {
		premultiply(src)
		p.premultiplied = true
	}
	resample(plane{dst.Pix, dst.Stride, size, one}, plane{src.Pix, src.Stride, from, one}, 4)
	if p.transparent {
		unpremultiply(dst)
	}
	return dst
}

// isDrawn tells screenshots, text and diagrams from photos: a good part of
// their pixels repeat the one before exactly, which sensor noise prevents.
func (p *picture) isDrawn() bool {
	var pix []byte
	var width int
	switch m := p.pixels.(type) {
	case *image.Gray:
		pix, width = m.Pix, 1
	case *image.NRGBA:
		pix, width = m.Pix, 4
	default:
		return false
	}
	const run, step = 4, 61 // a prime step does not fall in with the rows
	samples, flat := 0, 0
	for at := 0; at+run*width <= len(pix); at += step * width {
		samples++
		if bytes.Equal(pix[at:at+(run-1)*width], pix[at+width:at+run*width]) {
			flat++
		}
	}
	return flat*5 >= samples
}
