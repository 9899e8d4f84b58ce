package images

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"image"
	"image/color"
	"math"
	"os"
	"testing"

	"github.com/disintegration/imaging"
	"pgregory.net/rapid"
)

// The property tests are seeded unless the command line says otherwise.
func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1")
	}
}

func TestKernelIsTheSameOnEveryCPU(t *testing.T) {
	for step := range kernel() {
		if _, fraction := math.Modf(math.Abs(kernelAt(step))); math.Abs(fraction-0.5) < 1e-6 {
			t.Errorf("entry %d could round either way", step)
		}
	}
}

// A change here changes the bytes of every scaled image, and with them the
// prefix that providers have cached.
func TestScaledPixelsArePinned(t *testing.T) {
	m := image.NewNRGBA(image.Rect(0, 0, 203, 101))
	for i := range m.Pix {
		m.Pix[i] = byte(i * i / 7)
	}
	got := (&picture{pixels: m, transparent: true}).scaled(image.Pt(77, 38))
	const want = "6d86701121fb7058"
	if sum := fmt.Sprintf("%.8x", sha256.Sum256(toNRGBA(got).Pix)); sum != want {
		t.Errorf("the hash is %s, want %s", sum, want)
	}
}

func TestScalingAgreesWithImaging(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := image.Pt(rapid.IntRange(1, 120).Draw(t, "width"), rapid.IntRange(1, 120).Draw(t, "height"))
		to := image.Pt(rapid.IntRange(1, from.X).Draw(t, "to width"), rapid.IntRange(1, from.Y).Draw(t, "to height"))
		var m image.Image = photo(from.X, from.Y)
		if rapid.Bool().Draw(t, "grey") {
			m = &image.Gray{Pix: toNRGBA(m).Pix, Stride: 4 * from.X, Rect: m.Bounds()}
		}
		got, want := toNRGBA((&picture{pixels: m}).scaled(to)), imaging.Resize(m, to.X, to.Y, imaging.Lanczos)
		for i, w := range want.Pix {
			if g := got.Pix[i]; max(g, w)-min(g, w) > 2 {
				t.Fatalf("byte %d is %d, want %d", i, g, w)
			}
		}
	})
}

func TestFlatColourStaysExact(t *testing.T) {
	c := color.NRGBA{1, 127, 254, 255}
	for _, width := range []int{1, 7, 40000, maxSide - 1} {
		got := (&picture{pixels: imaging.New(maxSide, 3, c)}).scaled(image.Pt(width, 2))
		if !bytes.Equal(toNRGBA(got).Pix, imaging.New(width, 2, c).Pix) {
			t.Errorf("the colour changed at a width of %d", width)
		}
	}
}
