package repair_test

import (
	"net/http"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// shape is a body that can be made at any size.
type shape struct {
	name, url string
	body      func(n int) []byte
	// refusal, if set, is the provider's answer to the first send.
	refusal string
}

// mend repairs a body of this shape, as often as its provider would have it.
func (s shape) mend(t testing.TB, body []byte) {
	req, _ := requestTo(s.url, body)
	result, err := withAll.Repair(req)
	if err != nil || result.Skipped != "" {
		t.Fatal(err, result.Cause)
	}
	if s.refusal != "" {
		withAll.Retry(req, result, http.StatusBadRequest, []byte(s.refusal))
	}
}

var repeated = regexp.MustCompile(`«[^»]*»`)

// hostile makes a shape of a template whose «parts» are repeated, with a count for each @.
func hostile(name, site, refusal, template string) shape {
	return shape{"hostile/" + name, pt.SiteNamed(site).URL, func(n int) []byte {
		return []byte(repeated.ReplaceAllStringFunc(template, func(part string) string {
			copies := make([]string, 8*n)
			for i := range copies {
				copies[i] = strings.ReplaceAll(strings.Trim(part, "«»"), "@", strconv.Itoa(i))
			}
			return strings.Join(copies, ",")
		}))
	}, refusal}
}

var hostileShapes = []shape{
	hostile("one long thought", "openai-responses", "Item with id 'rs_x' not found.",
		`{"input":[«{"type":"reasoning","id":"rs_@","encrypted_content":"x","summary":[]}»,«{"role":"assistant","id":"msg_@","content":"a"}»]}`),
	hostile("empty images in one response", "gemini-2.5", "",
		`{"contents":[{"role":"model","parts":[{"functionCall":{"name":"f","args":{}}}]},{"role":"user","parts":[{"functionResponse":`+
			`{"name":"f","response":{"a":[«{"$ref":"p@"}»]},"parts":[«{"inlineData":{"mimeType":"image/png","displayName":"p@","data":""}}»]}}]}]}`),
	hostile("cache markers with nowhere to go", "anthropic-4.6", "",
		`{"messages":[{"role":"user","content":[«{"type":"text","text":" "}»,«{"type":"text","text":"","cache_control":{"type":"ephemeral"}}»]}]}`),
	hostile("a wide request", "vllm-qwen", "", `{«"k@":1»,"model":"qwen","messages":[«{"role":"system","content":"a"}»]}`),
	hostile("a wide message", "anthropic-4.6", "",
		`{"messages":[{"role":"assistant",«"k@":1»,"content":[«{"type":"tool_use","id":"a|@","name":"f","input":{}}»]}]}`),
	hostile("one document name", "converse-nova", "", `{"messages":[{"role":"user","content":[«{"document":{"name":"a (@)"}}»,«{"document":{"name":"a"}}»]}]}`),
}

// shapes repeats each kind of damage in each dialect: whole conversations, and the
// inside of one exchange or one turn.
func shapes() []shape {
	all := slices.Clone(hostileShapes)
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
				}, ""})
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
func (s shape) allocatedPerByte(t *testing.T, n int) float64 {
	body := s.body(n)
	var runs []uint64
	for range 2 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.mend(t, body)
		runtime.ReadMemStats(&after)
		runs = append(runs, after.TotalAlloc-before.TotalAlloc)
	}
	return float64(slices.Min(runs)) / float64(len(body))
}

// Law 9, as far as it shows without a clock. A quadratic cost would give sixteen
// times the bytes for each byte.
func TestAllocationIsLinear(t *testing.T) {
	if pt.RaceDetector() {
		t.Skip("the race detector empties pools at random")
	}
	for _, s := range shapes() {
		small, large := s.allocatedPerByte(t, 8), s.allocatedPerByte(t, 128)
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
				body := s.body(n)
				b.SetBytes(int64(len(body)))
				for b.Loop() {
					s.mend(b, body)
				}
			})
		}
	}
}
