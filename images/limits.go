package images

import (
	"fmt"
	"image"
	"sort"
)

const patchSide = 32

// Limits is what a provider demands of one image. Zero means no limit.
type Limits struct {
	MaxBase64          int // length of the base64 text
	MaxSide, MaxPixels int
	MaxPatches         int // 32 px patches
	MinSide, MinPixels int // a smaller image is padded, at the right and the bottom

	// ScaleTo is the side to which an image that is over a limit is also
	// brought down, unless KeepSize is set.
	ScaleTo int

	Formats  Format // what the provider takes; others are converted
	Still    bool   // an animation must become its first frame
	KeepSize bool   // recompress only, never rescale
}

// Allow reports whether an image can be sent as it is. A size that the header
// does not give is taken to be fine.
func (l Limits) Allow(h Header, base64Len int) bool {
	size := h.size()
	return l.takes(h.Format) && (!l.Still || !h.Animated) && !l.exceeded(size, base64Len) &&
		(size == image.Point{} || size.X >= l.MinSide && size.Y >= l.MinSide && area(size) >= int64(l.MinPixels))
}

func (l Limits) takes(f Format) bool { return l.Formats == 0 || l.Formats&f != 0 }

// exceeded reports whether an image is over any of the upper limits.
func (l Limits) exceeded(size image.Point, base64Len int) bool {
	patches := image.Pt(ceilDiv(size.X, patchSide), ceilDiv(size.Y, patchSide))
	return over(int64(base64Len), l.MaxBase64) || over(int64(longSide(size)), l.MaxSide) ||
		over(area(size), l.MaxPixels) || over(area(patches), l.MaxPatches)
}

// target returns the largest size at which an image may be sent, before padding.
func (l Limits) target(size image.Point, base64Len int) (image.Point, error) {
	side := longSide(size)
	if l.ScaleTo > 0 && !l.KeepSize && l.exceeded(size, base64Len) {
		side = min(side, l.ScaleTo)
	}
	side = sort.Search(side, func(below int) bool {
		return l.exceeded(l.padded(withLongSide(size, below+1)), 0)
	})
	switch {
	case l.KeepSize && side < longSide(size):
		return size, fmt.Errorf("%w: %dx%d px is too large, and it must keep its size", ErrCannotFit, size.X, size.Y)
	case side == 0:
		return size, fmt.Errorf("%w: no size meets them all", ErrCannotFit)
	}
	return withLongSide(size, side), nil
}

// padded returns size grown to the lower limits.
func (l Limits) padded(size image.Point) image.Point {
	atLeast := func(side int) image.Point { return image.Pt(max(size.X, side), max(size.Y, side)) }
	side := sort.Search(maxSide, func(side int) bool { return area(atLeast(side)) >= int64(l.MinPixels) })
	return atLeast(max(side, l.MinSide))
}

// withLongSide scales size, keeping its proportions.
func withLongSide(size image.Point, side int) image.Point {
	long := int64(longSide(size))
	scale := func(n int) int { return max(1, int((int64(n)*int64(side)+long/2)/long)) }
	return image.Pt(scale(size.X), scale(size.Y))
}

func (h Header) size() image.Point { return image.Pt(h.Width, h.Height) }

func over(n int64, limit int) bool  { return limit > 0 && n > int64(limit) }
func area(size image.Point) int64   { return int64(size.X) * int64(size.Y) }
func longSide(size image.Point) int { return max(size.X, size.Y) }
func ceilDiv(a, b int) int          { return (a + b - 1) / b }
