package images

const (
	markerProgressive = 0xc2
	markerHuffman     = 0xc4
	markerEnd         = 0xd9
	markerScan        = 0xda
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
