package repair_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// atEverySite checks a property for each provider row in each of its dialects.
func atEverySite(t *testing.T, checks int, property func(*rapid.T, pt.Site)) {
	for _, site := range pt.Sites {
		pt.Property(t, site.Name, checks, func(t *rapid.T) { property(t, site) })
	}
}

func breakUp(t *rapid.T, c *pt.Conversation, atLeast int) *pt.Conversation {
	for range rapid.IntRange(atLeast, 3).Draw(t, "breaks") {
		c.Suffer(pt.Breaks)
	}
	return c
}

// endure takes a damaged conversation through the first send, the first send
// with every rule, and the retries. It returns those trips.
func endure(t *rapid.T, c *pt.Conversation) []*trip {
	t.Logf("damage: %q", c.History)
	body := c.Bytes()

	first := firstSend(t, byDefault, c.URL, body)
	first.obeysLaws(t)
	first.isMinimalAndValid(t)
	first.isStable(t, byDefault)

	all := firstSend(t, withAll, c.URL, body)
	all.obeysLaws(t)
	all.isStable(t, withAll)
	all.must(t, pt.MustRead(c.URL, all.last().Body).Violations() == nil, "law 3: with All, the result breaks a row")

	whole := (&trip{url: c.URL, body: body}).travel(t, byDefault)
	whole.must(t, whole.accepted(), "law 3: the request ends refused")
	if len(whole.sends) > 1 {
		whole.obeysLaws(t)
		whole.isStable(t, byDefault)
	}
	return []*trip{first, all, whole}
}

func TestSoundConversationsAreLeftAlone(t *testing.T) {
	atEverySite(t, 10, func(t *rapid.T, site pt.Site) {
		tr := firstSend(t, byDefault, site.URL, pt.Generate(t, site).Bytes())
		tr.obeysLaws(t)
		tr.must(t, !tr.last().Changed && &tr.last().Body[0] == &tr.body[0], "law 1: the body is not the request's own")
	})
}

func TestBrokenConversationsObeyTheLaws(t *testing.T) {
	atEverySite(t, 25, func(t *rapid.T, site pt.Site) { endure(t, breakUp(t, pt.Generate(t, site), 1)) })
}

// One fault and any number of breaks need at most two retries.
func TestBrokenAndFaultyConversationsObeyTheLaws(t *testing.T) {
	atEverySite(t, 15, func(t *rapid.T, site pt.Site) {
		c := pt.Generate(t, site)
		c.Suffer(pt.Faults)
		endure(t, breakUp(t, c, 1))
	})
}

// Several faults may need more sends than there are, but no send may break a law.
func TestManyFaultsAtOnceObeyTheLaws(t *testing.T) {
	atEverySite(t, 8, func(t *rapid.T, site pt.Site) {
		c := pt.Generate(t, site)
		for range 3 {
			c.Suffer(pt.Faults)
		}
		t.Logf("damage: %q", breakUp(t, c, 0).History)
		(&trip{url: c.URL, body: c.Bytes()}).travel(t, byDefault).everySendObeysLaws(t)
	})
}

// The laws mean little for a rule that no input fires, so a new rule needs a
// fault in providertest and a provider there that refuses it.
func TestEachFaultObeysTheLawsAndEachRuleFires(t *testing.T) {
	fired, ran := map[string]bool{}, map[string]bool{}
	for _, site := range pt.Sites {
		pt.Property(t, site.Name, 1, func(t *rapid.T) {
			sound := pt.Generate(t, site)
			sound.Exercise()
			for _, fault := range slices.Concat(pt.Breaks, pt.Faults) {
				if c := sound.Clone(); fault.Apply(c) {
					for _, tr := range endure(t, c) {
						for _, finding := range tr.last().Findings {
							fired[finding.Rule] = true
						}
					}
				}
			}
			ran[site.Name] = true
		})
	}
	if len(ran) < len(pt.Sites) {
		return // only some sites were selected, or some failed
	}
	for _, rule := range fixups.All() {
		if !fired[rule.Name] {
			t.Errorf("no input fires %s", rule.Name)
		}
	}
}

func TestAConverseResultInAnAssistantTurnOfItsOwnAnswersItsCall(t *testing.T) {
	const (
		url  = "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.amazon.nova-pro-v1:0/converse"
		body = `{"toolConfig":{"tools":[]},"messages":[{"role":"user","content":[{"text":"Count."}]},` +
			`{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"count","input":{}}}]},` +
			`{"role":"%s","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"7"}]}}]}]}`
	)
	tr := firstSend(t, byDefault, url, fmt.Appendf(nil, body, "assistant"))
	tr.must(t, string(tr.last().Body) == fmt.Sprintf(body, "user"), "the result was not moved to the user's turn")
}

func TestAnUnknownItemBetweenParallelCallsPartsNeitherFromItsResult(t *testing.T) {
	const body = `{"input":[{"role":"user","content":"Count."},
		{"type":"function_call","call_id":"a","name":"count","arguments":"{}"},
		{"type":"x_future"},
		{"type":"function_call","call_id":"b","name":"count","arguments":"{}"},
		{"type":"function_call_output","call_id":"a","output":"7"},
		{"type":"function_call_output","call_id":"b","output":"8"}]}`
	tr := firstSend(t, withAll, "https://api.openai.com/v1/responses", []byte(body))
	tr.must(t, !tr.last().Changed, "a sound request was changed")
}

func TestAResponsesOutputUnderChatsKeyIsKept(t *testing.T) {
	const (
		call   = `{"type":"function_call","call_id":"a","name":"count","arguments":"{}"},`
		result = `{"type":"function_call_output","call_id":"a","content":"seven"}`
	)
	for before, want := range map[string]string{call: `"call_id":"a","output":"seven"}`, "": `call]\nseven"`} {
		tr := firstSend(t, withAll, "https://api.openai.com/v1/responses", []byte(`{"input":[`+before+result+`]}`))
		tr.must(t, strings.Contains(string(tr.last().Body), want), "the body lacks %s", want)
	}
}

func TestAMessageMislabelledAsACallIsKept(t *testing.T) {
	tr := firstSend(t, withAll, "https://api.openai.com/v1/responses", []byte(`{"input":[{"type":"function_call","role":"user","content":"Count."}]}`))
	tr.must(t, !tr.last().Changed, "the message was changed")
}
