package body

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestZstdIsReadWhateverItsFramesDeclare(t *testing.T) {
	noise := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	declared := func(plain []byte) []byte { return encoder.EncodeAll(plain, nil) }
	streamed := func(plain []byte) []byte {
		var out bytes.Buffer
		encoder.Reset(&out)
		_, err := encoder.Write(plain)
		if err := errors.Join(err, encoder.Flush(), encoder.Close()); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	twoFrames := func(plain []byte) []byte {
		return append(declared(plain[:len(plain)/2]), streamed(plain[len(plain)/2:])...)
	}

	for _, plain := range [][]byte{[]byte("{}"), noise, bytes.Repeat(noise, 4), bytes.Repeat(noise, 12), make([]byte, 1<<20)} {
		for i, compress := range []func([]byte) []byte{declared, streamed, twoFrames} {
			wire, size := string(compress(plain)), int64(len(plain))
			decompress := func(wire string, limit int64) ([]byte, error) {
				var budget Budget
				uploader, claim := budget.Claim(roomy), budget.Claim(Limits{Body: limit, InFlight: roomy.InFlight, Wait: roomy.Wait})
				buffer, err := claim.Decompress(t.Context(), mustRead(t, uploader, wire), "zstd")
				var content []byte
				if err == nil {
					content = bytes.Clone(buffer.Bytes())
				}
				uploader.Close()
				claim.Close()
				if budget.Used() != 0 {
					t.Errorf("%d bytes, framing %d: %d bytes stay charged", size, i, budget.Used())
				}
				return content, err
			}
			for _, limit := range []int64{roomy.Body, size} {
				if got, err := decompress(wire, limit); err != nil || !bytes.Equal(got, plain) {
					t.Errorf("%d bytes, framing %d, limit %d: got %d bytes, %v", size, i, limit, len(got), err)
				}
			}
			if _, err := decompress(wire, size-1); !errors.Is(err, ErrTooLarge) {
				t.Errorf("%d bytes, framing %d, over the limit: %v", size, i, err)
			}
			if _, err := decompress(wire[:len(wire)-1], roomy.Body); err == nil {
				t.Errorf("%d bytes, framing %d: a cut frame was accepted", size, i)
			}
		}
	}
}
