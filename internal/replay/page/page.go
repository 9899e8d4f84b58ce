// Package page writes a replay's report as one self-contained HTML page.
//
// The changed requests are data, in blocks that are written as they come. The
// page's script unpacks only the blocks that it has to show.
package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/llm-hygiene/llm-hygiene/internal/plaintext"
	"github.com/llm-hygiene/llm-hygiene/internal/replay"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/diff"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const (
	maxRows, maxFindings = 600, 50
	blockBytes           = 512 << 10
)

// limits are in bytes of the page.
type limits struct {
	// plain is how much is left uncompressed, for grep and secret scanners to see.
	plain int
	// details is where requests lose their before-and-after; list is where they are only counted.
	details, list int
}

var defaultLimits = limits{plain: 2 << 20, details: 90 << 20, list: 100 << 20}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"number": replay.Number, "percent": percent, "printable": plaintext.Escape,
	}).Parse(markup))
)

// entry is what the list shows and filters of a request.
type entry struct {
	Place    string         `json:"place"`
	Provider string         `json:"provider"`
	Model    string         `json:"model,omitempty"`
	Client   string         `json:"client,omitempty"`
	Status   string         `json:"status,omitempty"`
	Rules    map[string]int `json:"rules"`
}

// detail is the rest, with each diff.Row as its four strings.
type detail struct {
	Findings     []repair.Finding `json:"findings"`
	MoreFindings int              `json:"moreFindings,omitempty"`
	Rows         [][4]string      `json:"rows"`
}

// Page writes a report as the results come.
type Page struct {
	out             io.Writer
	limits          limits
	written, listed int

	entries    []entry
	details    []detail
	size       int // of details, roughly
	compressor *gzip.Writer
}

// New writes the head of the page.
func New(out io.Writer) (*Page, error) {
	hash := sha256.Sum256([]byte(script))
	head := struct {
		ScriptHash string
		Style      template.CSS
	}{base64.StdEncoding.EncodeToString(hash[:]), template.CSS(style)}
	return &Page{out: out, limits: defaultLimits, compressor: gzip.NewWriter(nil)}, templates.ExecuteTemplate(out, "head", head)
}

// Add lists a result if it is of a changed request.
func (p *Page) Add(r *replay.Result) error {
	if r.Outcome != replay.Repaired || p.written >= p.limits.list {
		return nil
	}
	e := entry{Place: r.Place(), Provider: r.Provider, Model: plaintext.Escape(r.Model), Client: plaintext.Escape(r.Client), Rules: map[string]int{}}
	if recorded, now := r.Statuses(); r.Sent != nil {
		e.Status = recorded + " → " + now
	} else if r.RecordedStatus != 0 {
		e.Status = recorded
	}
	for _, finding := range r.Findings {
		e.Rules[finding.Rule]++
	}
	shown := min(len(r.Findings), maxFindings)
	d := detail{Findings: append([]repair.Finding{}, r.Findings[:shown]...), MoreFindings: len(r.Findings) - shown}
	limit := maxRows
	if p.written >= p.limits.details {
		limit = 0
	}
	for _, row := range r.Diff[:min(len(r.Diff), limit)] {
		d.Rows = append(d.Rows, [4]string{string(row.Op), row.Text, row.Before, row.After})
		p.size += len(row.Text) + 20
	}
	if more := len(r.Diff) - limit; more > 0 {
		d.Rows = append(d.Rows, [4]string{string(diff.Omitted), replay.Number(more) + " lines do not fit this page; replay --diff shows them"})
	}
	p.entries, p.details = append(p.entries, e), append(p.details, d)
	p.listed++
	if p.size += 150 * (shown + 1); p.size >= blockBytes {
		return p.flush()
	}
	return nil
}

func (p *Page) flush() error {
	if len(p.entries) == 0 {
		return nil
	}
	err := cmp.Or(p.writeBlock("entries", p.entries), p.writeBlock("details", p.details))
	p.entries, p.details, p.size = nil, nil, 0
	return err
}

func (p *Page) writeBlock(class string, value any) error {
	// Marshal escapes <, > and &, so nothing in the data can end its element.
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	mediaType := "application/json"
	if p.written >= p.limits.plain {
		var packed bytes.Buffer
		p.compressor.Reset(&packed)
		_, err := p.compressor.Write(data)
		if err = cmp.Or(err, p.compressor.Close()); err != nil {
			return err
		}
		mediaType, data = "application/gzip", base64.StdEncoding.AppendEncode(data[:0], packed.Bytes())
	}
	n, err := fmt.Fprintf(p.out, "<script type=%q class=%q>%s</script>\n", mediaType, class, data)
	p.written += n
	return err
}

// Finish writes the totals and ends the page.
func (p *Page) Finish(summary replay.Summary, inputs []replay.Input) error {
	if err := p.flush(); err != nil {
		return err
	}
	const inputsNamed = 3
	named := min(len(inputs), inputsNamed)
	return templates.ExecuteTemplate(p.out, "body", struct {
		replay.Summary
		Inputs             []replay.Input
		MoreInputs, Listed int
		Chart              chart
		Script             template.JS
	}{summary, inputs[:named], len(inputs) - named, p.listed, newChart(summary), template.JS(script)})
}

func percent(part, whole int) string {
	if share := 100 * float64(part) / float64(max(whole, 1)); share >= 0.1 || part == 0 {
		return fmt.Sprintf("%.1f%%", share)
	}
	return "<0.1%"
}
