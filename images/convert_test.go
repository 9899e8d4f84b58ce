package images

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"maps"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"pgregory.net/rapid"
)

func TestColoursSurvive(t *testing.T) {
	for name, file := range cards() {
		for _, format := range []Format{JPEG, PNG} {
			t.Run(name+" to "+format.MediaType(), func(t *testing.T) {
				got, m := fit(t, file, Limits{MaxSide: 48, Formats: format})
				if want := (Header{format, 48, 36, false}); got.Header != want {
					t.Fatalf("got %+v, want %+v", got.Header, want)
				}
				wantQuarters(t, m, card)
			})
		}
	}
}

func TestSizeAndFormat(t *testing.T) {
	shot, grainy := pngOf(screenshot(640, 400)), photo(400, 300)
	snap, dot := jpegOf(grainy), pngOf(imaging.New(1, 1, red))
	for name, c := range map[string]struct {
		file   []byte
		limits Limits
		want   Header
	}{
		"a screenshot stays PNG":        {shot, Limits{MaxSide: 320}, Header{PNG, 320, 200, false}},
		"unless that is too large":      {shot, Limits{MaxBase64: len(shot) * 3 / 4}, Header{JPEG, 640, 400, false}},
		"a photo stays JPEG":            {snap, Limits{MaxSide: 200}, Header{JPEG, 200, 150, false}},
		"a photo in a PNG":              {pngOf(grainy), Limits{MaxSide: 200}, Header{JPEG, 200, 150, false}},
		"a grey photo":                  {jpegOf(&image.Gray{Pix: grainy.Pix, Stride: 1600, Rect: grainy.Rect}), Limits{MaxSide: 200}, Header{JPEG, 200, 150, false}},
		"quality goes before size":      {snap, Limits{MaxBase64: len(snap) * 3 / 4}, Header{JPEG, 400, 300, false}},
		"pixels":                        {snap, Limits{MaxPixels: 30000}, Header{JPEG, 200, 150, false}},
		"patches":                       {snap, Limits{MaxPatches: 12}, Header{JPEG, 128, 96, false}},
		"ScaleTo when over a side":      {snap, Limits{MaxSide: 399, ScaleTo: 100}, Header{JPEG, 100, 75, false}},
		"ScaleTo when over in bytes":    {snap, Limits{MaxBase64: len(snap), ScaleTo: 100}, Header{JPEG, 100, 75, false}},
		"ScaleTo never enlarges":        {snap, Limits{MaxBase64: len(snap), ScaleTo: 2000}, Header{JPEG, 400, 300, false}},
		"no ScaleTo for a conversion":   {bmpOf(grainy), Limits{Formats: JPEG | PNG, ScaleTo: 100}, Header{PNG, 400, 300, false}},
		"no ScaleTo with KeepSize":      {snap, Limits{MaxBase64: len(snap) / 4, ScaleTo: 100, KeepSize: true}, Header{JPEG, 400, 300, false}},
		"a sliver keeps a pixel":        {pngOf(imaging.New(3000, 1, red)), Limits{MaxSide: 100}, Header{PNG, 100, 1, false}},
		"a dot is padded":               {dot, Limits{MinSide: 8, MinPixels: 512}, Header{PNG, 23, 23, false}},
		"a sliver is scaled and padded": {pngOf(imaging.New(3000, 1, red)), Limits{MaxSide: 100, MinSide: 8}, Header{PNG, 100, 8, false}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, _ := fit(t, c.file, c.limits); got.Header != c.want {
				t.Errorf("got %+v, want %+v", got.Header, c.want)
			}
		})
	}
}

func TestShrinkingUsesTheRoom(t *testing.T) {
	file := jpegOf(photo(600, 400))
	for _, l := range []Limits{{MaxBase64: 12000}, {MaxBase64: 4000}, {MaxBase64: 30000, Formats: PNG}} {
		if got, _ := fit(t, file, l); got.Width == 600 || len(got.Base64) < l.MaxBase64*6/10 {
			t.Errorf("%+v gave %+v in %d bytes", l, got.Header, len(got.Base64))
		}
	}
}

func TestConversionIsLossless(t *testing.T) {
	for _, want := range []*image.NRGBA{photo(90, 70), quarters(90, 70, card)} {
		if _, m := fit(t, bmpOf(want), Limits{Formats: JPEG | PNG}); !bytes.Equal(imaging.Clone(m).Pix, want.Pix) {
			t.Error("the pixels changed")
		}
	}
}

func TestPaddingKeepsCoordinates(t *testing.T) {
	_, m := fit(t, pngOf(quarters(2, 2, card)), Limits{MinSide: 8, KeepSize: true})
	wantQuarters(t, imaging.Crop(m, image.Rect(0, 0, 2, 2)), card)
	wantColour(t, m, 7, 0, paper)
}

func TestCannotFit(t *testing.T) {
	text := b64(jpegOf(photo(200, 150)))
	for _, l := range []Limits{
		{MaxSide: 199, KeepSize: true}, {MaxBase64: 900, KeepSize: true}, {MaxBase64: 20},
		{Formats: WebP}, {MinSide: 300, MaxSide: 250},
	} {
		if _, err := NewFitter(0).Fit(text, l); !errors.Is(err, ErrCannotFit) {
			t.Errorf("%+v: got %v", l, err)
		}
	}
}

func exifOf(order binary.AppendByteOrder, mark string, orientation int) []byte {
	exif := order.AppendUint32(order.AppendUint16([]byte(mark), 42), 8)
	exif = order.AppendUint16(exif, 2)
	for _, entry := range [][2]uint16{{0x0100, 5}, {0x0112, uint16(orientation)}} {
		exif = order.AppendUint32(order.AppendUint16(order.AppendUint16(exif, entry[0]), 3), 1)
		exif = append(order.AppendUint16(exif, entry[1]), 0, 0)
	}
	return exif
}

func TestOrientation(t *testing.T) {
	files := cards()
	// For each orientation, the stored quarter that a viewer shows in each place.
	for orientation, from := range map[int][4]int{
		1: {0, 1, 2, 3}, 2: {1, 0, 3, 2}, 3: {3, 2, 1, 0}, 4: {2, 3, 0, 1},
		5: {0, 2, 1, 3}, 6: {2, 0, 3, 1}, 7: {3, 1, 2, 0}, 8: {1, 3, 0, 2}, 9: {0, 1, 2, 3},
	} {
		big, little := exifOf(binary.BigEndian, "MM", orientation), exifOf(binary.LittleEndian, "II", orientation)
		tagged := withSegment(files["jpeg"], 0xe1, append([]byte(exifPrefix), little...))
		for name, file := range map[string][]byte{
			"jpeg":           tagged,
			"jpeg after xmp": withSegment(tagged, 0xe1, []byte("http://ns.adobe.com/xap/1.0/\x00<x/>")),
			"png":            withChunk(files["png"], "eXIf", big),
			"webp":           withWebPChunk(files["lossy.webp"], 0x08, "EXIF", big),
		} {
			t.Run(fmt.Sprint(name, " ", orientation), func(t *testing.T) {
				got, m := fit(t, file, Limits{MaxSide: 48})
				if turned := orientation >= 5 && orientation <= 8; turned != (got.Height > got.Width) {
					t.Errorf("it is %dx%d", got.Width, got.Height)
				}
				wantQuarters(t, m, [4]color.NRGBA{card[from[0]], card[from[1]], card[from[2]], card[from[3]]})
			})
		}
	}
}

func TestTransparency(t *testing.T) {
	holed := [4]color.NRGBA{red, green, black, glass}
	for name, file := range map[string][]byte{
		"png": pngOf(quarters(64, 48, holed)), "paletted": pngOf(withPalette(quarters(64, 48, holed))),
		"webp": fixture("lossy-alpha.webp"),
	} {
		t.Run(name, func(t *testing.T) {
			_, m := fit(t, file, Limits{MaxSide: 48})
			wantQuarters(t, m, holed)
			if hidden := imaging.Clone(m).NRGBAAt(40, 30); hidden != (color.NRGBA{255, 255, 255, 0}) {
				t.Errorf("without its alpha the background is %v", hidden)
			}
			_, m = fit(t, file, Limits{MaxSide: 48, Formats: JPEG})
			wantQuarters(t, m, card)
		})
	}
	t.Run("white ink stays visible", func(t *testing.T) {
		_, m := fit(t, pngOf(quarters(64, 48, [4]color.NRGBA{paper})), Limits{Formats: JPEG})
		grey := color.NRGBA{darkGrey, darkGrey, darkGrey, 255}
		wantQuarters(t, m, [4]color.NRGBA{paper, grey, grey, grey})
	})
	t.Run("hidden colour does not bleed", func(t *testing.T) {
		hidden := color.NRGBA{0, 255, 0, 0}
		_, m := fit(t, pngOf(quarters(64, 64, [4]color.NRGBA{red, hidden, red, hidden})), Limits{MaxSide: 21})
		wantColour(t, m, 10, 10, color.NRGBA{255, 0, 0, 128})
	})
	t.Run("a BMP's unused alpha", func(t *testing.T) {
		file := bmpOf(imaging.New(4, 4, color.NRGBA{255, 0, 0, 0}))
		const grown = 108 - 40 // to the header version that has alpha
		file = slices.Concat(file[:54], make([]byte, grown), file[54:])
		file[10], file[14] = 54+grown, 108
		_, m := fit(t, file, Limits{Formats: PNG})
		wantColour(t, m, 1, 1, red)
	})
}

func TestFirstFrameOnItsCanvas(t *testing.T) {
	first := quarters(64, 48, card)
	first.Rect = first.Rect.Add(image.Pt(64, 48))
	for name, file := range map[string][]byte{
		"gif": gifOf(first.Rect.Max, first, imaging.New(128, 96, green)), "webp": fixture("animated.webp"),
	} {
		t.Run(name, func(t *testing.T) {
			got, m := fit(t, file, Limits{Still: true})
			if want := (Header{PNG, 128, 96, false}); got.Header != want {
				t.Fatalf("got %+v, want %+v", got.Header, want)
			}
			wantColour(t, m, 20, 20, glass)
			wantQuarters(t, imaging.Crop(m, first.Rect), card)
		})
	}
}

func TestColourProfile(t *testing.T) {
	files := cards()
	for space, kept := range map[string]bool{"RGB ": true, "CMYK": false} {
		profile := slices.Concat(make([]byte, 16), []byte(space+" and the rest of a profile"))
		for name, file := range map[string][]byte{
			"jpeg": withSegment(files["jpeg"], 0xe2, append([]byte("ICC_PROFILE\x00\x01\x01"), profile...)),
			"png":  pngWithProfile(files["png"], profile),
			"webp": withWebPChunk(files["lossless.webp"], 0x20, "ICCP", profile),
		} {
			for _, format := range []Format{JPEG, PNG} {
				got, _ := fit(t, file, Limits{MaxSide: 48, Formats: format})
				if s := must(open(got.Header, fileOf(got))); bytes.Equal(s.profile, profile) != kept {
					t.Errorf("%s %s to %s has the profile %q", space, name, format.MediaType(), s.profile)
				}
			}
		}
	}
}

func TestAnyLimitsAreMetOrRefused(t *testing.T) {
	files := cards()
	files["photo"], files["alpha"], files["animated"] = jpegOf(photo(131, 77)), fixture("lossy-alpha.webp"), fixture("animated.webp")
	names := slices.Sorted(maps.Keys(files))
	rapid.Check(t, func(t *rapid.T) {
		limit := func(name string, low, high int) int {
			return rapid.OneOf(rapid.Just(0), rapid.IntRange(low, high)).Draw(t, name)
		}
		text := b64(files[rapid.SampledFrom(names).Draw(t, "file")])
		l := Limits{
			MaxBase64: limit("bytes", 2000, 9000), MaxSide: limit("side", 23, 150), MaxPixels: limit("pixels", 600, 9000),
			MaxPatches: limit("patches", 1, 9), MinSide: limit("min side", 1, 20), MinPixels: limit("min pixels", 1, 512),
			ScaleTo: limit("scale", 1, 100), Formats: rapid.SampledFrom([]Format{JPEG, PNG, JPEG | PNG}).Draw(t, "formats"),
			Still: rapid.Bool().Draw(t, "still"), KeepSize: rapid.Bool().Draw(t, "keep"),
		}
		got, err := NewFitter(0).Fit(text, l)
		if l.KeepSize && errors.Is(err, ErrCannotFit) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		checkResult(t, got, l)
		if l.KeepSize && got.size() != must(Inspect(text)).size() {
			t.Fatalf("it was rescaled to %v", got.size())
		}
		if must(NewFitter(0).Fit(text, l)) != got {
			t.Fatal("the same input gave other bytes")
		}
		if must(NewFitter(0).Fit(got.Base64, l)) != got {
			t.Fatal("fitting twice changed it")
		}
	})
}
