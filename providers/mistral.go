package providers

import "github.com/llm-hygiene/llm-hygiene/images"

func demandOfMistral(p *Policy, _ request) {
	demandMistralIDs(p)
	p.Certain |= ValidImages
	p.Likely |= StandardFields
	// Mistral's pages disagree with each other; the larger figures are the firm ones.
	p.Images = ImagePolicy{
		Firm:     images.Limits{MaxBase64: base64Of(20 * mebibyte), MaxSide: 10_000, Formats: webFormats, Still: true},
		Doubtful: images.Limits{MaxBase64: 10_000_000, MaxSide: 8000},
		Count:    8,
	}
}

// demandOfMistralModel follows Mistral's tokenizer to whoever hosts it.
func demandOfMistralModel(p *Policy, r request) {
	if isMistral(r.model) {
		demandMistralIDs(p)
	}
}

func demandMistralIDs(p *Policy) {
	p.Certain |= FittingIDs | DistinctIDs
	p.Likely |= UserFirst | UserLast | ModelAfterResults | SystemFirst | NoDeveloperRole
	p.IDs = MistralIDs
}
