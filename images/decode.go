package images

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"

	"golang.org/x/image/bmp"
)

// The safety caps. A few bytes can declare a picture that takes gigabytes or
// minutes, so all of them are checked before a decoder sees the file.
const (
	maxSide   = 1<<16 - 1 // also the most that a JPEG can hold
	maxPixels = 1 << 27
	// A decoder visits every pixel in each scan of a progressive JPEG.
	// Encoders write about ten.
	maxScans         = 64
	maxScannedPixels = 1 << 31
	// memoryBudget is shared by all the images that a Fitter is working on.
	memoryBudget = 1 << 30
	// maxProfile is the largest colour profile that is carried over.
	maxProfile = 60 << 10
)

// source is a file that has been looked through but not decoded.
type source struct {
	Header
	decode func() (image.Image, error)
	// cost is the memory that decoding takes, in bytes a pixel.
	cost int

	lossy       bool
	hasAlpha    bool // it may have, that is
	orientation int  // as in EXIF; 0 when not given
	profile     []byte
}

// open picks a decoder by the header. It avoids image.Decode, which would
// also reach every decoder that some other package has registered.
func open(h Header, data []byte) (*source, error) {
	if longSide(h.size()) > maxSide || area(h.size()) > maxPixels {
		return nil, unsupported(fmt.Sprintf("%dx%d px is past the safety caps of %d px a side and %d in all",
			h.Width, h.Height, maxSide, maxPixels))
	}
	s, r := &source{Header: h}, &reader{raw: data}
	switch h.Format {
	case JPEG:
		return s, s.openJPEG(r)
	case PNG:
		return s, s.openPNG(r)
	case GIF:
		return s, s.openGIF(r)
	case WebP:
		return s, s.openWebP(r)
	case BMP:
		return s, s.openBMP(r)
	}
	return nil, unsupported("there is no decoder for " + h.Format.MediaType())
}

func (s *source) openBMP(r *reader) error {
	if s.Width == 0 {
		return unsupported("this kind of BMP is not read")
	}
	s.cost, s.hasAlpha = 5, true
	s.decode = func() (image.Image, error) {
		m, err := bmp.Decode(bytes.NewReader(r.raw))
		if m, ok := m.(*image.NRGBA); ok {
			ignoreUnusedAlpha(m)
		}
		return m, blame(err, errors.Is(err, bmp.ErrUnsupported))
	}
	return nil
}

// blame turns a decoder's error into ours. It is excused if a sound file can
// cause it.
func blame(err error, excused bool) error {
	if err == nil {
		return nil
	}
	return &decodeError{cause: err.Error(), ours: excused}
}

// join reads pieces of a file as one, without copying them.
func join(pieces ...[]byte) io.Reader {
	readers := make([]io.Reader, len(pieces))
	for i, piece := range pieces {
		readers[i] = bytes.NewReader(piece)
	}
	return io.MultiReader(readers...)
}
