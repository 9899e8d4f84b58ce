package images

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"math"
	"sort"

	"github.com/disintegration/imaging"
)

// encoder finds the best encoding of a picture that fits in room bytes.
type encoder struct {
	room       int
	pngAllowed bool
	pngFirst   bool
	qualities  []int // of JPEG, best first; none if JPEG is ruled out
	profile    []byte

	transparent bool
	backdrop    byte
}

// best returns the best file that fits, or else the smallest that it made.
func (e *encoder) best(m image.Image) (Format, []byte, error) {
	if len(e.qualities) == 0 {
		file, err := e.asPNG(m, math.MaxInt)
		return PNG, file, err
	}
	// A very small picture is smaller as a PNG than a JPEG's tables alone.
	if e.pngAllowed && (e.pngFirst || area(m.Bounds().Size()) <= 64*64) {
		if file, err := e.asPNG(m, e.room); err == nil && len(file) <= e.room {
			return PNG, file, nil
		}
	}
	if e.transparent {
		flat := imaging.Clone(m)
		flatten(flat, e.backdrop)
		m = flat
	}
	file, err := e.bestJPEG(m)
	return JPEG, file, err
}

func (e *encoder) bestJPEG(m image.Image) ([]byte, error) {
	last := len(e.qualities) - 1
	file, err := e.asJPEG(m, e.qualities[0])
	if err != nil || len(file) <= e.room {
		return file, err
	}
	file, err = e.asJPEG(m, e.qualities[last])
	if err != nil || len(file) > e.room {
		return file, err
	}
	between := e.qualities[1:last]
	sort.Search(len(between), func(i int) bool {
		better, err := e.asJPEG(m, between[i])
		fits := err == nil && len(better) <= e.room
		if fits {
			file = better
		}
		return fits
	})
	return file, nil
}

func (e *encoder) asJPEG(m image.Image, quality int) ([]byte, error) {
	var file bytes.Buffer
	if err := imaging.Encode(&file, m, imaging.JPEG, imaging.JPEGQuality(quality)); err != nil || e.profile == nil {
		return file.Bytes(), err
	}
	return jpegWithProfile(file.Bytes(), e.profile), nil
}

// asPNG gives up as soon as the file passes room.
func (e *encoder) asPNG(m image.Image, room int) ([]byte, error) {
	if _, grey := m.(*image.Gray); !grey {
		m = withPalette(toNRGBA(m))
	}
	file := boundedBuffer{room: room}
	if err := imaging.Encode(&file, m, imaging.PNG); err != nil || e.profile == nil {
		return file.data, err
	}
	return pngWithProfile(file.data, e.profile), nil
}

// withPalette returns m with a palette if it has few enough colours, which
// makes a far smaller PNG and loses nothing.
func withPalette(m *image.NRGBA) image.Image {
	var palette color.Palette
	indexes := make([]byte, 0, len(m.Pix)/4)
	seen := make(map[[4]byte]byte)
	var previous [4]byte
	var index byte
	for pix := m.Pix; len(pix) >= 4; pix = pix[4:] {
		if c := [4]byte(pix); c != previous || palette == nil {
			var known bool
			if index, known = seen[c]; !known {
				if len(palette) == 256 {
					return m
				}
				index = byte(len(palette))
				seen[c], palette = index, append(palette, color.NRGBA{c[0], c[1], c[2], c[3]})
			}
			previous = c
		}
		indexes = append(indexes, index)
	}
	return &image.Paletted{Pix: indexes, Stride: m.Stride / 4, Rect: m.Rect, Palette: palette}
}

var errNoRoom = errors.New("no room")

type boundedBuffer struct {
	data []byte
	room int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(p) > b.room-len(b.data) {
		return 0, errNoRoom
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
