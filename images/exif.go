package images

import (
	"bytes"
	"image"

	"github.com/disintegration/imaging"
)

const exifPrefix = "Exif\x00\x00"

// exifOrientation returns the orientation, 1 to 8, or 0 if there is none.
func exifOrientation(exif []byte) int {
	const (
		orientationTag = 0x0112
		longType       = 4
	)
	r := &reader{raw: bytes.TrimPrefix(exif, []byte(exifPrefix))}
	number := r.be
	if r.has(0, "II") {
		number = r.le
	}
	directory := number(4, 4)
	for i := range number(directory, 2) {
		entry := directory + 2 + 12*i
		if number(entry, 2) != orientationTag {
			continue
		}
		size := 2
		if number(entry+2, 2) == longType {
			size = 4
		}
		if value := number(entry+8, size); value <= 8 && !r.failed {
			return max(value, 0)
		}
	}
	return 0
}

// uprighters undo each orientation. The output carries no EXIF, so the turn
// has to be in its pixels.
var uprighters = [9]func(image.Image) *image.NRGBA{
	2: imaging.FlipH,
	3: imaging.Rotate180,
	4: imaging.FlipV,
	5: imaging.Transpose,
	6: imaging.Rotate270,
	7: imaging.Transverse,
	8: imaging.Rotate90,
}
