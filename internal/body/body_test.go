package body

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still override it
	os.Exit(m.Run())
}

var roomy = Limits{Body: 8 << 20, InFlight: 64 << 20, Wait: time.Minute}

func mustRead(t *testing.T, c *Claim, text string) *Buffer {
	t.Helper()
	buffer, err := c.Read(t.Context(), strings.NewReader(text), int64(len(text)), nil)
	if err != nil {
		t.Fatal(err)
	}
	return buffer
}

func TestSizeClassesFitAndDoNotMix(t *testing.T) {
	capacities := map[*sync.Pool]int{}
	for size := small + 1; size < 1<<30; size += size/37 + 1 {
		pool, capacity := sizeClass(size)
		again, _ := sizeClass(capacity)
		if known := capacities[pool]; capacity < size || capacity > size+size/8 || again != pool || known != 0 && known != capacity {
			t.Fatalf("size %d has capacity %d in a pool of %d", size, capacity, known)
		}
		capacities[pool] = capacity
	}
}

func TestReadGivesTheBodyOrRefusesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		edge := rapid.SampledFrom([]int{1, small, small * growth, 300_000})
		size := edge.Draw(t, "size") + rapid.IntRange(-1, 1).Draw(t, "offset")
		limits := Limits{Body: int64(edge.Draw(t, "limit")), InFlight: int64(edge.Draw(t, "budget")) * 8, Wait: time.Minute}
		content := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		source := rapid.SampledFrom([]func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader}).Draw(t, "reader")(bytes.NewReader(content))

		var budget Budget
		claim := budget.Claim(limits)
		buffer, err := claim.Read(t.Context(), source, rapid.SampledFrom([]int64{-1, int64(size)}).Draw(t, "declared"), func() {})
		if int64(size) > limits.Body {
			if !errors.Is(err, ErrTooLarge) {
				t.Fatalf("past the limit: %v", err)
			}
		} else if err != nil || !bytes.Equal(buffer.Bytes(), content) || budget.Used() < int64(size) {
			t.Fatalf("error %v, %d bytes counted", err, budget.Used())
		}
		if claim.Close(); budget.Used() != 0 || budget.exceeding != nil {
			t.Fatalf("%d bytes were not given back", budget.Used())
		}
	})
}

func TestAnOpenReaderOutlivesReleaseButNotClose(t *testing.T) {
	var budget Budget
	claim, content := budget.Claim(roomy), strings.Repeat("a", 100_000)
	buffer := mustRead(t, claim, content)
	finishing, _ := buffer.Open()
	lingering, _ := buffer.Open()
	buffer.Release()
	mustRead(t, budget.Claim(roomy), strings.Repeat("b", len(content))).Release()
	if got, err := io.ReadAll(finishing); err != nil || string(got) != content {
		t.Errorf("after Release: %d bytes, %v", len(got), err)
	}
	claim.Close()
	if n, err := lingering.Read(make([]byte, 10)); n != 0 || !errors.Is(err, errCutOff) || budget.Used() != 0 {
		t.Errorf("after Close: read %d bytes, %v, with %d in flight", n, err, budget.Used())
	}
	if _, err := buffer.Open(); err == nil {
		t.Error("a closed buffer was opened")
	}
}

func TestMemoryIsNotReusedDuringAStalledWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var budget Budget
		claim := budget.Claim(roomy)
		reader, _ := mustRead(t, claim, strings.Repeat("a", 100_000)).Open()
		upstream, conn := io.Pipe()
		go func() { _, _ = io.Copy(conn, reader) }()
		synctest.Wait()
		if claim.Close(); budget.Used() == 0 {
			t.Error("the buffer was freed while it was being written")
		}
		upstream.Close()
		if synctest.Wait(); budget.Used() != 0 {
			t.Error("the buffer was never freed")
		}
	})
}

func TestABodyAsLargeAsTheBudgetDoesNotWaitForSmallOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var budget Budget
		limits := Limits{Body: 1 << 20, InFlight: 1<<20 + 1, Wait: time.Minute}
		mustRead(t, budget.Claim(limits), "{}")
		if err := budget.Claim(limits).take(t.Context(), 1<<20); err != nil {
			t.Error(err)
		}
	})
}

// pausedReader takes a while over every read, as a network does.
type pausedReader struct {
	io.Reader
	pause time.Duration
	chunk int
}

func (r pausedReader) Read(p []byte) (int, error) {
	time.Sleep(r.pause)
	return r.Reader.Read(p[:min(len(p), r.chunk)])
}

func TestHalfReadBodiesDoNotDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 1 << 20
		var budget Budget
		limits := Limits{Body: size, InFlight: 3 * size, Wait: time.Minute}
		// A small request that is never answered must not hold up the others.
		mustRead(t, budget.Claim(limits), "{}")
		content := make([]byte, size)
		var group sync.WaitGroup
		for i := range 50 {
			group.Go(func() {
				claim := budget.Claim(limits)
				defer claim.Close()
				source := pausedReader{bytes.NewReader(content), time.Millisecond, 64 << 10}
				_, err := claim.Read(t.Context(), source, []int64{-1, size}[i%2], func() {})
				if err == nil {
					_, err = claim.Rewrite(t.Context(), size, func(alloc func(int) []byte) []byte { return alloc(size) })
				}
				if used := budget.Used(); err != nil || used > limits.InFlight+3*size {
					t.Errorf("%v, with %d bytes in flight", err, used)
				}
				time.Sleep(100 * time.Millisecond)
			})
		}
		group.Wait()
	})
}

func TestOnlyASlowUploadLosesItsMemoryAndOnlyToAWaiter(t *testing.T) {
	const size = 2 << 20
	for name, c := range map[string]struct {
		bytesPerSecond int
		contended      bool
		want           error
	}{
		"trickle, alone":     {1000, false, nil},
		"trickle, contended": {1000, true, ErrStalled},
		"steady, contended":  {100_000, true, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			var budget Budget
			limits := Limits{Body: size, InFlight: size * 3 / 2, Wait: time.Minute}
			half := make([]byte, size/2)
			var group sync.WaitGroup
			group.Go(func() {
				claim := budget.Claim(limits)
				defer claim.Close()
				source := io.MultiReader(bytes.NewReader(half), pausedReader{bytes.NewReader(half), time.Second, c.bytesPerSecond})
				if _, err := claim.Read(t.Context(), source, size, func() {}); !errors.Is(err, c.want) {
					t.Errorf("%s: got %v, want %v", name, err, c.want)
				}
			})
			if synctest.Wait(); c.contended {
				mustRead(t, budget.Claim(limits), strings.Repeat("a", size))
			}
			group.Wait()
		})
	}
}

func TestOnlyAHeapOfBodiesIsCollectedEarly(t *testing.T) {
	for _, c := range []struct {
		garbage, live, inFlight int64
		due                     bool
	}{{8, 48, 32, true}, {4, 48, 32, false}, {500, 1000, 32, false}, {50, 1000, 700, false}, {150, 1000, 700, true}} {
		if collectionIsDue(c.garbage<<20, c.live<<20, c.inFlight<<20) != c.due {
			t.Errorf("%+v", c)
		}
	}
}
