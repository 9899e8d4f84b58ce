package images

import (
	"fmt"
	"image"
	"math"
	"slices"
	"sort"

	"github.com/segmentio/asm/base64"
)

// JPEG qualities, in the order of preference. Text outlives a low quality
// better than a small size, so drawn pictures go further down before they shrink.
var (
	photoQualities = []int{90, 80, 70, 60, 50}
	drawnQualities = []int{95, 90, 80, 70, 60, 50, 40, 30}
	lastQualities  = []int{25, 20, 15, 10} // when the size has to stay
)

// smallestSide is where shrinking for bytes gives up: nothing is left to see.
const smallestSide = 16

func (f *Fitter) check(h Header, data []byte) error {
	s, err := open(h, data)
	if err != nil {
		return err
	}
	release, err := f.reserve(s.memory(image.Point{}))
	if err != nil {
		return err
	}
	defer release()
	_, err = s.decode()
	return err
}

// convert re-encodes an image that l does not allow.
func (f *Fitter) convert(h Header, data []byte, l Limits, base64Len int) (Image, error) {
	s, err := open(h, data)
	if err != nil {
		return Image{}, err
	}
	if !l.takes(JPEG | PNG) {
		return Image{}, fmt.Errorf("%w: they allow neither JPEG nor PNG", ErrCannotFit)
	}
	size, err := l.target(h.size(), base64Len)
	if err != nil {
		return Image{}, err
	}
	release, err := f.reserve(s.memory(l.padded(size)))
	if err != nil {
		return Image{}, err
	}
	defer release()
	decoded, err := s.decode()
	if err != nil {
		return Image{}, err
	}
	p := newPicture(decoded, s)
	return shrinkToFit(p, size, l, newEncoder(p, s, l, l.exceeded(h.size(), base64Len)))
}

// memory estimates the bytes that it takes to decode s and render it at a size.
func (s *source) memory(rendered image.Point) int64 {
	perPixel := int64(4 + 1) // the rendering, and the file or a palette's indexes
	if s.hasAlpha {
		perPixel += 4 // flattened
	}
	if uprighters[s.orientation] != nil {
		perPixel += 4
	}
	return area(s.size())*int64(s.cost) + area(rendered)*perPixel
}

func newEncoder(p *picture, s *source, l Limits, tooLarge bool) *encoder {
	e := &encoder{room: math.MaxInt, qualities: photoQualities, transparent: p.transparent, backdrop: p.backdrop}
	if l.MaxBase64 > 0 {
		e.room = l.MaxBase64 / 4 * 3
	}
	drawn := !s.lossy && p.isDrawn()
	// A photo that only changes its format need not lose anything either.
	e.pngFirst = drawn || p.transparent || !s.lossy && (!tooLarge || l.KeepSize)
	e.pngAllowed = l.takes(PNG)
	if drawn {
		e.qualities = drawnQualities
	}
	if l.KeepSize {
		e.qualities = slices.Concat(e.qualities, lastQualities)
	}
	if !l.takes(JPEG) {
		e.qualities = nil
	}
	// Only an RGB profile still describes the pixels, and it must not crowd them out.
	_, grey := p.pixels.(*image.Gray)
	if !grey && len(s.profile) <= min(maxProfile, e.room/16) && (&reader{raw: s.profile}).has(16, "RGB ") {
		e.profile = s.profile
	}
	return e
}

// shrinkToFit gives up size only when no quality is low enough.
func shrinkToFit(p *picture, size image.Point, l Limits, e *encoder) (Image, error) {
	for {
		m := p.render(size, l)
		format, file, err := e.best(m)
		if err != nil {
			return Image{}, fmt.Errorf("%w: %w", ErrCannotFit, err)
		}
		h := Header{Format: format, Width: m.Bounds().Dx(), Height: m.Bounds().Dy()}
		base64Len := base64.StdEncoding.EncodedLen(len(file))
		if l.Allow(h, base64Len) {
			return Image{h, base64.StdEncoding.EncodeToString(file)}, nil
		}
		if l.KeepSize || longSide(size) <= smallestSide {
			return Image{}, fmt.Errorf("%w: it takes %d bytes of base64 at %dx%d px", ErrCannotFit, base64Len, h.Width, h.Height)
		}
		// Bytes go roughly with the area. Aim a little low, so that this ends soon.
		percent := sort.Search(100, func(n int) bool { return int64((n+1)*(n+1))*int64(len(file))/10000 > int64(e.room) })
		size = withLongSide(size, max(longSide(size)*max(percent, 10)/100*95/100, smallestSide))
	}
}
