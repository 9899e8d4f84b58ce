package providers

import "github.com/llm-hygiene/llm-hygiene/images"

func demandOfAnthropic(p *Policy, r request) {
	demandOfClaude(p, r)
	p.Images.Firm.MaxBase64, p.Images.RequestMB = 10*mebibyte, 32
	demandOfMistralModel(p, r)
}

// demandOfClaude holds on Anthropic's own API and on the clouds that resell it.
func demandOfClaude(p *Policy, r request) {
	p.Certain |= PairedResults | FittingIDs | DistinctIDs | ValidImages
	p.IDs = ClaudeIDs
	// From 5.1 a thinking signature covers the messages before it, and the API
	// joins consecutive turns by itself.
	if r.dialect != Anthropic || !versionAtLeast(r.model, "claude", 5, 1) {
		p.Certain |= MergedUserTurns
	}
	if r.dialect != Chat {
		p.Certain |= NonEmptyText
	}
	suspectClaude(p, r)
}

// suspectClaude holds wherever a request ends up at Claude.
func suspectClaude(p *Policy, r request) {
	p.Likely |= SignedThinking | ClaudeCaching | ClaudeSchemas
	if versionAtLeast(r.model, "claude", 4, 6) {
		p.Likely |= UserLast
	}
	// An image that has to be redone goes straight to the many-image size, so
	// that it does not change again when the 21st arrives.
	p.Images.Firm.ScaleTo = 2000
	p.Images.Many, p.Images.ManySide, p.Images.Count = 20, 2000, 100
}

func demandOfMiniMax(p *Policy, r request) {
	p.Certain |= PairedResults | MergedUserTurns | ValidImages
	p.Likely |= ToolParameters
	demandOfMistralModel(p, r)
}

func demandOfBedrock(p *Policy, r request) {
	claude := r.dialect == Anthropic || isClaude(r.model)
	if claude {
		demandOfClaude(p, r)
		p.Images.DocumentsCount, p.Images.RequestMB = true, 20
	}
	if r.dialect == Converse {
		demandOfConverse(p, r, claude)
	}
	demandOfMistralModel(p, r)
}

func demandOfConverse(p *Policy, r request, claude bool) {
	p.Certain |= PairedResults | FittingIDs | DistinctIDs | ValidImages
	p.Likely |= DeclaredTools | PlainDocumentNames
	p.Images.Doubtful = images.Limits{MaxBase64: base64Of(3_750_000)}
	p.Images.Count = 20
	p.IDs = BedrockIDs
	if claude {
		p.IDs.Punctuation = ClaudeIDs.Punctuation
		p.Sharing = ShareWithText
		return
	}
	p.Likely |= UserFirst | MergedUserTurns | MergedModelTurns
	p.NoResultStatus = containsAny(r.model, "writer")
	if containsAny(r.model, "llama", "writer") || isMistral(r.model) {
		p.Likely |= UnmixedResults
		p.Sharing = ShareNeverAlternating
	}
}
