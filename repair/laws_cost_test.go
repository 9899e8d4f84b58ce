package repair_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// shape is a body that can be made at any size.
type shape struct {
	name, url string
	body      func(n int) []byte
}

// shapes repeats each kind of damage in each dialect: whole conversations, and the
// inside of one exchange or one turn.
func shapes() []shape {
	var all []shape
	for _, name := range []string{"gemini-chat", "mistral", "openai-responses", "anthropic-4.6", "gemini-2.5", "converse-claude"} {
		site := pt.SiteNamed(name)
		for _, damage := range pt.Breaks {
			sample := rapid.Custom(func(t *rapid.T) []byte {
				c := pt.Generate(t, site)
				c.Continue()
				damage.Apply(c)
				return c.Bytes()
			}).Example(1)
			for way, multiply := range multipliers {
				all = append(all, shape{name + "/" + damage.Name + "/" + way, site.URL, func(n int) []byte {
					r := pt.MustRead(site.URL, sample)
					multiply(r, n)
					return r.Body.Bytes()
				}})
			}
		}
	}
	slices.SortFunc(all, func(a, b shape) int { return strings.Compare(a.name, b.name) })
	return all
}

func eachRepeated(list *pt.Value, n int) {
	var items []*pt.Value
	for _, item := range list.Items {
		items = append(items, slices.Repeat([]*pt.Value{item}, n)...)
	}
	list.Items = items
}

var multipliers = map[string]func(r *pt.Request, n int){
	"histories": func(r *pt.Request, n int) { r.Messages().Items = slices.Repeat(r.Messages().Items, n) },
	"turns":     func(r *pt.Request, n int) { eachRepeated(r.Messages(), n) },
	"blocks": func(r *pt.Request, n int) {
		for _, turn := range r.Messages().Items {
			for _, key := range []string{"content", "parts", "tool_calls"} {
				if list := turn.Get(key); list.Kind() == pt.Array {
					eachRepeated(list, n)
				}
			}
		}
	},
}

// allocatedPerByte takes the lesser of two runs, since the first may fill a pool.
func allocatedPerByte(t *testing.T, url string, body []byte) float64 {
	req, _ := requestTo(url, body)
	var runs []uint64
	for range 2 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		result, err := withAll.Repair(req)
		runtime.ReadMemStats(&after)
		if err != nil || result.Skipped != "" {
			t.Fatal(err, result.Cause)
		}
		runs = append(runs, after.TotalAlloc-before.TotalAlloc)
	}
	return float64(slices.Min(runs)) / float64(len(body))
}

// Law 9, as far as it shows without a clock. A quadratic cost would give sixteen
// times the bytes for each byte.
func TestAllocationIsLinear(t *testing.T) {
	for _, s := range shapes() {
		small, large := allocatedPerByte(t, s.url, s.body(8)), allocatedPerByte(t, s.url, s.body(128))
		// A pool may serve the small body entirely.
		if large > 3*max(small, 15) {
			t.Errorf("%s: %.1f bytes for each byte of a small body, %.1f of a large one", s.name, small, large)
		}
	}
}

// BenchmarkGrowth shows law 9 for time: MB/s should be alike at both sizes.
func BenchmarkGrowth(b *testing.B) {
	for _, s := range shapes() {
		for size, n := range map[string]int{"x200": 200, "x2000": 2000} {
			b.Run(s.name+"/"+size, func(b *testing.B) {
				req, _ := requestTo(s.url, s.body(n))
				b.SetBytes(int64(len(req.Body)))
				for b.Loop() {
					if _, err := withAll.Repair(req); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
