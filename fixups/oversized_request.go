package fixups

import (
	"regexp"

	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var oversizedRequest = &Rule{
	Name:    "oversized-request",
	Summary: "Shrinks the largest images until the whole request is within the provider's limit.",
	Doc: "All images get one byte limit, which halves as the conversation grows, down to 128 KiB; so old turns change seldom. " +
		"If even that is not enough, nothing is shrunk. After a rejection the limit comes from the error, or is half of what was refused.",
	Meets:        providers.SizedImages,
	Cures:        tooLargeErrors,
	Reach:        Targeted,
	WholeRequest: true,
	learn:        learnTotal,
	run: func(p *Pass) {
		// Only a body past the binary reading of the limit is sure to be refused.
		limit, tolerated := p.Policy.Images.RequestMB*1_000_000, p.Policy.Images.RequestMB<<20
		if p.Blamed {
			limit, tolerated = p.Limit, p.Limit
		}
		if limit == 0 || len(p.survey()) == 0 {
			return
		}
		size := p.size()
		if size <= tolerated {
			return
		}
		for each := largestShare; each >= smallestShare; each /= 2 {
			if size-savings(p.survey(), each) > limit {
				continue
			}
			for _, pic := range p.survey() {
				if savings([]*picture{pic}, each) > 0 {
					_ = p.fit(pic, images.Limits{MaxBase64: each}, "an image was shrunk to fit the request's total size") // the provider has the last word
				}
			}
			return
		}
	},
}

const (
	largestShare  = 16 << 20
	smallestShare = 128 << 10
)

func (p *Pass) size() int {
	p.Commit()
	return p.Root.Size()
}

// savings is the least that is gained by holding every image to each bytes of base64.
func savings(pictures []*picture, each int) (bytes int) {
	for _, pic := range pictures {
		if pic.readable() && pic.header.Width > 0 {
			bytes += max(0, len(pic.Base64)-each)
		}
	}
	return bytes
}

var totalLimit = regexp.MustCompile(`exceeds (?:the )?limit:? (\d+)`)

func learnTotal(e *Evidence, r *Rejection) bool {
	if e.Limit = r.number(totalLimit); e.Limit == 0 || e.Limit >= len(r.Sent) {
		e.Limit = len(r.Sent) / 2
	}
	return true
}
