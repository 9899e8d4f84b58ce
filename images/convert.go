package images

import (
	"bytes"
	"image"
	"image/color"

	"github.com/disintegration/imaging"
	"github.com/segmentio/asm/base64"
	_ "golang.org/x/image/webp"
)

const (
	maxSide      = 1<<16 - 1
	memoryBudget = 1 << 30
)

func decode(h Header, data []byte) (image.Image, error) {
	if h.Format&(JPEG|PNG|GIF|WebP|BMP) == 0 || longSide(h.size()) > maxSide || area(h.size()) > 1<<27 {
		return nil, unsupported("its format or size is not supported")
	}
	m, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, corrupt(err.Error())
	}
	return m, nil
}

func (f *Fitter) check(h Header, data []byte) error {
	_, err := decode(h, data)
	return err
}

func (f *Fitter) convert(h Header, data []byte, l Limits, base64Len int) (Image, error) {
	m, err := decode(h, data)
	if err != nil {
		return Image{}, err
	}
	size, err := l.target(h.size(), base64Len)
	for ; err == nil; size = withLongSide(size, longSide(size)*3/4) {
		p := l.padded(size)
		out := imaging.Overlay(imaging.New(p.X, p.Y, color.White), imaging.Resize(m, size.X, size.Y, imaging.Lanczos), image.Point{}, 1)
		for _, format := range []Format{PNG, JPEG} {
			var b bytes.Buffer
			_ = imaging.Encode(&b, out, map[Format]imaging.Format{PNG: imaging.PNG, JPEG: imaging.JPEG}[format], imaging.JPEGQuality(70))
			if r := (Image{Header{Format: format, Width: p.X, Height: p.Y}, base64.StdEncoding.EncodeToString(b.Bytes())}); l.Allow(r.Header, len(r.Base64)) {
				return r, nil
			}
		}
		if l.KeepSize || longSide(size) < 16 {
			err = ErrCannotFit
		}
	}
	return Image{}, err
}
