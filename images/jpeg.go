package images

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"slices"
)

const jpegProfilePrefix = "ICC_PROFILE\x00"

const (
	markerProgressive = 0xc2
	markerHuffman     = 0xc4
	markerEnd         = 0xd9
	markerScan        = 0xda
	markerRestarts    = 0xdd
	markerApp1        = 0xe1
	markerApp2        = 0xe2
)

// segment is a JPEG marker and the place of its payload.
type segment struct {
	marker   int
	at, size int
	junk     bool // stray bytes came before it, which decoders skip
}

func (s segment) end() int { return s.at + s.size }

// startsFrame is true for every kind of JPEG, including those we cannot decode.
func (s segment) startsFrame() bool {
	return s.marker&0xf0 == 0xc0 && s.marker != markerHuffman && s.marker != 0xc8 && s.marker != 0xcc
}

// nextSegment returns the first segment from an offset on. Check r.failed.
func nextSegment(r *reader, at int) (s segment) {
	for ; !r.failed; at++ {
		if r.u8(at) != 0xff {
			s.junk = true
			// Pixel data is long, so leap through it when the bytes are at hand.
			if at < len(r.raw) {
				before, _, _ := bytes.Cut(r.raw[at:], []byte{0xff})
				at += len(before) - 1
			}
			continue
		}
		switch s.marker = r.u8(at + 1); {
		case s.marker == 0xff: // fill
		case s.marker == markerEnd:
			s.at = at + 2
			return s
		case s.marker <= 1, s.marker >= 0xd0 && s.marker <= 0xd8: // no payload
			s.junk = true
		default:
			s.at, s.size = at+4, max(r.be(at+2, 2)-2, 0)
			return s
		}
	}
	return s
}

func jpegHeader(r *reader) (h Header, sound, ok bool) {
	h.Format, sound = JPEG, true
	for s := nextSegment(r, 2); !r.failed && s.marker != markerScan && s.marker != markerEnd; s = nextSegment(r, s.end()) {
		sound = sound && !s.junk
		if s.startsFrame() {
			height, width := r.be(s.at+1, 2), r.be(s.at+3, 2)
			if height > 0 { // otherwise it is given after the first scan
				h.Width, h.Height = width, height
			}
			return h, sound, !r.failed && width > 0
		}
	}
	return h, false, false
}

func (s *source) openJPEG(r *reader) error {
	s.lossy = true
	var frame segment
	var hasTables, hasRestarts bool
	firstScan, end := 0, len(r.raw)
	for seg := nextSegment(r, 2); !r.failed; seg = nextSegment(r, seg.end()) {
		switch {
		case seg.marker == markerEnd:
			end, r.failed = seg.at, true // phones append videos and depth maps
		case seg.startsFrame() && frame.marker == 0:
			frame = seg
		case seg.marker == markerHuffman:
			hasTables = true
		case seg.marker == markerRestarts:
			hasRestarts = true
		case seg.marker == markerScan && firstScan == 0:
			firstScan = seg.at - 4
		case seg.marker == markerApp1 && s.orientation == 0 && r.has(seg.at, exifPrefix):
			s.orientation = exifOrientation(r.slice(seg.at, seg.size))
		case seg.marker == markerApp2 && r.has(seg.at, jpegProfilePrefix+"\x01\x01"): // part 1 of 1
			skip := len(jpegProfilePrefix) + 2
			s.profile = r.slice(seg.at+skip, seg.size-skip)
		}
	}
	data := r.raw[:end]

	// Counting the bytes gives an upper bound however a decoder reads the file.
	scans := bytes.Count(data[firstScan:], []byte{0xff, markerScan})
	switch {
	case frame.marker > markerProgressive || s.Height == 0:
		return unsupported("this kind of JPEG is not read")
	case firstScan == 0 || int64(len(data))*8 < area(s.size())/64: // a block takes a bit at least
		return corrupt("the JPEG is cut short")
	case scans > maxScans || int64(scans)*area(s.size()) > maxScannedPixels:
		return unsupported(fmt.Sprintf("a JPEG of %d scans is past the safety caps", scans))
	}
	s.cost = jpegCost(&reader{raw: data}, frame)
	s.decode = func() (image.Image, error) {
		// Viewers do not mind a missing end marker.
		m, err := jpeg.Decode(join(data, []byte{0xff, markerEnd}))
		_, excused := errors.AsType[jpeg.UnsupportedError](err)
		// Webcams leave out the standard tables, and Go miscounts the restart
		// intervals of some progressive files.
		return m, blame(err, excused || !hasTables || hasRestarts && scans > 1)
	}
	return nil
}

// jpegCost returns the bytes that decoding takes for each pixel.
func jpegCost(r *reader, frame segment) int {
	components := r.u8(frame.at + 5)
	blocks, most := 0, 1
	for i := range components {
		sampling := r.u8(frame.at + 7 + 3*i)
		n := (sampling >> 4) * (sampling & 15)
		blocks, most = blocks+n, max(most, n)
	}
	if frame.marker == markerProgressive {
		blocks *= 5 // it also keeps an int32 for each sample
	}
	cost := ceilDiv(blocks, most)
	switch {
	case components > 3:
		cost += 8 // CMYK, then RGB
	case blocks >= 3*most:
		cost += 4 // without subsampling it may be RGB, which is copied
	}
	return cost
}

func jpegWithProfile(file, profile []byte) []byte {
	size := 2 + len(jpegProfilePrefix) + 2 + len(profile)
	head := []byte{0xff, markerApp2, byte(size >> 8), byte(size)}
	return slices.Concat(file[:2], head, []byte(jpegProfilePrefix+"\x01\x01"), profile, file[2:])
}
