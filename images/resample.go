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

// resample fills dst from src, which have 1 or 4 channels. It works a row at a
// time, so it needs no picture in between.
func resample(dst, src plane, channels int) {
	in, out := src.size(), dst.size()
	across := plan(in.X, out.X, int64(src.picture.X*dst.span.X), int64(dst.picture.X*src.span.X))
	down := plan(in.Y, out.Y, int64(src.picture.Y*dst.span.Y), int64(dst.picture.Y*src.span.Y))
	row := make([]byte, in.X*channels)
	for y, t := range down {
		blendRows(row, src.pix[t.first*src.stride:], src.stride, t.weights)
		if channels == 1 {
			blendSamples(dst.pix[y*dst.stride:], row, across)
		} else {
			blendPixels(dst.pix[y*dst.stride:], row, across)
		}
	}
}

// blendRows sums rows eight bytes at a time, two to each multiplication.
func blendRows(dst, src []byte, stride int, weights []uint64) {
	x := 0
	for ; x+8 <= len(dst); x += 8 {
		a, b, c, d := sumColumns(src[x:], stride, weights)
		out := dst[x : x+8 : x+8]
		out[0], out[1], out[2], out[3] = level(a), level(b), level(c), level(d)
		out[4], out[5], out[6], out[7] = level(a>>32), level(b>>32), level(c>>32), level(d>>32)
	}
	for ; x < len(dst); x++ {
		sum := uint64(sumStart)
		for i, w := range weights {
			sum += uint64(src[x+i*stride]) * w
		}
		dst[x] = level(sum)
	}
}

// sumColumns stands alone so that its loop has the registers to itself.
//
//go:noinline
func sumColumns(src []byte, stride int, weights []uint64) (a, b, c, d uint64) {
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

func blendSamples(dst, src []byte, across []taps) {
	for x, t := range across {
		sum, run := uint64(sumStart), src[t.first:][:len(t.weights)]
		for i, w := range t.weights {
			sum += uint64(run[i]) * w
		}
		dst[x] = level(sum)
	}
}

func blendPixels(dst, src []byte, across []taps) {
	for x, t := range across {
		rb, ga, at := uint64(pairStart), uint64(pairStart), 4*t.first
		for _, w := range t.weights {
			v := uint64(binary.LittleEndian.Uint32(src[at : at+4 : at+4]))
			v |= v >> 16 << 32
			rb += (v & pairMask) * w
			ga += (v >> 8 & pairMask) * w
			at += 4
		}
		out := dst[4*x : 4*x+4 : 4*x+4]
		out[0], out[1], out[2], out[3] = level(rb), level(ga), level(rb>>32), level(ga>>32)
	}
}
