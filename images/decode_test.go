package images

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestCorruptFiles(t *testing.T) {
	files := cards()
	for name, file := range files {
		files[name] = file[:len(file)-min(len(file)/4, 24)]
	}
	whole := cards()
	files["png with a flipped bit"] = patched(whole["png"], "IDAT", 30, 0x55)
	files["png without pixels"] = whole["png"][:pngHeaderEnd]
	files["jpeg without a scan"] = whole["jpeg"][:bytes.Index(whole["jpeg"], []byte{0xff, markerScan})]
	files["webp larger than its canvas"] = patched(fixture("lossy-alpha.webp"), "VP8X", 12, 40)
	for name, file := range files {
		f := NewFitter(0)
		_, fitted := f.Fit(b64(file), Limits{MaxSide: 10})
		if verified := f.Verify(b64(file)); !errors.Is(fitted, ErrUndecodable) || !errors.Is(verified, ErrUndecodable) {
			t.Errorf("%s: Fit %v, Verify %v", name, fitted, verified)
		}
	}
}

func TestFlawsThatViewersForgive(t *testing.T) {
	files := cards()
	j, p := files["jpeg"], files["png"]
	for name, file := range map[string][]byte{
		"jpeg without its end":          j[:len(j)-2],
		"jpeg with a video behind it":   slices.Concat(j, bytes.Repeat([]byte{0xff, markerScan, 0, 2}, 200)),
		"png without its end":           p[:len(p)-12],
		"png with a damaged comment":    patched(withChunk(p, "tEXt", []byte("a\x00b")), "tEXt", 4, 'z'),
		"png with a damaged profile":    withChunk(p, "iCCP", []byte("a\x00\x00junk")),
		"png with junk behind it":       slices.Concat(p, []byte("\x00\x00\x00\x01IDATjunk")),
		"gif without a canvas":          patched(files["gif"], "GIF", 6, 0, 0, 0, 0),
		"webp that only promises alpha": withWebPChunk(files["lossy.webp"], webpAlphaFlag, "XMP ", nil),
	} {
		t.Run(name, func(t *testing.T) {
			if err := NewFitter(0).Verify(b64(file)); err != nil {
				t.Error(err)
			}
			_, m := fit(t, file, Limits{MaxSide: 48})
			wantQuarters(t, m, card)
		})
	}
}

func TestSoundFilesThatWeCannotDecode(t *testing.T) {
	cases := headerCases()
	files := map[string][]byte{
		"progressive with restarts": fixture("progressive-restarts.jpg"),
		"jpeg without tables":       patched(cases["jpeg"].file, "\xff\xc4", 1, 0xfe),
		"run-length bmp":            patched(cases["bmp"].file, "BM", 30, 1),
	}
	for _, name := range []string{"arithmetic jpeg", "12-bit jpeg", "jpeg with a late height", "apple png", "heic", "tiff", "svg"} {
		files[name] = cases[name].file
	}
	for name, file := range files {
		f := NewFitter(0)
		_, fitted := f.Fit(b64(file), Limits{MaxBase64: 4})
		if verified := f.Verify(b64(file)); !errors.Is(fitted, ErrUndecodable) || verified != nil {
			t.Errorf("%s: Fit %v, Verify %v", name, fitted, verified)
		}
	}
}

func declaredPNG(w, h uint32, depth byte, pixelBytes int) []byte {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, w), h)
	return slices.Concat([]byte(pngSignature), pngChunk("IHDR", append(header, depth, 6, 0, 0, 0)),
		pngChunk("IDAT", make([]byte, pixelBytes)), pngChunk("IEND", nil))
}

func TestSafetyCaps(t *testing.T) {
	files := cards()
	scans := func(file []byte, n int) []byte {
		last := bytes.LastIndex(file, []byte{0xff, markerScan})
		return slices.Concat(file[:last], bytes.Repeat(file[last:len(file)-2], n), file[len(file)-2:])
	}
	wide := patched(files["progressive.jpg"], "\xff\xc2", 5, 0x20, 0, 0x20, 0)
	const capped, short = "safety cap", "cut short"
	for name, c := range map[string]struct {
		file  []byte
		cause string
	}{
		"png pixels":     {declaredPNG(60000, 60000, 8, 10), capped},
		"png side":       {declaredPNG(40_000_000, 1, 8, 10), capped},
		"png memory":     {declaredPNG(11000, 11000, 16, 300_000), capped},
		"hollow png":     {declaredPNG(10000, 10000, 8, 10), short},
		"jpeg pixels":    {patched(files["jpeg"], "\xff\xc0", 5, 0xfd, 0xe8, 0xfd, 0xe8), capped},
		"hollow jpeg":    {wide, short},
		"jpeg scans":     {scans(files["progressive.jpg"], 500), capped},
		"scanned pixels": {withSegment(withSegment(withSegment(scans(wide, 40), 0xfe, make([]byte, 60000)), 0xfe, make([]byte, 60000)), 0xfe, make([]byte, 60000)), capped},
		"gif canvas":     {patched(files["gif"], "GIF", 6, 0xff, 0xff, 0xff, 0xff), capped},
		"webp canvas":    {patched(fixture("animated.webp"), "VP8X", 12, 0xff, 0xff, 0xff), capped},
		"bmp pixels":     {patched(files["bmp"], "BM", 18, 0, 0xf0, 0, 0, 0, 0xf0), capped},
	} {
		f, text := NewFitter(0), b64(c.file)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, fitted := f.Fit(text, Limits{MaxSide: 10})
		verified := f.Verify(text)
		runtime.ReadMemStats(&after)
		if !errors.Is(fitted, ErrUndecodable) || !strings.Contains(fitted.Error(), c.cause) || (verified == nil) != (c.cause == capped) {
			t.Errorf("%s: Fit %v, Verify %v; want %q", name, fitted, verified, c.cause)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 2<<20 {
			t.Errorf("%s: refusing it took %d bytes", name, used)
		}
	}
}

func TestIndexPastThePalette(t *testing.T) {
	m := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{red})
	m.Pix[1] = 200
	got := toNRGBA(m)
	wantColour(t, got, 0, 0, red)
	wantColour(t, got, 1, 0, black)
}

// imaging works in goroutines of its own, so a panic here would end the process.
func TestDegenerateFrames(t *testing.T) {
	for _, size := range []image.Point{{0, 0}, {0, 5}, {5, 0}} {
		for _, at := range []byte{0, 20} {
			file := slices.Concat([]byte("GIF89a\x14\x00\x14\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff"),
				[]byte{gifFrame, at, 0, at, 0, byte(size.X), 0, byte(size.Y), 0, 0}, []byte("\x02\x01\x2c\x00;"))
			_, m := fit(t, file, Limits{Formats: PNG})
			wantColour(t, m, 0, 0, glass)
		}
	}
}
