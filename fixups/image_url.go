package fixups

import (
	"regexp"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
)

var imageURL = &Rule{
	Name:    "image-url",
	Summary: "Replaces an old image given by URL with a note that holds the URL.",
	Doc: "For hosts that take only inline data, and for a link that has expired. The proxy never fetches a URL. " +
		"If the error names the URL, only that image goes.",
	Cures: []string{
		"«URL sources are not supported»",
		"«URL image sources are not supported»",
		"«image URLs are not currently supported», please use base64 encoded data instead",
		"«Error while downloading» https://…",
		"«Timeout while downloading» https://…",
		"«Unable to download the file». Please verify the URL and try again.",
		"«media_download_failed»",
	},
	Reach: Targeted,
	learn: func(e *Evidence, r *Rejection) bool {
		if e.Broad = r.says("«supported»"); !e.Broad {
			for _, url := range link.FindAllString(r.text, mostNames) {
				e.addName(strings.TrimRight(url, ".,"))
			}
		}
		return true
	},
	run: func(p *Pass) {
		pictures := p.survey()
		onlyNamed := p.Strikes < 2 && slices.ContainsFunc(pictures, func(pic *picture) bool { return p.named(pic.URL) })
		// The provider has fetched whatever follows the model's first answer since the refusal.
		answered := p.Len + 1
		if at := slices.IndexFunc(p.Turns, func(t *turn) bool { return t.Role == transcript.Assistant && !p.refused(t.Seq) }); at >= 0 {
			answered = p.Turns[at].Seq
		}
		for _, pic := range pictures {
			if pic.URL != "" && pic.Owner != nil && (p.named(pic.URL) || !onlyNamed && (p.Broad || pic.Owner.Seq < answered)) {
				p.replaceByText(pic, "[Image that the provider could not fetch: "+pic.URL+"]", "an image that the provider could not fetch became a note")
			}
		}
	},
}

var link = regexp.MustCompile(`https?://[^\s"'<>]+`)
