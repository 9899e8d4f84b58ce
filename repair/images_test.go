package repair_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/llm-hygiene/llm-hygiene/images"
)

func pngBlock(t *testing.T, width, height int, noisy bool, fields string) string {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	if noisy {
		_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	}
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return `{"type":"image",` + fields + `"source":{"type":"base64","media_type":"image/png","data":"` + base64.StdEncoding.EncodeToString(file.Bytes()) + `"}}`
}

func TestClaudesLimitsOnTheWholeRequest(t *testing.T) {
	const (
		direct   = "https://api.anthropic.com/v1/messages"
		bedrock  = "https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-sonnet-4-5/invoke"
		document = `{"type":"document","source":{"type":"text","media_type":"text/plain","data":"a"}}`
		byMouse  = `{"name":"browser_click","input_schema":{"properties":{"x":{},"y":{}}}}`
		byName   = `{"name":"browser_click","input_schema":{"properties":{"element":{}}}}`
	)
	wide, heavy := pngBlock(t, 2400, 12, false, ""), pngBlock(t, 1700, 1700, true, "")
	times := func(n int, block string) []string { return slices.Repeat([]string{block}, n) }
	for _, c := range []struct {
		name, url, tool string
		blocks          []string
		width, mostSize int
	}{
		{"twenty stay", direct, "", times(20, wide), 2400, 1 << 20},
		{"twenty-one shrink", direct, "", times(21, wide), 2000, 1 << 20},
		{"a document does not count", direct, "", append(times(20, wide), document), 2400, 1 << 20},
		{"except on Bedrock", bedrock, "", append(times(20, wide), document), 2000, 1 << 20},
		{"a tool clicks by coordinates", direct, byMouse, times(21, wide), 2400, 1 << 20},
		{"a tool clicks by element", direct, byName, times(21, wide), 2000, 1 << 20},
		{"the client wants the error", direct, "", times(1, pngBlock(t, 8100, 12, false, `"transformations":{"oversized_image":"error"},`)), 8100, 1 << 20},
		{"the total is too large", bedrock, byMouse, times(6, heavy), 1700, 20_000_000},
	} {
		t.Run(c.name, func(t *testing.T) {
			body := `{"tools":[` + c.tool + `],"messages":[{"role":"user","content":[` + strings.Join(c.blocks, ",") + `]}]}`
			sent := firstSend(t, byDefault, c.url, []byte(body)).last().Body
			blocks := gjson.GetBytes(sent, "messages.0.content").Array()
			header, err := images.Inspect(blocks[0].Get("source.data").Str)
			if err != nil || len(blocks) != len(c.blocks) || header.Width != c.width || len(sent) > c.mostSize {
				t.Errorf("%d blocks in %d bytes, the first %+v (%v)", len(blocks), len(sent), header, err)
			}
		})
	}
}
