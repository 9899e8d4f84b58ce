package fixups

var imagesOverTotal = &Rule{
	Name:         "images-over-total",
	Summary:      "Replaces the oldest images with notes when shrinking cannot make the request small enough.",
	Doc:          "They go four at a time, so that the cached prefix changes seldom. Text is never cut, and nothing goes if the text alone is too large.",
	Cures:        tooLargeErrors,
	Reach:        Targeted,
	LastResort:   true,
	WholeRequest: true,
	learn:        learnTotal,
	run: func(p *Pass) {
		if p.Limit == 0 {
			return
		}
		const noteSize = 100
		least := func(pic *picture) int { return len(pic.Base64) - savings([]*picture{pic}, smallestShare) - noteSize }
		excess, removable := p.size()-savings(p.survey(), smallestShare)-p.Limit, 0
		for _, pic := range p.survey() {
			if pic.Removable() {
				removable += least(pic)
			}
		}
		// The limit may be a guess, so a miss by a little is still worth a try.
		if removable < excess/2 {
			return
		}
		p.removeOldest(4, "the request was larger than the provider takes", func(removed *picture) bool {
			if removed != nil {
				excess -= least(removed)
			}
			return excess <= 0
		})
	},
}
