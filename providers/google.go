package providers

import "github.com/llm-hygiene/llm-hygiene/images"

func demandOfGemini(p *Policy, r request) {
	demandOfGoogle(p, r)
	p.Images.RequestMB = 100
}

func demandOfGoogle(p *Policy, r request) {
	p.Certain |= PairedResults | FittingIDs | MergedUserTurns | MergedModelTurns | UserFirst | ValidImages
	p.Likely |= Base64Signatures | GeminiSchemas
	p.IDs = GoogleIDs
	p.Sharing = ShareNever
	if r.dialect == Gemini {
		p.Certain |= NamedResults
	}
	if versionAtLeast(r.model, "gemini", 3, 0) && !containsAny(r.model, "image") {
		p.Certain |= SignedCalls
	}
	if versionAtLeast(r.model, "gemini", 3, 6) {
		p.Likely |= UserLast | UnmixedResults
	}
	// Some models take GIF and some refuse it.
	p.Images.Firm.Formats |= images.HEIC | images.HEIF
	p.Images.Doubtful.Formats = p.Images.Firm.Formats &^ images.GIF
	demandOfMistralModel(p, r)
}

func demandOfCodeAssist(p *Policy, r request) {
	demandOfGoogle(p, r)
	if isClaude(r.model) {
		suspectClaude(p, r)
		p.Certain |= SignedThoughts
		p.Likely &^= GeminiSchemas
		p.Images.Firm.Formats, p.Images.Doubtful.Formats = webFormats, 0
	}
}

func demandOfVertex(p *Policy, r request) {
	switch {
	case r.dialect == Anthropic || isClaude(r.model):
		demandOfClaude(p, r)
		p.Images.DocumentsCount, p.Images.RequestMB = true, 30
	case r.dialect == Gemini || isGemini(r.model):
		demandOfGoogle(p, r)
		if versionAtLeast(r.model, "gemini", 3, 6) {
			p.Certain |= UnmixedResults
		}
		// Model cards say 7 MB, but no rejection has been seen.
		p.Images.Firm.MaxBase64, p.Images.Doubtful.MaxBase64, p.Images.Count = 0, 7_000_000, 3000
	default:
		demandOfHostedModel(p, r)
	}
}
