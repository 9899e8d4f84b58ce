// Package images brings base64 pictures within a provider's limits, losing as
// little as it can. [Inspect] reads a header; a [Fitter] does the rest.
//
// The same input and limits give the same bytes on every CPU, because
// providers cache prompts by prefix. So no pixel passes through a float.
package images

import "errors"

// Format is an image format. Each has one bit, so a Format is also a set.
type Format uint16

// JPEG, PNG, GIF, WebP and BMP are decoded; the others are only recognised.
const (
	JPEG Format = 1 << iota
	PNG
	GIF
	WebP
	HEIC
	HEIF
	AVIF
	BMP
	TIFF
	SVG
)

// MediaType returns the media type of a single format, and "" for a set.
func (f Format) MediaType() string {
	switch f {
	case JPEG:
		return "image/jpeg"
	case PNG:
		return "image/png"
	case GIF:
		return "image/gif"
	case WebP:
		return "image/webp"
	case HEIC:
		return "image/heic"
	case HEIF:
		return "image/heif"
	case AVIF:
		return "image/avif"
	case BMP:
		return "image/bmp"
	case TIFF:
		return "image/tiff"
	case SVG:
		return "image/svg+xml"
	}
	return ""
}

// Header is what the start of a file says about it.
type Header struct {
	Format Format
	// Width and Height are as stored, before any EXIF rotation. They are 0
	// where only the format is recognised.
	Width, Height int
	Animated      bool
}

// Image is an encoded picture.
type Image struct {
	Header
	Base64 string // standard alphabet, padded
}

// Errors wrap one of these and add the cause. They never quote the input.
var (
	ErrEmpty       = errors.New("the image is empty")
	ErrUndecodable = errors.New("the image cannot be decoded")
	ErrCannotFit   = errors.New("the image cannot be brought within the limits")
)

// decodeError is an ErrUndecodable that knows whose fault it is.
type decodeError struct {
	cause string
	// ours is set when the file may well be sound: it is past our caps, or
	// uses something that other decoders read and ours do not.
	ours bool
}

func (e *decodeError) Error() string { return ErrUndecodable.Error() + ": " + e.cause }
func (e *decodeError) Unwrap() error { return ErrUndecodable }

func corrupt(cause string) error     { return &decodeError{cause: cause} }
func unsupported(cause string) error { return &decodeError{cause: cause, ours: true} }
