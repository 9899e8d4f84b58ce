package images

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"golang.org/x/image/bmp"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var (
	red   = color.NRGBA{255, 0, 0, 255}
	green = color.NRGBA{0, 255, 0, 255}
	black = color.NRGBA{0, 0, 0, 255}
	paper = color.NRGBA{255, 255, 255, 255}
	glass = color.NRGBA{}

	// card is the colours of the test card's quarters, in reading order. The
	// files in testdata show it at 64x48.
	card = [4]color.NRGBA{red, green, black, paper}
)

func quarters(w, h int, colours [4]color.NRGBA) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, w, h))
	for y := range h {
		for x := range w {
			m.SetNRGBA(x, y, colours[2*(2*y/h)+2*x/w])
		}
	}
	return m
}

// photo has detail at every scale, and grain.
func photo(w, h int) *image.NRGBA {
	random := rand.New(rand.NewPCG(1, 2))
	m := imaging.New(1, 1, color.Gray{128})
	for shift := 8; shift >= 0; shift-- {
		m = imaging.Resize(m, max(w>>shift, 1), max(h>>shift, 1), imaging.Linear)
		for pix := m.Pix; len(pix) > 0; pix = pix[4:] {
			light := random.IntN(9+8*shift) - 4 - 4*shift
			for i := range 3 {
				pix[i] = byte(min(max(int(pix[i])+light+random.IntN(1+4*shift)-2*shift, 0), 255))
			}
		}
	}
	return m
}

// screenshot is a page of text with a small photo.
func screenshot(w, h int) *image.NRGBA {
	m, random := imaging.New(w, h, paper), rand.New(rand.NewPCG(3, 4))
	face := must(opentype.NewFace(must(opentype.Parse(gomono.TTF)), &opentype.FaceOptions{Size: 24, DPI: 72}))
	for y := 30; y < h; y += 34 {
		line := make([]byte, random.IntN(w/14))
		for i := range line {
			line[i] = "    abcdefghijklmnopqrstuvwxyz(){}=."[random.IntN(36)]
		}
		ink := image.NewUniform([]color.NRGBA{black, {160, 20, 20, 255}, {20, 60, 180, 255}}[y%3])
		(&font.Drawer{Dst: m, Src: ink, Face: face, Dot: fixed.P(10, y)}).DrawBytes(line)
	}
	return imaging.Paste(m, photo(w/5, h/5), image.Pt(w*3/4, h*3/4))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func written(write func(*bytes.Buffer) error) []byte {
	var file bytes.Buffer
	err := write(&file)
	return must(file.Bytes(), err)
}

func pngOf(m image.Image) []byte {
	return written(func(w *bytes.Buffer) error { return png.Encode(w, m) })
}

func bmpOf(m image.Image) []byte {
	return written(func(w *bytes.Buffer) error { return bmp.Encode(w, m) })
}

func jpegOf(m image.Image) []byte {
	return written(func(w *bytes.Buffer) error { return jpeg.Encode(w, m, &jpeg.Options{Quality: 90}) })
}

func gifOf(canvas image.Point, frames ...image.Image) []byte {
	g := gif.GIF{Config: image.Config{Width: canvas.X, Height: canvas.Y}, Delay: make([]int, len(frames))}
	for _, frame := range frames {
		p := image.NewPaletted(frame.Bounds(), palette.WebSafe)
		draw.Draw(p, p.Rect, frame, p.Rect.Min, draw.Src)
		g.Image = append(g.Image, p)
	}
	return written(func(w *bytes.Buffer) error { return gif.EncodeAll(w, &g) })
}

func fixture(name string) []byte { return must(os.ReadFile("testdata/" + name)) }
func b64(file []byte) string     { return base64.StdEncoding.EncodeToString(file) }

func withSegment(file []byte, marker byte, payload []byte) []byte {
	size := binary.BigEndian.AppendUint16(nil, uint16(len(payload)+2))
	return slices.Concat(file[:2], []byte{0xff, marker}, size, payload, file[2:])
}

func withChunk(file []byte, name string, payload []byte) []byte {
	return slices.Concat(file[:pngHeaderEnd], pngChunk(name, payload), file[pngHeaderEnd:])
}

// withWebPChunk turns a simple 64x48 WebP into an extended one.
func withWebPChunk(file []byte, flags byte, name string, payload []byte) []byte {
	size := func(b []byte) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(len(b))) }
	body := slices.Concat([]byte("WEBPVP8X\x0a\x00\x00\x00"), []byte{flags, 0, 0, 0, 63, 0, 0, 47, 0, 0},
		file[12:], []byte(name), size(payload), payload, make([]byte, len(payload)%2))
	return slices.Concat([]byte("RIFF"), size(body), body)
}

// patched overwrites bytes at an offset from the first occurrence of a mark.
func patched(file []byte, mark string, offset int, with ...byte) []byte {
	file = slices.Clone(file)
	copy(file[bytes.Index(file, []byte(mark))+offset:], with)
	return file
}

// cards returns the test card at 64x48 in every kind of file that we decode.
func cards() map[string][]byte {
	m := quarters(64, 48, card)
	deep := image.NewNRGBA64(m.Rect)
	draw.Draw(deep, m.Rect, m, image.Point{}, draw.Src)
	files := map[string][]byte{
		"jpeg": jpegOf(m), "png": pngOf(m), "16-bit png": pngOf(deep), "paletted png": pngOf(withPalette(m)),
		"gif": gifOf(m.Rect.Max, m), "bmp": bmpOf(m),
	}
	for _, name := range []string{"lossy.webp", "lossless.webp", "progressive.jpg", "cmyk.jpg", "411.jpg"} {
		files[name] = fixture(name)
	}
	return files
}

// fit fits a file, checks what Fit promises of any result, and decodes that.
func fit(t testing.TB, file []byte, l Limits) (Image, image.Image) {
	t.Helper()
	got, err := NewFitter(0).Fit(b64(file), l)
	if err != nil {
		t.Fatal(err)
	}
	return got, checkResult(t, got, l)
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func checkResult(t failer, got Image, l Limits) image.Image {
	t.Helper()
	m, format, err := image.Decode(bytes.NewReader(fileOf(got)))
	if err != nil {
		t.Fatalf("the result does not decode: %v", err)
	}
	if "image/"+format != got.Format.MediaType() || m.Bounds().Size() != got.size() {
		t.Fatalf("the result says %+v, but is a %s of %v", got.Header, format, m.Bounds())
	}
	if !l.Allow(got.Header, len(got.Base64)) {
		t.Fatalf("%+v in %d bytes is not within %+v", got.Header, len(got.Base64), l)
	}
	return m
}

func fileOf(m Image) []byte { return must(base64.StdEncoding.DecodeString(m.Base64)) }

func wantColour(t testing.TB, m image.Image, x, y int, want color.NRGBA) {
	t.Helper()
	const tolerance = 8
	got := color.NRGBAModel.Convert(m.At(x, y)).(color.NRGBA)
	far := func(a, b byte) bool { return max(a, b)-min(a, b) > tolerance }
	if far(got.A, want.A) || want.A > 0 && (far(got.R, want.R) || far(got.G, want.G) || far(got.B, want.B)) {
		t.Errorf("the pixel at %d,%d is %v, want %v", x, y, got, want)
	}
}

func wantQuarters(t testing.TB, m image.Image, want [4]color.NRGBA) {
	t.Helper()
	b := m.Bounds()
	for i, c := range want {
		wantColour(t, m, b.Min.X+b.Dx()*(1+i%2*2)/4, b.Min.Y+b.Dy()*(1+i/2*2)/4, c)
	}
}
