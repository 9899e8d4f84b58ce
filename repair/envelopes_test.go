package repair_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

// A transcript is repaired in each wrapper just as it is bare, and the wrapper keeps its bytes.
func TestTranscriptsInEnvelopes(t *testing.T) {
	const (
		anthropic = "https://api.anthropic.com/v1/messages"
		gemini    = "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro"
		bedrock   = "https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-sonnet-4-5"
		responses = "https://api.openai.com/v1/responses"

		messages = `{"anthropic_version":"v","model":"claude-sonnet-4-5","messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"7"}]}]}`
		contents = `{"contents":[{"role":"model","parts":[{"text":"a"}]},{"role":"user","parts":[{"text":"b"}]}]}`
		converse = `{"messages":[{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"7"}]}}]}]}`
		input    = `{"input":[{"type":"reasoning","id":"rs_1","summary":[]},{"role":"user","content":"b"}]}`
	)
	for _, c := range []struct{ bareURL, url, bare, wrapper, path string }{
		{anthropic, anthropic + "/count_tokens", messages, `%s`, "messages.0"},
		{anthropic, anthropic + "/batches", messages, `{"requests":[{"custom_id":"a","params":%[1]s}, {"params":%[1]s}]}`, "requests.0.params.messages.0"},
		{responses, responses + "/compact", input, `%s`, "input.0"},
		{responses, responses + "/input_tokens", input, `%s`, "input.0"},
		{gemini + ":generateContent", gemini + ":countTokens", contents, `{"generateContentRequest":%s}`, "generateContentRequest.contents.0"},
		{gemini + ":generateContent", gemini + ":batchGenerateContent", contents, `{"batch":{"inputConfig":{"requests":{"requests":[{"request":%s}]}}}}`, "batch.inputConfig."},
		{bedrock + "/converse", bedrock + "/count-tokens", converse, `{"input":{"converse":%s}}`, "input.converse.messages.0"},
		{bedrock + "/invoke", bedrock + "/count-tokens", messages, `{"input":{"invokeModel":{"body":"%s"}}}`, "input.invokeModel.body"},
	} {
		wrap := func(body string) string {
			if strings.Contains(c.wrapper, `"%s"`) {
				body = base64.StdEncoding.EncodeToString([]byte(body))
			}
			return fmt.Sprintf(c.wrapper, body)
		}
		bare := firstSend(t, byDefault, c.bareURL, []byte(c.bare)).last()
		got := firstSend(t, byDefault, c.url, []byte(wrap(c.bare))).last()
		if !bare.Changed || string(got.Body) != wrap(string(bare.Body)) || !strings.HasPrefix(got.Findings[0].Path, c.path) {
			t.Errorf("%s: got %s with %v (%v)", c.url, got.Body, got.Findings, got.Cause)
		}
	}
}
