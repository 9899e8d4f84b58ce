package fixups

import (
	"regexp"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var missingToolResult = &Rule{
	Name:    "missing-tool-result",
	Summary: "Answers a tool call that has no result.",
	Doc: "The answer is marked as an error and says that the outcome is unknown, so that the model does not blindly repeat an action. " +
		"Server-side and async calls need no result. A call that only the server holds is answered when the error names it.",
	Meets: providers.PairedResults,
	Cures: unansweredErrors,
	Reach: Universal,
	learn: func(e *Evidence, r *Rejection) bool {
		if match := unansweredCall.FindStringSubmatch(r.text); match != nil {
			e.HiddenCalls = append(slices.Clip(e.HiddenCalls), HiddenCall{strings.ReplaceAll(match[1], " ", "_"), match[2]})
		}
		return true
	},
	run: func(p *Pass) {
		answerHiddenCalls(p)
		if !p.SentUnpaired() {
			return
		}
		p.RewriteExchanges(func(e exchange) ([]*turn, bool) {
			answered := false
			for call := range e.Blocks(transcript.Call) {
				excused := call.Open && !slices.ContainsFunc(p.HiddenCalls, func(named HiddenCall) bool { return named.ID == call.ID }) || p.OpenEnded && len(e.Replies) == 0
				if call.Partner != nil || excused {
					continue
				}
				result := p.Fail(call, unknownResult)
				if result == nil {
					continue
				}
				if p.Policy.NoResultStatus {
					p.Function(result).Delete("status")
				}
				p.found(call.Node, "a tool call without a result was answered with an error")
				answered = true
			}
			if !answered {
				return nil, false
			}
			return p.placeResults(e), true
		})
	},
}

var unansweredCall = regexp.MustCompile(`No tool output found for ([a-z ]+? call) ([\w|:-]+)`)

func answerHiddenCalls(p *Pass) {
	if p.Dialect != providers.Responses || !p.Partial() {
		return
	}
	for _, call := range p.HiddenCalls {
		at := 0 // after the references, one of which may be the call
		for i, t := range p.Turns {
			if slices.ContainsFunc(t.Blocks, func(b *block) bool { return b.ID == call.ID }) {
				at = -1
				break
			}
			if t.Role == transcript.OtherRole {
				at = i + 1
			}
		}
		if at < 0 {
			continue
		}
		if result := p.Fail(&block{ID: call.ID, Node: p.Root.New(`{"type":"` + call.Type + `"}`)}, unknownResult); result != nil {
			p.found(value{}, "a tool call that the server holds was answered with an error")
			p.InsertTurns(at, p.OwnTurn(transcript.Tool, result))
		}
	}
}
