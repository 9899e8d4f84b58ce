package body

import (
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// ErrUnknownEncoding is returned for a Content-Encoding that Decoder cannot undo.
var ErrUnknownEncoding = errors.New("unknown content encoding")

// maxZstdWindow bounds what a frame's header can make us allocate. HTTP allows 8 MiB.
const maxZstdWindow = 32 << 20

var zstdDecoders sync.Pool

// IsPlain reports whether a Content-Encoding leaves the body as it is.
func IsPlain(encoding string) bool {
	return encoding == "" || strings.EqualFold(encoding, "identity")
}

// Decoder undoes a Content-Encoding. The caller limits how much it reads.
func Decoder(encoding string, source io.Reader) (io.ReadCloser, error) {
	if IsPlain(encoding) {
		return io.NopCloser(source), nil
	}
	switch strings.ToLower(encoding) {
	case "gzip", "x-gzip":
		return gzip.NewReader(source)
	case "deflate":
		return zlib.NewReader(source)
	case "br":
		return io.NopCloser(brotli.NewReader(source)), nil
	case "zstd":
		if decoder, ok := zstdDecoders.Get().(*zstd.Decoder); ok {
			return pooledZstd{decoder}, decoder.Reset(source)
		}
		decoder, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return pooledZstd{decoder}, err
	}
	return nil, ErrUnknownEncoding
}

type pooledZstd struct{ *zstd.Decoder }

func (z pooledZstd) Close() error {
	err := z.Reset(nil)
	zstdDecoders.Put(z.Decoder)
	return err
}
