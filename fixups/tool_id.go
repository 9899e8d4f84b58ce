package fixups

import (
	"cmp"
	"regexp"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var toolID = &Rule{
	Name:    "tool-id",
	Summary: "Rewrites tool-call ids into the form that the provider takes.",
	Doc: "Google: up to 40 letters and digits. Mistral: exactly nine. Claude: letters, digits, `_` and `-`. Converse: up to 64 of those, `.` and `:`. " +
		"Elsewhere the error gives the form. The new id is a hash of the old one and its occurrence, so it is the same on every turn; " +
		"it reaches the result and OpenRouter's `reasoning_details`. Ids that fit stay.",
	Meets: providers.FittingIDs,
	Cures: []string{
		claudeIDError,
		mistralIDError,
		"«Tool call IDs should be alphanumeric strings with length 9»!",
		bedrockIDError,
		"«Invalid 'messages[»N].tool_calls[N]«.id': string too long». Expected a string with maximum length 40, but got a string with length N instead.",
		"«Invalid» 'input[N].«call_id': string too long». Expected a string with maximum length 64, but got a string with length N instead.",
		"«Invalid» 'input[N].«call_id': empty string». Expected a string with minimum length 1, but got an empty string instead.",
		"«Missing required parameter: 'messages[»N«].tool_calls[»N«].id'».",
		"«Missing required parameter: 'input[»N«].call_id'».",
		"«messages[»N]: «missing field `id`»",
		"«messages[»N]: «missing field `tool_call_id`»",
		"«Tool call id has to be defined».",
		idRequiredError,
	},
	Fragments: []string{
		"«Expected a string with maximum length»",
		"«empty string. Expected a string with minimum length 1»",
		"«String should match pattern '^[a-zA-Z0-9_-]+$'»",
		"«missing field `id`»",
	},
	Reach: Universal,
	learn: func(e *Evidence, r *Rejection) bool {
		switch {
		case r.says(mistralIDError), r.says("«with length 9»"):
			e.IDs = providers.MistralIDs
		case r.says("«String should match pattern»"):
			e.IDs.Restricted, e.IDs.Punctuation = true, providers.ClaudeIDs.Punctuation
		case r.says(bedrockIDError):
			e.IDs = providers.BedrockIDs
			e.IDs.Punctuation = providers.ClaudeIDs.Punctuation
		default:
			e.IDs.MaxLength = cmp.Or(r.number(maximumLength), e.IDs.MaxLength)
		}
		e.IDs.MinLength = max(e.IDs.MinLength, 1)
		return e.IDs.MaxLength == 0 || e.IDs.MaxLength >= providers.MistralIDs.MaxLength
	},
	run: func(p *Pass) {
		if !p.Sent(transcript.Call, transcript.Result) {
			return
		}
		format := p.Policy.IDs
		if p.Blamed && !format.Restricted {
			format.Restricted, format.Punctuation = p.IDs.Restricted, p.IDs.Punctuation
		}
		if format.MinLength = max(format.MinLength, p.IDs.MinLength); p.IDs.MaxLength > 0 {
			format.MaxLength = min(p.IDs.MaxLength, cmp.Or(format.MaxLength, p.IDs.MaxLength))
		}
		if p.IDs == providers.MistralIDs {
			format = p.IDs
		}
		optional := p.IDsOptional() && !p.Blamed
		p.renameCalls(format, "a tool-call id was rewritten into the provider's form", func(b *block) bool {
			return !format.Fits(b.ID) && (b.ID != "" || !optional)
		})
		// A pair that was matched by name or order must agree on its id.
		for _, call := range p.Blocks(transcript.Call) {
			if result := call.Partner; result != nil && result.ID != call.ID && !optional && !call.Open {
				p.found(result.Node, "a tool result was given its call's id")
				p.SetID(result, call.ID)
			}
		}
	},
}

const (
	claudeIDError   = "messages.N.content.N.tool_use.«id: String should match pattern» '^[a-zA-Z0-9_-]+$'"
	mistralIDError  = "«Tool call id was» … but must be a-z, A-Z, 0-9, «with a length of 9»."
	bedrockIDError  = "Value '…' at 'messages.N.member.content.N.member.toolUse.«toolUseId' failed to satisfy constraint»"
	idRequiredError = "messages.N.content.N.«tool_use.id: Field required»"
)

var maximumLength = regexp.MustCompile(`maximum length (\d+)`)
