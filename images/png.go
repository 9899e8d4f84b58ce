package images

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"math"
	"slices"
)

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	pngFraming   = 12 // a chunk's length, name and checksum
	pngHeaderEnd = len(pngSignature) + pngFraming + 13
)

func pngHeader(r *reader) (h Header, sound, ok bool) {
	h.Format = PNG
	at := len(pngSignature)
	if r.has(at+4, "CgBI") { // Apple's variant
		at += pngFraming + r.be(at, 4)
	}
	if r.be(at, 4) != 13 || !r.has(at+4, "IHDR") {
		return h, false, false
	}
	h.Width, h.Height = r.be(at+8, 4), r.be(at+12, 4)
	if r.failed || min(h.Width, h.Height) <= 0 || max(h.Width, h.Height) > math.MaxInt32 {
		return h, false, false
	}
	for ; !r.failed; at += pngFraming + r.be(at, 4)&math.MaxInt32 {
		switch {
		case r.has(at+4, "IDAT"):
			return h, true, true
		case r.has(at+4, "acTL"):
			h.Animated = r.be(at+8, 4) > 1
		}
	}
	return h, false, true
}

// Bits of a PNG's colour type.
const (
	pngPaletted = 1
	pngColour   = 2
	pngAlpha    = 4
)

// openPNG hands the decoder only the chunks that make the picture. Go refuses
// a file for a flaw in any other chunk, where viewers skip that chunk.
func (s *source) openPNG(r *reader) error {
	if !r.has(len(pngSignature)+4, "IHDR") {
		return unsupported("Apple's variant of PNG is not read")
	}
	depth, colourType, interlaced := r.u8(24), r.u8(25), r.u8(28) != 0
	header := r.raw[:min(pngHeaderEnd, len(r.raw))]
	var palette, transparency, profile []byte
	pixelsAt, pixelsEnd := 0, 0
	for at := pngHeaderEnd; !r.has(at+4, "IEND"); {
		size := r.be(at, 4) & math.MaxInt32
		if r.failed {
			break
		}
		chunk, payload := r.slice(at, size+pngFraming), r.slice(at+8, size)
		switch {
		case r.has(at+4, "IDAT"):
			if pixelsAt == 0 {
				pixelsAt = at
			}
			pixelsEnd = at + len(chunk)
		case r.has(at+4, "PLTE") && colourType&pngPaletted != 0:
			palette = chunk
		case r.has(at+4, "tRNS") && colourType&pngAlpha == 0:
			transparency = chunk
		case r.has(at+4, "eXIf"):
			s.orientation = exifOrientation(payload)
		case r.has(at+4, "iCCP"):
			profile = payload
		}
		at += len(chunk)
	}
	const maxDeflateRatio = 1032
	if int64(pixelsEnd-pixelsAt)*maxDeflateRatio*8 < area(s.size())*int64(depth) {
		return corrupt("the PNG is cut short")
	}

	s.profile = pngProfile(profile)
	s.hasAlpha = colourType&pngAlpha != 0 || transparency != nil
	s.cost = pngCost(depth, colourType, s.hasAlpha, interlaced)
	s.decode = func() (image.Image, error) {
		m, err := png.Decode(join(header, palette, transparency, r.raw[pixelsAt:pixelsEnd], pngChunk("IEND", nil)))
		_, excused := errors.AsType[png.UnsupportedError](err)
		// libpng only warns of these.
		excused = excused || errors.Is(err, png.FormatError("too much pixel data")) ||
			errors.Is(err, png.FormatError("bad tRNS length"))
		return m, blame(err, excused)
	}
	return nil
}

// pngCost returns the bytes that decoding takes for each pixel.
func pngCost(depth, colourType int, hasAlpha, interlaced bool) int {
	decoded := 4
	if colourType&pngPaletted != 0 || colourType&pngColour == 0 && !hasAlpha {
		decoded = 1
	}
	if depth == 16 {
		decoded *= 2
	}
	if interlaced {
		decoded *= 2
	}
	if depth == 16 || colourType&pngPaletted != 0 {
		return decoded + 4 // the copy as NRGBA
	}
	return decoded
}

// pngProfile inflates an iCCP chunk. A damaged profile is left out.
func pngProfile(payload []byte) []byte {
	_, deflated, _ := bytes.Cut(payload, []byte{0, 0}) // after the name and the method
	inflater, err := zlib.NewReader(bytes.NewReader(deflated))
	if err != nil {
		return nil
	}
	profile, err := io.ReadAll(io.LimitReader(inflater, maxProfile+1))
	if err != nil {
		return nil
	}
	return profile
}

func pngWithProfile(file, profile []byte) []byte {
	payload := bytes.NewBufferString("ICC\x00\x00")
	deflater := zlib.NewWriter(payload)
	_, _ = deflater.Write(profile) // a Buffer cannot fail
	_ = deflater.Close()
	return slices.Concat(file[:pngHeaderEnd], pngChunk("iCCP", payload.Bytes()), file[pngHeaderEnd:])
}

func pngChunk(name string, payload []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(payload))), []byte(name), payload)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}
