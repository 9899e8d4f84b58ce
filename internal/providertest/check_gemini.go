package providertest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	endsWithModel    = "Requests ending with a model turn are not supported."
	responseCount    = "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn."
	callPosition     = "Please ensure that function call turn comes immediately after a user turn or after a function response turn."
	responsePosition = "Please ensure that function response turn comes immediately after a function call turn."
	namelessResponse = "* GenerateContentRequest.contents[%d].parts[%d].function_response.name: Name cannot be empty.\n"
)

func (c *checker) gemini() {
	c.geminiParts()
	c.geminiOrder()
	if c.isClaude() {
		for _, b := range BlocksOf(c.turns, Thinking) {
			if signature := b.Node.Str("thoughtSignature"); signature == "" {
				c.refuse("bad-signature", "%s.thinking.signature: Field required", b.path())
			} else if strings.Contains(signature, Foreign) {
				c.refuse("bad-signature", "%s: Invalid `signature` in `thinking` block", b.path())
			}
		}
		return
	}
	c.geminiSignatures()
}

func (c *checker) geminiParts() {
	for _, turn := range c.turns {
		// An empty model turn has been recorded as accepted.
		if len(turn.Blocks) == 0 && turn.Role == User {
			c.refuse("empty-message", "* GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.\n", turn.Index)
		}
		for _, b := range turn.Blocks {
			at := fmt.Sprintf("contents[%d].parts[%d]", b.Turn, b.Index)
			signature := b.Node.Str("thoughtSignature")
			switch {
			case len(b.Node.Keys) == 0:
				c.refuse("empty-part", "* GenerateContentRequest.%s.data: required oneof field 'data' must have one initialized field\n", at)
			case signature != "" && !isBase64(signature):
				c.refuse("bad-signature", "Invalid value at '%s.thought_signature' (TYPE_BYTES), Base64 decoding failed for %q", at, signature)
			case b.Kind == Call && !b.Payload.Missing() && b.Payload.Kind() != Object:
				c.refuse("input-not-object", "Invalid value at '%s.function_call.args' (type.googleapis.com/google.protobuf.Struct), %s", at, b.Payload.Raw)
			case b.Kind != Result:
			case b.Name == "":
				c.refuse("response-name-empty", namelessResponse, b.Turn, b.Index)
			case !b.Payload.Missing() && b.Payload.Kind() != Object:
				c.refuse("result-not-object", "Invalid JSON payload received. Unknown name \"response\" at '%s.function_response': Proto field is not repeating, cannot start list.", at)
			case c.version("gemini") >= 35:
				c.responseReferences(b)
			}
		}
		if c.At("vertex") && c.version("gemini") >= 36 && turn.Has(Result) && len(turn.Of(Result)) < len(turn.Blocks) {
			c.refuse("result-shares-turn", endsWithModel)
		}
	}
}

func (c *checker) responseReferences(result Block) {
	for v := range result.Payload.Walk {
		if ref := v.Str("$ref"); ref != "" && !slices.Contains(result.Fields.Get("parts").Strings(), ref) {
			c.refuse("response-ref-key", "The referenced name `%s` in function_response.response does not match to a display_name in the function_response.parts.", ref)
		}
	}
}

// geminiOrder also serves the OpenAI-style endpoint, which converts and then checks.
func (c *checker) geminiOrder() {
	turns := slices.DeleteFunc(slices.Clone(c.turns), func(t Turn) bool { return t.Role == System })
	for i, e := range Exchanges(turns) {
		if len(e.Said) == 0 && c.Open() {
			continue
		}
		for j, turn := range e.Said {
			if turn.Has(Call) && (j > 0 && !e.Said[j-1].Has(Call) || i+j == 0 && !c.Open()) {
				c.refuse("call-position", callPosition)
			}
		}
		calls, results := BlocksOf(e.Said, Call), BlocksOf(e.Replies, Result)
		next, _ := leadingResults(e.Replies)
		if c.Dialect == Gemini && len(e.Replies) > 0 {
			next = e.Replies[0].Of(Result)
		}
		_, surplus := match(calls, results)
		switch {
		case c.Dialect == Chat && len(surplus) > 0:
			c.refuse("orphan-result", namelessResponse, surplus[0].Turn, 0)
		case len(calls) > 0 && len(next) != len(calls):
			c.refuse("response-count", responseCount)
		case len(results) > len(calls):
			c.refuse("orphan-result", responsePosition)
		}
	}
	if c.last().Role == Assistant && c.version("gemini") >= 36 {
		c.refuse("ends-with-assistant", endsWithModel)
	}
}

func (c *checker) geminiSignatures() {
	if c.version("gemini") < 30 {
		return
	}
	current := 0
	for i, turn := range c.turns {
		if turn.Role == User && len(turn.Of(Result)) < len(turn.Blocks) {
			current = i
		}
		for v := range turn.Node.Walk {
			if strings.Contains(cmp.Or(v.Str("thoughtSignature"), v.Str("data")), Foreign) {
				c.refuse("bad-signature", "Corrupted thought signature.")
			}
		}
	}
	for _, turn := range c.turns[current:] {
		calls := turn.Of(Call)
		if len(calls) == 0 || SignatureOf(calls[0].Node) != "" || slices.ContainsFunc(turn.Node.Get("reasoning_details").List(), func(detail *Value) bool {
			return detail.Str("type") == "reasoning.encrypted" && detail.Str("data") != ""
		}) {
			continue
		}
		c.refuse("missing-signature", "Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly, "+
			"and missing thought_signature may lead to degraded model performance. Additional data, function call `default_api:%s` , position %d.", calls[0].Name, turn.Index+1)
	}
}
