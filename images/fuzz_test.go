package images

import (
	"errors"
	"testing"
)

// FuzzInspect checks that reading a header from any spelling of base64 agrees
// with reading it from the bytes.
func FuzzInspect(f *testing.F) {
	for _, c := range headerCases() {
		f.Add(c.file[:min(len(c.file), 2000)])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := Inspect(string(file)); err != nil && !errors.Is(err, ErrEmpty) && !errors.Is(err, ErrUndecodable) {
			t.Fatalf("as text: %v", err)
		}
		want, _, wantErr := readHeader(&reader{raw: file})
		for spelling, text := range spellings(file) {
			// Breaks that the probe misses are noticed by their effect, which a
			// crafted file can hide.
			if spelling == "long lines" {
				continue
			}
			if got, err := Inspect(text); got != want || (err == nil) != (wantErr == nil) {
				t.Fatalf("%s: got %+v, %v; want %+v, %v", spelling, got, err, want, wantErr)
			}
		}
	})
}

func FuzzFit(f *testing.F) {
	for _, file := range cards() {
		f.Add(file, uint8(40), uint16(0), uint8(0))
	}
	f.Add(fixture("animated.webp"), uint8(0), uint16(0), uint8(4))
	f.Add(fixture("lossy-alpha.webp"), uint8(30), uint16(900), uint8(1))
	f.Fuzz(func(t *testing.T, file []byte, side uint8, size uint16, flags uint8) {
		text := b64(file)
		h, _ := Inspect(text)
		if area(h.size()) > 1<<20 && area(h.size()) <= maxPixels {
			t.Skip("allowed, but too slow to fuzz")
		}
		l := Limits{
			MaxSide: int(side), MaxBase64: int(size), Formats: Format(flags & 3),
			Still: flags&4 != 0, KeepSize: flags&8 != 0, MinSide: int(flags>>4) * 8,
		}
		// Not through Fit, which would hide a panic.
		fitter := NewFitter(0)
		if h.Format == 0 || l.Allow(h, len(text)) {
			return
		}
		got, err := fitter.convert(h, file, l, len(text))
		if err != nil {
			if !errors.Is(err, ErrUndecodable) && !errors.Is(err, ErrCannotFit) {
				t.Fatal(err)
			}
			return
		}
		checkResult(t, got, l)
		if err := fitter.Verify(text); err != nil {
			t.Fatalf("it was converted, yet: %v", err)
		}
	})
}
