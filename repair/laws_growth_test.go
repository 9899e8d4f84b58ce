package repair_test

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const dummySignature = "skip_thought_signature_validator"

// turnsSent returns the turns of the last send. Gemini's dummy signature is left
// out, since it is a rule about the last turn.
func (tr *trip) turnsSent() []string {
	var turns []string
	for _, turn := range pt.MustRead(tr.url, tr.last().Body).Messages().List() {
		for v := range turn.Walk {
			for _, key := range []string{"thoughtSignature", "extra_content", "reasoning_details"} {
				text := string(v.Get(key).Bytes())
				if strings.Contains(text, dummySignature) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(dummySignature))) {
					v.Delete(key)
				}
			}
		}
		turns = append(turns, string(turn.Bytes()))
	}
	return turns
}

func (tr *trip) startsAs(t failer, earlier *trip) {
	t.Helper()
	old, now := earlier.turnsSent(), tr.turnsSent()
	for i, turn := range old {
		tr.must(t, i < len(now) && now[i] == turn, "law 5: turn %d was %s when the request was\n%s", i, turn, earlier)
	}
}

// isWhole reports whether a turn is still there after any repair. If not, its
// neighbours become one exchange.
func isWhole(turn pt.Turn) bool {
	return slices.ContainsFunc(turn.Blocks, func(b pt.Block) bool {
		return b.Kind == pt.Text && strings.TrimSpace(b.Payload.Text()) != "" || b.Kind == pt.Call && !b.Payload.Missing()
	})
}

func TestOldTurnsNeverChange(t *testing.T) {
	atEverySite(t, 15, func(t *rapid.T, site pt.Site) {
		c := breakUp(t, pt.Generate(t, site), 1)
		c.Continue()
		full := firstSend(t, byDefault, c.URL, c.Bytes())
		again := firstSend(t, repairerWith(repair.Options{}), c.URL, c.Bytes())
		full.must(t, bytes.Equal(full.last().Body, again.last().Body), "law 5: another Repairer gives %s", again.last().Body)

		// Each earlier request of this conversation ended where the model then spoke.
		for _, e := range slices.Backward(pt.Exchanges(c.Turns())[1:]) {
			if slices.ContainsFunc(e.Said, isWhole) {
				c.Messages().Items = c.Messages().Items[:e.Said[0].Index]
				full.startsAs(t, firstSend(t, byDefault, c.URL, c.Bytes()))
			}
		}
	})
}

// grow adds the model's next answers, and returns the signatures that came with them.
func grow(c *pt.Conversation) (signatures []string) {
	from := len(c.Messages().Items)
	c.Exercise()
	c.Continue()
	for _, turn := range c.Messages().Items[from:] {
		signatures = append(signatures, slices.DeleteFunc(turn.Strings(), func(s string) bool { return !strings.Contains(s, "EsABC") })...)
	}
	return signatures
}

func TestACureIsRemembered(t *testing.T) {
	atEverySite(t, 15, func(t *rapid.T, site pt.Site) {
		c := pt.Generate(t, site)
		c.Suffer(slices.Concat(pt.Breaks, pt.Faults))
		// What is wrong with a last turn is gone once another follows.
		c.AskAgain()
		repairer := repairerWith(repair.Options{Memory: repair.NewMemory(16)})
		dead := (&trip{url: c.URL, client: "ada", body: c.Bytes()}).travel(t, repairer)
		if len(dead.sends) == 1 || !dead.accepted() {
			return
		}

		newer := grow(c)
		later := (&trip{url: c.URL, client: "ada", body: c.Bytes()}).travel(t, repairer)
		later.must(t, later.accepted(), "a later turn is refused")
		// More images than the limit may have come since.
		if !dead.refusedFor("image-count", "too-large") {
			later.must(t, len(later.sends) == 1 && later.last().Remembered, "a later turn was not cured from memory, after\n%s", dead)
		}
		later.sends, later.refusals = slices.Concat(dead.sends, later.sends), slices.Concat(dead.refusals, later.refusals)
		later.obeysLaws(t)
		later.keepsReasoning(t, newer)

		// The same faults, in a conversation that says other things.
		other := bytes.ReplaceAll(c.Bytes(), []byte(pt.WordPrefix+"0"), []byte(pt.WordPrefix+"9"))
		for _, stranger := range []*trip{{client: "bob", body: c.Bytes()}, {body: c.Bytes()}, {client: "ada", body: other}} {
			stranger.url = c.URL
			stranger.start(t, repairer)
			fresh := firstSend(t, byDefault, c.URL, stranger.body)
			stranger.must(t, !stranger.last().Remembered && bytes.Equal(stranger.last().Body, fresh.last().Body), "a cure reached client %q", stranger.client)
		}
	})
}

func TestNothingIsRememberedOfAFailure(t *testing.T) {
	for _, c := range slices.DeleteFunc(pt.Cases(t), func(c pt.Case) bool { return !c.RetryOnly }) {
		repairer := repairerWith(repair.Options{Memory: repair.NewMemory(16)})
		never := func(url string, _ []byte) *pt.Refusal { return c.Judge(url, []byte(c.Body)) }
		failed := (&trip{url: c.URL, client: "ada", body: []byte(c.Body), judge: never}).travel(t, repairer)
		next := (&trip{url: c.URL, client: "ada", body: []byte(c.Body)}).start(t, repairer)
		next.must(t, bytes.Equal(next.last().Body, failed.sends[0].Body), "%s: a cure that did not work was applied again", c.Name)
	}
}

// Agents add reminders to their newest message, and leave them out a turn later.
func TestNewerReasoningOutlivesAReminder(t *testing.T) {
	foreign := pt.DamageNamed("a foreign signature")
	atEverySite(t, 2, func(t *rapid.T, site pt.Site) {
		c := pt.Generate(t, site)
		c.Exercise()
		c.AskAgain()
		foreign.Apply(c)
		reminded := c.Clone()
		reminded.Remind()
		repairer := repairerWith(repair.Options{Memory: repair.NewMemory(16)})
		dead := (&trip{url: c.URL, client: "ada", body: reminded.Bytes()}).travel(t, repairer)
		if !dead.refusedFor("bad-signature") {
			return
		}
		newer := grow(c)
		later := (&trip{url: c.URL, client: "ada", body: c.Bytes()}).travel(t, repairer)
		later.must(t, later.accepted() && len(later.sends) == 1, "a later turn was not cured from memory")
		later.keepsReasoning(t, newer)
	})
}

func (tr *trip) keepsReasoning(t failer, signatures []string) {
	t.Helper()
	for _, signature := range signatures {
		tr.must(t, bytes.Contains(tr.last().Body, []byte(signature)), "the newer reasoning %s is gone", signature)
	}
}
