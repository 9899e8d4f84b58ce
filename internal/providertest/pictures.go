package providertest

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"sync"
)

var pictures sync.Map // [3]int to string

// PNG returns the base64 of a plain picture. Different shades give different bytes.
func PNG(width, height, shade int) string {
	key := [3]int{width, height, shade % 256}
	if known, ok := pictures.Load(key); ok {
		return known.(string)
	}
	picture := image.NewGray(image.Rect(0, 0, width, height))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(shade)
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes any write
	encoded := base64.StdEncoding.EncodeToString(file.Bytes())
	pictures.Store(key, encoded)
	return encoded
}
