package images

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"unsafe"
)

func TestEachImageIsDoneOnce(t *testing.T) {
	f, text := NewFitter(1<<20), b64(jpegOf(photo(300, 200)))
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if got, err := f.Fit(text, Limits{MaxSide: 150}); got.Width != 150 {
				t.Errorf("got %+v, %v", got.Header, err)
			}
		})
	}
	wg.Wait()
	if s := f.Stats(); s.Misses != 1 || s.Hits != 15 {
		t.Errorf("got %+v", s)
	}
	if got := must(f.Fit(text, Limits{MaxSide: 100})); got.Width != 100 {
		t.Errorf("other limits gave %+v", got.Header)
	}
}

func TestFailuresAreCachedApartFromResults(t *testing.T) {
	file := pngOf(photo(64, 48))
	f, text := NewFitter(1<<20), b64(file[:len(file)/2])
	for range 3 {
		_, untouched := f.Fit(text, Limits{})
		_, scaled := f.Fit(text, Limits{MaxSide: 10})
		if verified := f.Verify(text); untouched != nil || scaled == nil || verified == nil {
			t.Fatalf("untouched %v, scaled %v, verified %v", untouched, scaled, verified)
		}
	}
	if s := f.Stats(); s.Misses != 3 || s.Hits != 6 {
		t.Errorf("got %+v", s)
	}
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	const bound = 20000
	f, text := NewFitter(bound), b64(jpegOf(photo(120, 90)))
	for side := 70; side < 110; side++ {
		must(f.Fit(text, Limits{MaxSide: side}))
		if held := f.Stats().Bytes; held == 0 || held > bound {
			t.Fatalf("the cache holds %d bytes", held)
		}
	}
}

func TestInputIsNotRetained(t *testing.T) {
	f, want := NewFitter(1<<20), b64(fixture("lossy.webp"))
	pooled := []byte(want)
	first := must(f.Fit(unsafe.String(&pooled[0], len(pooled)), Limits{}))
	clear(pooled)
	if second := must(f.Fit(want, Limits{})); first.Base64 != want || second.Base64 != want || f.Stats().Hits != 1 {
		t.Error("the result changed with the caller's buffer")
	}
}

func TestAPanicIsAnError(t *testing.T) {
	f := NewFitter(0)
	_, err := f.once(b64(fixture("lossy.webp")), job{}, func(Header, []byte) (Image, error) { panic("boom") })
	if !errors.Is(err, ErrUndecodable) || !strings.Contains(err.Error(), "boom") || len(f.workers) > 0 {
		t.Errorf("got %v with %d workers busy", err, len(f.workers))
	}
}

func TestConcurrentWorkIsBounded(t *testing.T) {
	text, cores := b64(fixture("lossy.webp")), runtime.GOMAXPROCS(0)
	for memory, want := range map[int64]int{1: cores, memoryBudget/2 + 1: 1} {
		t.Run(fmt.Sprint(memory, " bytes each"), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, finish := NewFitter(0), make(chan struct{})
				var busy atomic.Int64
				for range cores + 3 {
					go func() {
						_, _ = f.run(text, func(Header, []byte) (Image, error) {
							defer must(f.reserve(memory))()
							busy.Add(1)
							<-finish
							return Image{}, nil
						})
					}()
				}
				synctest.Wait()
				if got := int(busy.Load()); got != want {
					t.Errorf("%d at once, want %d", got, want)
				}
				close(finish)
			})
		})
	}
}
