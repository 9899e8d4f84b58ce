package providertest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"
)

// reply is the least that each dialect's SDKs take for an answer.
type reply struct {
	w http.ResponseWriter
	*Request
	text string
}

func (r reply) write() {
	var whole *Value
	var events []*Value
	switch r.Dialect {
	case Chat:
		whole, events = r.chat()
	case Responses:
		whole, events = r.responses()
	case Anthropic:
		whole, events = r.anthropic()
	case Gemini:
		whole, events = r.gemini()
	case Converse:
		whole, events = r.converse()
	default:
		whole = JSON(`{"object":"list","data":[]}`)
	}
	switch {
	case r.urlHas("/count_tokens", "/input_tokens", ":countTokens", "/count-tokens"):
		whole = JSON(`{"input_tokens":1,"inputTokens":1,"totalTokens":1}`)
	case r.urlHas("/converse-stream", "/invoke-with-response-stream"):
		r.eventStream(events)
		return
	case r.urlHas(":streamGenerateContent") && !r.urlHas("alt=sse"):
		whole = JSON("?", events)
	case r.urlHas(":streamGenerateContent", ":streamRawPredict") || r.Body.Get("stream").Is("true"):
		r.serverSentEvents(events)
		return
	}
	_, _ = r.w.Write(whole.Bytes())
}

func (r reply) urlHas(parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(r.URL, part) {
			return true
		}
	}
	return false
}

func (r reply) serverSentEvents(events []*Value) {
	r.w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name := event.Str("type"); name != "" {
			fmt.Fprintf(r.w, "event: %s\n", name)
		}
		fmt.Fprintf(r.w, "data: %s\n\n", event.Bytes())
		_ = http.NewResponseController(r.w).Flush()
	}
	if r.Dialect == Chat {
		fmt.Fprint(r.w, "data: [DONE]\n\n")
	}
}

// eventStream takes Converse's events as objects whose one key is their type.
func (r reply) eventStream(events []*Value) {
	r.w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for _, event := range events {
		if r.Dialect != Converse {
			event = JSON(`{"chunk":{"bytes":?}}`, event.Bytes())
		}
		message := eventstream.Message{Payload: event.Items[0].Bytes()}
		message.Headers.Set(":message-type", eventstream.StringValue("event"))
		message.Headers.Set(":event-type", eventstream.StringValue(event.Keys[0]))
		message.Headers.Set(":content-type", eventstream.StringValue("application/json"))
		_ = eventstream.NewEncoder().Encode(r.w, message)
		_ = http.NewResponseController(r.w).Flush()
	}
}

// deltas fills a template once for each word of the answer.
func (r reply) deltas(template string) []*Value {
	var events []*Value
	for word := range strings.SplitAfterSeq(r.text, " ") {
		events = append(events, JSON(template, word))
	}
	return events
}

func (r reply) chat() (*Value, []*Value) {
	wrap := func(object string, choice *Value) *Value {
		return JSON(`{"id":"chatcmpl-mock","object":?,"created":1,"model":?,"choices":[?]}`, object, r.Model, choice)
	}
	whole := wrap("chat.completion", JSON(`{"index":0,"message":{"role":"assistant","content":?},"finish_reason":"stop"}`, r.text))
	whole.Set("usage", JSON(`{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}`))
	events := []*Value{JSON(`{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}`)}
	events = append(events, r.deltas(`{"index":0,"delta":{"content":?},"finish_reason":null}`)...)
	events = append(events, JSON(`{"index":0,"delta":{},"finish_reason":"stop"}`))
	for i, choice := range events {
		events[i] = wrap("chat.completion.chunk", choice)
	}
	return whole, events
}

func (r reply) responses() (*Value, []*Value) {
	const (
		response = `{"id":"resp_mock","object":"response","created_at":1,"status":?,"model":?,"output":?,"usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}`
		place    = `"item_id":"msg_mock","output_index":0,"content_index":0`
		item     = `{"type":"message","id":"msg_mock","status":?,"role":"assistant","content":?}`
		part     = `{"type":"output_text","text":?,"annotations":[]}`
	)
	message := JSON(item, "completed", []*Value{JSON(part, r.text)})
	whole := JSON(response, "completed", r.Model, []*Value{message})
	events := []*Value{
		JSON(`{"type":"response.created","response":?}`, JSON(response, "in_progress", r.Model, []*Value{})),
		JSON(`{"type":"response.output_item.added","output_index":0,"item":?}`, JSON(item, "in_progress", []*Value{})),
		JSON(`{"type":"response.content_part.added",`+place+`,"part":?}`, JSON(part, "")),
	}
	events = append(events, r.deltas(`{"type":"response.output_text.delta",`+place+`,"delta":?}`)...)
	events = append(events,
		JSON(`{"type":"response.output_text.done",`+place+`,"text":?}`, r.text),
		JSON(`{"type":"response.content_part.done",`+place+`,"part":?}`, JSON(part, r.text)),
		JSON(`{"type":"response.output_item.done","output_index":0,"item":?}`, message),
		JSON(`{"type":"response.completed","response":?}`, whole))
	for i, event := range events {
		event.Set("sequence_number", JSON("?", i))
	}
	return whole, events
}

func (r reply) anthropic() (*Value, []*Value) {
	const message = `{"id":"msg_mock","type":"message","role":"assistant","model":?,"content":?,"stop_reason":?,"stop_sequence":null,"usage":{"input_tokens":1,"output_tokens":1}}`
	events := []*Value{
		JSON(`{"type":"message_start","message":?}`, JSON(message, r.Model, []*Value{}, nil)),
		JSON(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`),
	}
	events = append(events, r.deltas(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":?}}`)...)
	events = append(events,
		JSON(`{"type":"content_block_stop","index":0}`),
		JSON(`{"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":1}}`),
		JSON(`{"type":"message_stop"}`))
	return JSON(message, r.Model, JSON(`[{"type":"text","text":?}]`, r.text), "end_turn"), events
}

func (r reply) gemini() (*Value, []*Value) {
	const chunk = `{"candidates":[{"content":{"role":"model","parts":[{"text":?}]},"index":0}],"usageMetadata":{"promptTokenCount":1,"candidatesTokenCount":1,"totalTokenCount":2}}`
	all := append(r.deltas(chunk), JSON(chunk, r.text))
	for i := range all {
		if i >= len(all)-2 {
			all[i].Get("candidates.0").SetText("finishReason", "STOP")
		}
		if r.At("gemini-cli", "antigravity") {
			all[i] = JSON(`{"response":?}`, all[i])
		}
	}
	return all[len(all)-1], all[:len(all)-1]
}

func (r reply) converse() (*Value, []*Value) {
	const usage = `"usage":{"inputTokens":1,"outputTokens":1,"totalTokens":2},"metrics":{"latencyMs":1}`
	events := []*Value{JSON(`{"messageStart":{"role":"assistant"}}`)}
	events = append(events, r.deltas(`{"contentBlockDelta":{"contentBlockIndex":0,"delta":{"text":?}}}`)...)
	events = append(events,
		JSON(`{"contentBlockStop":{"contentBlockIndex":0}}`),
		JSON(`{"messageStop":{"stopReason":"end_turn"}}`),
		JSON(`{"metadata":{`+usage+`}}`))
	return JSON(`{"output":{"message":{"role":"assistant","content":[{"text":?}]}},"stopReason":"end_turn",`+usage+`}`, r.text), events
}
