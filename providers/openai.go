package providers

import "github.com/llm-hygiene/llm-hygiene/images"

const openAIPatches = 30_000

func demandOfOpenAI(p *Policy, r request) {
	demandOfOpenAIFamily(p, r)
	// A reseller quotes 20 MB, but a 53 MB image has been accepted.
	p.Images.Firm = images.Limits{MaxPatches: openAIPatches, Formats: webFormats, Still: true}
	p.Images.Doubtful.MaxBase64, p.Images.Count = base64Of(20_000_000), 1500
}

func demandOfCodex(p *Policy, r request) {
	demandOfOpenAIFamily(p, r)
	p.Likely |= NoSystemRole | Instructions | OpaqueReasoning
	p.Images.Firm.MaxSide, p.Images.Firm.MaxPatches = 0, openAIPatches
}

func demandOfAzure(p *Policy, r request) {
	demandOfOpenAIFamily(p, r)
	p.Images.Count = 50
	// Foundry serves Claude too.
	if r.dialect == Anthropic {
		p.IDs = ClaudeIDs
		suspectClaude(p, r)
	}
	demandOfMistralModel(p, r)
}

func demandOfOpenAIFamily(p *Policy, r request) {
	p.Certain |= FollowedReasoning
	p.Likely |= FittingIDs | StoredItems
	p.IDs.MaxLength = 64
	if r.dialect == Chat {
		p.Likely |= UserImages
		p.IDs.MaxLength = 40
	}
}
