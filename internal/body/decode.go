package body

import (
	"errors"
	"io"
	"math"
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
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder, decoder.Reset(source)
	}
	return nil, ErrUnknownEncoding
}

func zstdDecoder() (pooledZstd, error) {
	if decoder, ok := zstdDecoders.Get().(*zstd.Decoder); ok {
		return pooledZstd{decoder}, nil
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecodeAllCapLimit(true))
	return pooledZstd{decoder}, err
}

// likelyZstdSize is room for what a frame declares, or else for a transcript that shrank well.
func likelyZstdSize(compressed []byte) int64 {
	const ratio, slack = 8, 64
	var header zstd.Header
	if header.Decode(compressed) == nil && header.HasFCS {
		return int64(min(header.FrameContentSize, math.MaxInt32)) + slack
	}
	return ratio * int64(len(compressed))
}

// unzstdAtOnce decodes straight into the buffer, which saves a stream's window
// and copies. It returns nil if that does not work out, for whatever reason.
func (c *Claim) unzstdAtOnce(compressed []byte) *Buffer {
	size := likelyZstdSize(compressed)
	if size > c.limits.Body {
		return nil
	}
	decoder, err := zstdDecoder()
	if err != nil {
		return nil
	}
	defer decoder.Close()
	if !c.takeIfBelow(c.limits.InFlight/4, capacityFor(int(size))) {
		return nil
	}
	memory := allocate(int(size))
	content, err := decoder.DecodeAll(compressed, memory)
	if err != nil || int64(len(content)) > min(int64(cap(memory)), c.limits.Body) {
		recycle(memory)
		c.give(cap(memory))
		return nil
	}
	return c.newBuffer(memory, content)
}

type pooledZstd struct{ *zstd.Decoder }

func (z pooledZstd) Close() error {
	err := z.Reset(nil)
	zstdDecoders.Put(z.Decoder)
	return err
}
