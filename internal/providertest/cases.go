package providertest

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Case is a failing request and its cure. repair/testdata/README.md explains the fields.
type Case struct {
	Name   string `json:"name"`
	URL    string `json:"url"`
	Body   string `json:"body"`
	Error  string `json:"error"`
	Status int    `json:"status"`
	Expect string `json:"expect"`
	Cured  struct {
		Shape string            `json:"shape"`
		At    map[string]string `json:"at"`
	} `json:"cured"`
	Keep      []string `json:"keep"`
	RetryOnly bool     `json:"retry_only"`
}

// Cases returns the cases rebuilt from bug reports, and then the others.
func Cases(t testing.TB) []Case {
	t.Helper()
	var all []Case
	for _, name := range []string{"reports.jsonl", "rejections.jsonl"} {
		text, err := os.ReadFile(filepath.Join(moduleRoot(), "repair", "testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		cases, err := readLines[Case](strings.NewReader(string(text)))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all = append(all, cases...)
	}
	return all
}

// Judge repeats the reported error until the body is cured as expected and the
// provider has nothing else against it.
func (c Case) Judge(url string, body []byte) *Refusal {
	r, err := Read(url, body)
	if err == nil && c.isCured(r) && len(r.Refusals()) == 0 {
		return nil
	}
	// The reports of Mistral's 422 quote one field of a structure that names the key.
	if refusal := Check(url, body); refusal != nil && refusal.Message == c.Error && refusal.Status == c.Status {
		return refusal
	}
	return r.Refuse("reported", cmp.Or(c.Status, http.StatusBadRequest), c.Error)
}

func (c Case) isCured(r *Request) bool {
	matches := func(pattern, text string) bool {
		return regexp.MustCompile(`(?s)^(` + pattern + `)$`).MatchString(text)
	}
	for path, pattern := range c.Cured.At {
		if value := r.Root.Get(path); !matches(pattern, cmp.Or(value.Text(), string(value.Bytes()))) {
			return false
		}
	}
	return matches(c.Cured.Shape, r.Outline())
}

// Lost returns the strings of Keep that a body does not hold.
func (c Case) Lost(body []byte) []string {
	v, _ := Parse(body)
	text := strings.Join(v.Strings(), "\x00")
	return slices.DeleteFunc(slices.Clone(c.Keep), func(keep string) bool { return strings.Contains(text, keep) })
}

// Outline sums up a transcript, as in "U:t A:kc U:r[ti]". A turn is System, User,
// Assistant or Tool. A block is text, blank text (0), thinking (k), a call, a
// result, an error result or an image. A result with an image lists its blocks.
func (r *Request) Outline() string {
	var turns []string
	for _, turn := range r.Turns() {
		turns = append(turns, string("?SUAT"[turn.Role])+":"+outline(turn.Blocks))
	}
	return strings.Join(turns, " ")
}

func outline(blocks []Block) string {
	var letters strings.Builder
	for _, b := range blocks {
		switch {
		case b.Kind == Text && isBlank(b.Payload.Text()):
			letters.WriteByte('0')
		case b.Fields.Get("is_error").Is("true") || b.Fields.Str("status") == "error":
			letters.WriteByte('e')
		default:
			letters.WriteByte("?tkcri"[b.Kind])
		}
		if inner := outline(b.Inner); strings.Contains(inner, "i") {
			letters.WriteString("[" + inner + "]")
		}
	}
	return letters.String()
}
