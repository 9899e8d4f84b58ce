package repair_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// openings are the ways of saying that the provider holds the head of the history.
var openings = map[pt.Dialect][]string{
	pt.Responses: {`{"previous_response_id":"resp_1"}`, `{"conversation":"conv_1"}`, `{"conversation":{"id":"conv_1"}}`, `{}`},
	pt.Gemini:    {`{"cachedContent":"cachedContents/a1"}`, `{"cached_content":"cachedContents/a1"}`},
	pt.Anthropic: {`{"thread":{"type":"continue"}}`},
}

// Law 6: results whose calls are on the server are neither demoted nor renamed.
func TestOpenHistoriesKeepTheirResults(t *testing.T) {
	for _, site := range pt.Sites {
		choices := openings[pt.MustRead(site.URL, []byte("{}")).Dialect]
		if choices == nil {
			continue
		}
		pt.Property(t, site.Name, 15, func(t *rapid.T) {
			c := pt.Generate(t, site)
			pt.DamageNamed("another provider's ids").Apply(c)
			results := pt.BlocksOf(c.Turns(), pt.Result)
			if len(results) == 0 {
				return
			}
			c.Messages().Items = c.Messages().Items[results[0].Turn:]
			leading := pt.BlocksOf(pt.Exchanges(c.Turns())[0].Replies, pt.Result)
			if opening := pt.JSON(rapid.SampledFrom(choices).Draw(t, "opening")); len(opening.Keys) > 0 {
				c.Root.Set(opening.Keys[0], opening.Items[0])
			} else {
				c.Messages().Insert(0, pt.JSON(`{"type":"item_reference","id":"fc_1"}`))
			}
			for _, repairer := range []*repair.Repairer{byDefault, withAll} {
				tr := firstSend(t, repairer, c.URL, c.Bytes())
				tr.obeysLaws(t)
				sent := pt.BlocksOf(pt.Exchanges(tr.compare(t).is)[0].Replies, pt.Result)
				tr.must(t, slices.EqualFunc(leading, sent, func(a, b pt.Block) bool { return bytes.Equal(a.Node.Bytes(), b.Node.Bytes()) }),
					"law 6: the results at the head were changed")
			}
		})
	}
}

// Law 6: shapes that look unpaired and are not.
func TestLegalPartialHistoriesAreLeftAlone(t *testing.T) {
	const ask = `{"role":"user","content":"Go."}`
	for name, c := range map[string]struct{ site, turns string }{
		"a running result and its sequel": {"anthropic-4.6", `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","status":"running"}]},{"role":"assistant","content":"Waiting."},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"done"}]}`},
		"a paused turn": {"anthropic-4.6", `{"role":"assistant","content":[{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}}]}`},
		"a server result in a later turn": {"anthropic-4.6", `{"role":"assistant","content":[{"type":"server_tool_use","id":"s","name":"code_execution","input":{}},
			{"type":"tool_use","id":"a","name":"f","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]},
			{"role":"assistant","content":[{"type":"code_execution_tool_result","tool_use_id":"s","content":{}}]},` + ask},
		"an MCP call": {"anthropic-4.6", `{"role":"assistant","content":[{"type":"mcp_tool_use","id":"m.1","name":"f","server_name":"s","input":{}},
			{"type":"mcp_tool_result","tool_use_id":"m.1","content":[]}]},` + ask},
		"an async call":  {"openai-responses", `{"type":"function_call","call_id":"a","name":"f","arguments":"{}","async":true},` + ask},
		"a hosted call":  {"openai-responses", `{"type":"reasoning","id":"rs_1","summary":[]},{"type":"web_search_call","id":"ws_1","status":"completed"},` + ask},
		"a shell call":   {"openai-responses", `{"type":"local_shell_call","call_id":"a","action":{}},{"type":"function_call_output","call_id":"a","output":"ok"}`},
		"a referred end": {"openai-responses", `{"type":"reasoning","id":"rs_1","summary":[]},{"type":"item_reference","id":"msg_1"},` + ask},
	} {
		t.Run(name, func(t *testing.T) {
			site, key := pt.SiteNamed(c.site), "messages"
			if strings.Contains(c.site, "responses") {
				key = "input"
			}
			body := pt.JSON(`{"model":?,?:[`+ask+","+c.turns+`]}`, site.Model, key).Bytes()
			for _, repairer := range []*repair.Repairer{byDefault, withAll} {
				tr := firstSend(t, repairer, site.URL, body)
				tr.must(t, !tr.last().Changed, "law 6: a legal history was changed")
			}
		})
	}
}

// Law 7: the error goes to the client rather than the attachment going missing.
func TestTheLastAttachmentStays(t *testing.T) {
	atEverySite(t, 4, func(t *rapid.T, site pt.Site) {
		c := pt.Generate(t, site)
		c.AskAgain()
		data := rapid.SampledFrom([]string{"PGh0bWw+", "", pt.PNG(32, 24, 0)}).Draw(t, "image")
		c.Messages().Items[len(c.Messages().Items)-1] = c.Message(pt.User, c.ImageBlock("image/png", data))
		always := func(status int, message string) func(string, []byte) *pt.Refusal {
			return func(string, []byte) *pt.Refusal { return c.Refuse("reported", status, message) }
		}
		for _, judge := range []func(string, []byte) *pt.Refusal{
			pt.Check, always(404, "No endpoints found that support image input"),
			always(400, "Could not process image"), always(413, "Request exceeds the maximum size"),
		} {
			tr := (&trip{url: c.URL, body: c.Bytes(), judge: judge}).travel(t, byDefault)
			sent := tr.compare(t).is
			tr.must(t, sent[len(sent)-1].Has(pt.Image), "law 7: the attachment is gone")
		}
	})
}

// Law 7: the model's clicks would land in the wrong place.
func TestScreenshotsForComputerUseAreNotRescaled(t *testing.T) {
	for name, tool := range map[string]string{
		"anthropic-4.6":     `{"type":"computer_20250124","name":"computer","display_width_px":64,"display_height_px":10400}`,
		"bedrock-claude":    `{"type":"computer_20251124","name":"computer"}`,
		"azure-responses":   `{"type":"computer_use_preview","display_width":64,"display_height":10400,"environment":"browser"}`,
		"gemini-2.5":        `{"computerUse":{"environment":"ENVIRONMENT_BROWSER"}}`,
		"vertex-gemini-2.5": `{"computer_use":{"environment":"ENVIRONMENT_BROWSER"}}`,
	} {
		pt.Property(t, name, 2, func(t *rapid.T) {
			c := pt.Generate(t, pt.SiteNamed(name))
			c.Root.Get("tools").Insert(0, pt.JSON(tool))
			c.Show(c.ImageBlock("image/png", pt.PNG(64, 10_400, 0)))
			tr := (&trip{url: c.URL, body: c.Bytes()}).travel(t, byDefault)
			tr.must(t, slices.ContainsFunc(pt.BlocksOf(tr.compare(t).is, pt.Image), func(b pt.Block) bool {
				picture, _ := pt.PictureOf(b)
				return picture.Height == 10_400
			}), "law 7: the screenshot was rescaled or removed")
		})
	}
}

func TestAClientThatAskedForTheErrorGetsIt(t *testing.T) {
	cases := pt.Cases(t)
	c := cases[slices.IndexFunc(cases, func(c pt.Case) bool { return c.Name == "anthropic-thinking-bound-to-other-prefix" })]
	r := pt.MustRead(c.URL, []byte(c.Body))
	r.Root.Get("thinking").Set("block_binding", pt.JSON(`{"prefix_mismatch_behavior":"error"}`))
	tr := (&trip{url: c.URL, body: r.Body.Bytes(), judge: c.Judge}).travel(t, byDefault)
	tr.must(t, len(tr.sends) == 1, "the request was retried")
}

func TestUnknownErrorsAreNotRetried(t *testing.T) {
	atEverySite(t, 3, func(t *rapid.T, site pt.Site) {
		c := breakUp(t, pt.Generate(t, site), 1)
		for _, refusal := range []*pt.Refusal{
			c.Refuse("", http.StatusBadRequest, "Your credit balance is too low."),
			c.Refuse("", http.StatusInternalServerError, "Internal server error"),
			c.Refuse("", http.StatusTooManyRequests, "No tool output found for function call call_1."),
			{Status: http.StatusNotFound, Body: []byte("<html>Not Found</html>")},
			{Status: http.StatusBadRequest},
		} {
			tr := (&trip{url: c.URL, body: c.Bytes(), judge: func(string, []byte) *pt.Refusal { return refusal }}).travel(t, byDefault)
			tr.must(t, len(tr.sends) == 1, "the request was retried")
		}
	})
}

func (tr *trip) failsOpen(t failer, reason repair.SkipReason) {
	t.Helper()
	result := tr.last()
	tr.must(t, !result.Changed && bytes.Equal(result.Body, tr.body) && len(result.Findings) == 0, "law 8: the body was changed")
	tr.must(t, result.Skipped == reason && result.Cause != nil, "law 8: want the reason %s, with a cause", reason)
}

// Law 8.
func TestUnsafeBodiesAreForwardedWithAReason(t *testing.T) {
	atEverySite(t, 5, func(t *rapid.T, site pt.Site) {
		c := pt.Generate(t, site)
		calls := pt.BlocksOf(c.Turns(), pt.Call)
		if len(calls) == 0 {
			return
		}
		// Every provider has this repaired.
		calls[0].List.Insert(slices.Index(calls[0].List.Items, calls[0].Node), halfSaved(c.Dialect))
		body := c.Bytes()
		repaired := firstSend(t, byDefault, c.URL, body)
		repaired.must(t, repaired.last().Changed, "the half-saved call stays")

		for _, invalid := range [][]byte{
			body[:rapid.IntRange(1, len(body)-1).Draw(t, "cut")], append(bytes.Clone(body), '}'),
			bytes.Replace(body, []byte(pt.WordPrefix), []byte(`\q`), 1), bytes.Replace(body, []byte(pt.WordPrefix), []byte("\n"), 1),
		} {
			firstSend(t, byDefault, c.URL, invalid).failsOpen(t, repair.InvalidJSON)
		}

		panics := repaired.request()
		panics.Buffer = func(int) []byte { panic("no memory") }
		result, err := byDefault.Repair(panics)
		repaired.must(t, err == nil, "law 8: %v", err)
		(&trip{url: c.URL, body: body, sends: []repair.Result{result}}).failsOpen(t, repair.InternalError)

		// Parsers disagree on which of two transcripts counts.
		at := slices.Index(c.Root.Items, c.Messages())
		c.Root.Keys, c.Root.Items = append(c.Root.Keys, c.Root.Keys[at]), append(c.Root.Items, c.Messages())
		firstSend(t, byDefault, c.URL, c.Bytes()).failsOpen(t, repair.DuplicateKeys)
	})
}

func halfSaved(dialect pt.Dialect) *pt.Value {
	return pt.JSON(map[pt.Dialect]string{
		pt.Chat:      `{"id":"half","type":"function","function":{"name":"half"}}`,
		pt.Responses: `{"type":"function_call","call_id":"half","name":"half"}`,
		pt.Anthropic: `{"type":"tool_use","id":"half","name":"half"}`,
		pt.Gemini:    `{"functionCall":{"name":"half"}}`,
		pt.Converse:  `{"toolUse":{"toolUseId":"half","name":"half"}}`,
	}[dialect])
}

// Law 8: the id that we would rewrite may not be the one that the provider reads.
func TestDuplicateKeysInAnEditedObjectAreForwarded(t *testing.T) {
	site := pt.SiteNamed("mistral")
	firstSend(t, byDefault, site.URL, []byte(`{"model":"m","messages":[{"role":"user","content":"Go."},
		{"role":"assistant","tool_calls":[{"id":"a","id":"b","function":{"name":"f","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"b","content":"ok"}]}`)).failsOpen(t, repair.DuplicateKeys)
}
