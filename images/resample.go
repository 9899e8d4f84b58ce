package images

import (
	"encoding/binary"
	"image"
	"math"
	"sync"

	"github.com/disintegration/imaging"
)

// This file applies imaging's Lanczos filter in fixed point. imaging.Resize
// sums floats, which gives other bytes on a CPU that fuses multiply and add,
// and takes several times as long.

const (
	kernelRadius = 3
	kernelSteps  = 1024 // table entries for each pixel of distance
	kernelOne    = 1 << 16

	weightBits = 20
	// A sum starts at sumStart, so that it rounds, and so that the filter's
	// undershoot never borrows from the sum that shares its uint64.
	undershoot = 384
	sumStart   = undershoot<<weightBits + 1<<(weightBits-1)
	pairStart  = sumStart<<32 | sumStart
	pairMask   = 0xff<<32 | 0xff
)

// kernel is the filter by distance. No entry lies near a rounding boundary,
// as a test checks, so the last bits of a float cannot change it.
var kernel = sync.OnceValue(func() []int64 {
	table := make([]int64, kernelRadius*kernelSteps+1)
	for i := range table {
		table[i] = int64(math.Round(kernelAt(i)))
	}
	return table
})

func kernelAt(step int) float64 {
	return imaging.Lanczos.Kernel(float64(step)/kernelSteps) * kernelOne
}

var clamped = func() (table [1024]byte) {
	for i := range table {
		table[i] = byte(min(max(i-undershoot, 0), 255))
	}
	return table
}()

// level turns the sum in the low 32 bits into a sample.
func level(sum uint64) byte { return clamped[sum>>weightBits&1023] }

// taps makes one output sample from a run of input samples.
type taps struct {
	first   int
	weights []uint64 // two's complement; they add up to 1<<weightBits
}

// plan returns the taps that turn in samples into out samples, where an
// output sample is num/den input samples wide.
func plan(in, out int, num, den int64) []taps {
	table := kernel()
	all := make([]taps, out)
	// Positions are in 1/(2*den) of an input sample, which makes centres whole.
	unit := 2 * max(num, den)
	reach := kernelRadius * unit
	weights := make([]uint64, 0, int64(out)*(reach/den+1))
	for i := range all {
		centre := int64(2*i+1) * num
		first := max((centre-reach+den)/(2*den), 0)
		last := min((centre+reach-den)/(2*den), int64(in-1))
		weight := func(n int64) int64 {
			distance := (2*n+1)*den - centre
			return table[(max(distance, -distance)*kernelSteps+unit/2)/unit]
		}
		var total, running, given int64
		for n := first; n <= last; n++ {
			total += weight(n)
		}
		// Rounding the running sum keeps a flat colour exactly as it is.
		start := len(weights)
		for n := first; n <= last; n++ {
			running += weight(n)
			due := running << weightBits / total
			weights, given = append(weights, uint64(due-given)), due
		}
		all[i] = taps{int(first), weights[start:]}
	}
	return all
}

// plane is a grid of samples, each of which covers span pixels of its picture.
type plane struct {
	pix     []byte
	stride  int
	picture image.Point
	span    image.Point
}

func (p plane) size() image.Point {
	return image.Pt(ceilDiv(p.picture.X, p.span.X), ceilDiv(p.picture.Y, p.span.Y))
}

// band is how many rows are scaled at a time: the bytes in a uint64.
const band = 8

// resample fills dst from src, a band at a time, so that it needs no picture
// in between. The first pass turns the band on its side, which lets the second
// use the same wide arithmetic.
func resample(dst, src plane, channels int) {
	in, out := src.size(), dst.size()
	across := plan(in.X, out.X, int64(src.picture.X*dst.span.X), int64(dst.picture.X*src.span.X))
	down := plan(in.Y, out.Y, int64(src.picture.Y*dst.span.Y), int64(dst.picture.Y*src.span.Y))
	columns, width := make([]byte, in.X*channels*band), out.X*channels
	rows := make([]byte, width*band)
	for top := 0; top < out.Y; top += band {
		height := min(band, out.Y-top)
		for y, t := range down[top : top+height] {
			blendRows(columns[y:], src.pix[t.first*src.stride:], in.X*channels, src.stride, t.weights)
		}
		for x, t := range across {
			for c := range channels {
				blendEight(rows[x*channels+c:], width, columns[(t.first*channels+c)*band:], channels*band, t.weights)
			}
		}
		for y := range height {
			copy(dst.pix[(top+y)*dst.stride:], rows[y*width:][:width])
		}
	}
}

// blendRows makes one row of a band from rows of width bytes.
func blendRows(columns, src []byte, width, stride int, weights []uint64) {
	x := 0
	for ; x+8 <= width; x += 8 {
		blendEight(columns[x*band:], band, src[x:], stride, weights)
	}
	for ; x < width; x++ {
		sum := uint64(sumStart)
		for i, w := range weights {
			sum += uint64(src[x+i*stride]) * w
		}
		columns[x*band] = level(sum)
	}
}

// blendEight sums runs of eight bytes that lie stride apart, two bytes to each
// multiplication, and writes the eight results step apart.
func blendEight(dst []byte, step int, src []byte, stride int, weights []uint64) {
	a, b, c, d := sumEight(src, stride, weights)
	dst[0], dst[step], dst[2*step], dst[3*step] = level(a), level(b), level(c), level(d)
	dst[4*step], dst[5*step], dst[6*step], dst[7*step] = level(a>>32), level(b>>32), level(c>>32), level(d>>32)
}

// sumEight stands alone so that its loop has the registers to itself.
//
//go:noinline
func sumEight(src []byte, stride int, weights []uint64) (a, b, c, d uint64) {
	a, b, c, d = pairStart, pairStart, pairStart, pairStart
	at := 0
	for _, w := range weights {
		v := binary.LittleEndian.Uint64(src[at : at+8 : at+8])
		a += (v & pairMask) * w
		b += (v >> 8 & pairMask) * w
		c += (v >> 16 & pairMask) * w
		d += (v >> 24 & pairMask) * w
		at += stride
	}
	return a, b, c, d
}
