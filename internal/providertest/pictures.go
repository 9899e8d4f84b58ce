package providertest

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"sync"

	"golang.org/x/image/bmp"
)

var plainPictures sync.Map // [3]int to string

// PNG returns the base64 of a plain picture. Different shades give different bytes.
func PNG(width, height, shade int) string {
	key := [3]int{width, height, shade % 256}
	known, ok := plainPictures.Load(key)
	if !ok {
		picture := image.NewGray(image.Rect(0, 0, width, height))
		for i := range picture.Pix {
			picture.Pix[i] = uint8(shade)
		}
		known, _ = plainPictures.LoadOrStore(key, encode(png.Encode, picture))
	}
	return known.(string)
}

// NoisePNG returns the base64 of a square picture that takes four bytes for each pixel.
func NoisePNG(side int) string {
	picture := image.NewNRGBA(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix) // it cannot fail
	return encode((&png.Encoder{CompressionLevel: png.NoCompression}).Encode, picture)
}

func bitmap() string { return encode(bmp.Encode, image.NewGray(image.Rect(0, 0, 24, 24))) }

func encode(format func(io.Writer, image.Image) error, picture image.Image) string {
	var file bytes.Buffer
	_ = format(&file, picture) // a buffer takes any write
	return base64.StdEncoding.EncodeToString(file.Bytes())
}
