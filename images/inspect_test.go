package images

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"slices"
	"strings"
	"testing"
)

type headerCase struct {
	file []byte
	want Header
}

func headerCases() map[string]headerCase {
	m := photo(64, 48)
	j, p, g := jpegOf(m), pngOf(m), gifOf(m.Rect.Max, m)
	still := func(f Format) Header { return Header{f, 64, 48, false} }
	thumbnail := slices.Concat([]byte(exifPrefix), jpegOf(photo(8, 8)), make([]byte, 60000))
	return map[string]headerCase{
		"jpeg":                    {j, still(JPEG)},
		"progressive jpeg":        {fixture("progressive.jpg"), still(JPEG)},
		"arithmetic jpeg":         {patched(j, "\xff\xc0", 1, 0xc9), still(JPEG)},
		"12-bit jpeg":             {patched(j, "\xff\xc0", 4, 12), still(JPEG)},
		"jpeg with a late height": {patched(j, "\xff\xc0", 5, 0, 0), Header{Format: JPEG}},
		"jpeg with a thumbnail":   {withSegment(withSegment(j, 0xe1, thumbnail), 0xe2, thumbnail), still(JPEG)},
		"jpeg with stray bytes":   {bytes.Replace(j, []byte("\xff\xc0"), []byte("\x00\x01\xff\xff\xc0"), 1), still(JPEG)},
		"png":                     {p, still(PNG)},
		"png with an odd chunk":   {withChunk(p, "caBX", make([]byte, 9000)), still(PNG)},
		"apple png":               {slices.Concat(p[:8], pngChunk("CgBI", make([]byte, 4)), p[8:]), still(PNG)},
		"animated png": {
			withChunk(withChunk(p, "acTL", []byte{0, 0, 0, 2, 0, 0, 0, 0}), "tEXt", make([]byte, 9000)),
			Header{PNG, 64, 48, true},
		},
		"gif":                  {g, still(GIF)},
		"gif without a canvas": {patched(g, "GIF", 6, 0, 0, 0, 0), still(GIF)},
		"animated gif":         {gifOf(m.Rect.Max, m, m), Header{GIF, 64, 48, true}},
		"lossy webp":           {fixture("lossy.webp"), still(WebP)},
		"lossless webp":        {fixture("lossless.webp"), still(WebP)},
		"extended webp":        {fixture("lossy-alpha.webp"), still(WebP)},
		"animated webp":        {fixture("animated.webp"), Header{WebP, 128, 96, true}},
		"bmp":                  {bmpOf(m), still(BMP)},
		"tiff":                 {[]byte("II*\x00\x08\x00\x00\x00"), Header{Format: TIFF}},
		"heic":                 {[]byte("\x00\x00\x00\x18ftypmif1\x00\x00\x00\x00mif1heic"), Header{Format: HEIC}},
		"heif":                 {[]byte("\x00\x00\x00\x14ftypmif1\x00\x00\x00\x00mif1"), Header{Format: HEIF}},
		"avif":                 {[]byte("\x00\x00\x00\x14ftypavif\x00\x00\x00\x00mif1"), Header{Format: AVIF}},
		"svg":                  {[]byte("\xef\xbb\xbf\n<?xml version='1.0'?><!-- <b> --><!DOCTYPE svg>\n<svg/>"), Header{Format: SVG}},
	}
}

// spellings returns the ways in which clients write base64.
func spellings(file []byte) map[string]string {
	wrap := func(width int, eol string) string {
		return string(bytes.Join(slices.Collect(slices.Chunk([]byte(b64(file)), width)), []byte(eol))) + eol
	}
	return map[string]string{
		"standard": b64(file), "unpadded": base64.RawStdEncoding.EncodeToString(file),
		"url": base64.URLEncoding.EncodeToString(file), "unpadded url": base64.RawURLEncoding.EncodeToString(file),
		"mime": wrap(76, "\r\n"), "odd lines": wrap(5, "\n"), "long lines": wrap(1500, "\n"),
		"spaces": wrap(64, " "), "leading space": " " + b64(file),
	}
}

func TestEverySpellingOfEveryFormat(t *testing.T) {
	for name, c := range headerCases() {
		for spelling, text := range spellings(c.file) {
			if got, err := Inspect(text); got != c.want || err != nil {
				t.Errorf("Inspect(%s, %s) = %+v, %v; want %+v", name, spelling, got, err, c.want)
			}
			if got, err := NewFitter(0).Fit(text, Limits{}); got != (Image{c.want, b64(c.file)}) || err != nil {
				t.Errorf("Fit(%s, %s) = %+v, %v; want the same bytes", name, spelling, got.Header, err)
			}
		}
	}
}

func TestInspectDoesNotAllocate(t *testing.T) {
	for name, c := range headerCases() {
		text := b64(c.file)
		if n := testing.AllocsPerRun(10, func() { _, _ = Inspect(text) }); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func TestWhatIsNoImage(t *testing.T) {
	m := image.NewGray(image.Rect(0, 0, 8, 8))
	for text, want := range map[string]error{
		"":                                     ErrEmpty,
		" \r\n":                                ErrEmpty,
		"==":                                   ErrEmpty,
		"A":                                    ErrUndecodable,
		"undefined":                            ErrUndecodable,
		"https://example.com/a.png":            ErrUndecodable,
		b64([]byte("%PDF-1.7")):                ErrUndecodable,
		b64([]byte("BMW makes cars and more")): ErrUndecodable,
		b64([]byte("<html><svg/></html>")):     ErrUndecodable,
		b64([]byte("\x00\x00\x00\x14ftypisom\x00\x00\x00\x00mp41")): ErrUndecodable,
		b64(jpegOf(m)[:60]):                               ErrUndecodable,
		b64(pngOf(m)[:22]):                                ErrUndecodable,
		b64(patched(pngOf(m), "IHDR", 4, 0, 0, 0, 0)):     ErrUndecodable,
		b64([]byte("GIF89a\x01")):                         ErrUndecodable,
		b64(fixture("lossy.webp")[:24]):                   ErrUndecodable,
		strings.Replace(b64(pngOf(m)), "AAAA", "A*AA", 1): ErrUndecodable,
	} {
		f := NewFitter(0)
		_, inspected := Inspect(text)
		_, fitted := f.Fit(text, Limits{})
		if verified := f.Verify(text); !errors.Is(inspected, want) || !errors.Is(fitted, want) || !errors.Is(verified, want) {
			t.Errorf("%q: Inspect %v, Fit %v, Verify %v; want %v", text, inspected, fitted, verified, want)
		}
	}
}

func TestAllow(t *testing.T) {
	h := Header{GIF, 100, 33, true}
	for _, c := range []struct{ just, not Limits }{
		{Limits{MaxBase64: 400}, Limits{MaxBase64: 399}},
		{Limits{MaxSide: 100}, Limits{MaxSide: 99}},
		{Limits{MaxPixels: 3300}, Limits{MaxPixels: 3299}},
		{Limits{MaxPatches: 8}, Limits{MaxPatches: 7}},
		{Limits{MinSide: 33}, Limits{MinSide: 34}},
		{Limits{MinPixels: 3300}, Limits{MinPixels: 3301}},
		{Limits{Formats: GIF | PNG}, Limits{Formats: JPEG | PNG}},
		{Limits{ScaleTo: 10}, Limits{Still: true}},
	} {
		if !c.just.Allow(h, 400) || c.not.Allow(h, 400) {
			t.Errorf("want %+v to allow it and %+v not to", c.just, c.not)
		}
	}
	if !(Limits{MinSide: 8, MinPixels: 512}).Allow(Header{Format: HEIC}, 400) {
		t.Error("an unknown size was taken for a small one")
	}
}
