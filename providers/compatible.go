package providers

import "github.com/llm-hygiene/llm-hygiene/images"

// demandOfHostedModel goes by the model alone, whose chat template refuses the
// same things on any server.
func demandOfHostedModel(p *Policy, r request) {
	switch {
	case containsAny(r.model, "qwen"):
		p.Likely |= SystemFirst | NoDeveloperRole | UserFirst
	case containsAny(r.model, "gemma"):
		p.Likely |= SystemFirst | NoDeveloperRole | UserFirst | MergedUserTurns | MergedModelTurns
	}
	demandOfMistralModel(p, r)
}

func demandOfOpenRouter(p *Policy, r request) {
	p.ReasoningDetails = true
	switch {
	case isGemini(r.model):
		p.Certain |= Base64Signatures | ValidImages
		p.Images.Firm.Formats |= images.HEIC | images.HEIF
		if versionAtLeast(r.model, "gemini", 3, 0) {
			p.Likely |= SignedCalls
		}
	case isClaude(r.model):
		p.Likely |= FittingIDs
		p.IDs = ClaudeIDs
		suspectClaude(p, r)
	case containsAny(r.model, "kimi", "deepseek"):
		p.Likely |= ReturnedReasoning
	}
	demandOfHostedModel(p, r)
}

func demandOfDeepSeek(p *Policy, r request) {
	p.Likely |= ReturnedReasoning | NoDeveloperRole | FittingIDs | DistinctIDs
	if r.dialect == Responses {
		p.Likely |= AdjacentCalls
	}
	p.Images = ImagePolicy{
		Firm:     images.Limits{MaxBase64: base64Of(32 * mebibyte), MaxSide: 8192, Formats: webFormats},
		Doubtful: images.Limits{MaxSide: 4096}, // second-hand, for 15 images or more
		Count:    600, RequestMB: 48,
	}
	demandOfHostedModel(p, r)
}

func demandOfMoonshot(p *Policy, r request) {
	p.Likely |= ReturnedReasoning | DistinctIDs
	p.Images.RequestMB = 100
	demandOfHostedModel(p, r)
}

func demandOfXAI(p *Policy, r request) {
	p.Images.Firm.MaxBase64 = base64Of(20 * mebibyte)
	p.Images.Doubtful = images.Limits{MaxBase64: base64Of(10 * mebibyte), MinSide: 8, MinPixels: 512}
	demandOfHostedModel(p, r)
}

func demandOfGroq(p *Policy, r request) {
	p.Likely |= StandardFields
	// Groq's figures come from undated pages.
	p.Images = ImagePolicy{
		Firm:     images.Limits{Formats: webFormats},
		Doubtful: images.Limits{MaxBase64: 4_000_000, MaxPixels: 33_177_600},
		Count:    5,
	}
	demandOfHostedModel(p, r)
}

func demandOfCerebras(p *Policy, r request) {
	p.Likely |= StandardFields
	p.Images.Firm.Formats = images.JPEG | images.PNG
	demandOfHostedModel(p, r)
}

func demandOfZAI(p *Policy, r request) {
	p.Likely |= UserFirst
	p.Images.Firm = images.Limits{MaxBase64: base64Of(5_000_000), MaxSide: 6000, Formats: images.JPEG | images.PNG}
	p.Images.Count = 50
	demandOfHostedModel(p, r)
}
