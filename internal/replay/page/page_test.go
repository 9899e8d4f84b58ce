package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/llm-hygiene/llm-hygiene/internal/replay"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/diff"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func render(t *testing.T, limits limits, text string, requests int) string {
	t.Helper()
	var (
		out   strings.Builder
		tally replay.Tally
	)
	p, err := New(&out)
	p.limits = limits
	for i := 0; i < requests && err == nil; i++ {
		r := &replay.Result{
			Outcome: replay.Repaired, Provider: "mistral", Model: text, Client: text, CustomID: text,
			Findings: []repair.Finding{{Rule: "tool-id", Path: text}}, Diff: []diff.Row{{Op: diff.Added, Text: text}},
		}
		tally.Add(r)
		err = p.Add(r)
	}
	if err == nil {
		err = p.Finish(tally.Summary(), []replay.Input{{Name: text}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func blocks[T any](t *testing.T, page, class string) (all []T) {
	t.Helper()
	for _, match := range regexp.MustCompile(`<script type="application/(\w+)" class="`+class+`">([^<]*)</script>`).FindAllStringSubmatch(page, -1) {
		var data io.Reader = strings.NewReader(match[2])
		if match[1] == "gzip" {
			packed, _ := base64.StdEncoding.DecodeString(match[2])
			data, _ = gzip.NewReader(bytes.NewReader(packed))
		}
		var block []T
		if err := json.NewDecoder(data).Decode(&block); err != nil {
			t.Fatal(err)
		}
		all = append(all, block...)
	}
	return all
}

func TestContentStaysText(t *testing.T) {
	const hostile = `"'></script><!--<img src=x onerror=alert(1)>`
	page := render(t, defaultLimits, hostile, 1)
	if strings.Contains(page, "<img") || strings.Contains(page, "<!--") || strings.Count(page, "</script>") != 3 {
		t.Errorf("markup got into the page:\n%s", page)
	}
	if details := blocks[detail](t, page, "details"); len(details) != 1 || details[0].Rows[0][1] != hostile {
		t.Errorf("the text was lost: %v", details)
	}
	_, code, _ := strings.Cut(page, "<script>")
	code, _, _ = strings.Cut(code, "</script>")
	if hash := sha256.Sum256([]byte(code)); !strings.Contains(html.UnescapeString(page), "'sha256-"+base64.StdEncoding.EncodeToString(hash[:])) {
		t.Error("the page's policy does not allow its own script")
	}
}

func TestLargePageIsPackedAndThenSaysWhatItLeavesOut(t *testing.T) {
	text := strings.Repeat("a", 4000)
	page := render(t, limits{plain: 1, details: 1 << 30, list: 1 << 30}, text, 400)
	if entries, details := blocks[entry](t, page, "entries"), blocks[detail](t, page, "details"); len(entries) != 400 || len(details) != 400 || len(page) > 400*len(text) {
		t.Errorf("%d entries and %d details in %d bytes", len(entries), len(details), len(page))
	}
	details := blocks[detail](t, render(t, limits{details: 1, list: 1 << 30}, text, 400), "details")
	if details[0].Rows[0][1] != text || !strings.Contains(details[399].Rows[0][1], "--diff") {
		t.Error("past the limit, a request must point to --diff")
	}
	if page := render(t, limits{details: 1, list: 1}, text, 400); !strings.Contains(page, "of 400. The totals count them all") {
		t.Error("a full page must say so")
	}
}
