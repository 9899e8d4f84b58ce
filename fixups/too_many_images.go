package fixups

import (
	"cmp"
	"regexp"
)

var tooManyImages = &Rule{
	Name:    "too-many-images",
	Summary: "Replaces the oldest images with notes when the provider refuses their number.",
	Doc: "The limit comes from the error, or else from what is known of the provider. " +
		"Images go in batches of a quarter of the limit, so that the cached prefix changes seldom. Those of the user's last message stay.",
	Cures: []string{
		"«too many images» and documents: N + N > 100",
		"«Too much media»: N document pages + N images > 100",
		"«Exceeded maximum number of images» (50) allowed in the request.",
		"«At most» N «image(s) may be provided» in one request.",
		"«Too many images» provided. This model supports up to 5 images",
		"Total «number of images exceeds» the maximum allowed of 8.",
	},
	Reach:        Targeted,
	WholeRequest: true,
	learn: func(e *Evidence, r *Rejection) bool {
		e.Limit = cmp.Or(r.number(countLimit), e.Limit)
		return true
	},
	run: func(p *Pass) {
		limit := cmp.Or(p.Limit, p.Policy.Images.Count, 8)
		if p.Strikes > 1 {
			limit = max(1, limit/2) // documents may count too
		}
		left := len(p.survey())
		p.removeOldest(max(1, limit/4), "the conversation holds more images than the provider takes", func(removed *picture) bool {
			if removed != nil {
				left--
			}
			return left <= limit
		})
	},
}

var countLimit = regexp.MustCompile(`> (\d+)|images \((\d+)\)|at most (\d+)|up to (\d+)|(?:maximum|limit)[a-z :]* (\d+)`)
