package providertest

import (
	"net/http"
	"slices"
	"strings"
)

const emptyArray = "Invalid 'messages[%d].%s': empty array. Expected an array with minimum length 1, but got an empty array instead."

func (c *checker) chat() {
	switch {
	case c.At("mistral"):
		c.mistralFields()
		c.mistralOrder()
	case c.isOpenAI():
		c.openAIMessages()
		c.chatPairs("Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.")
	case c.isGoogle():
		c.geminiOrder()
		c.geminiSignatures()
	case c.At("openrouter"):
		c.openRouter()
	case c.At("minimax"):
		c.minimaxPairs(c.adjacentPairings())
		c.jsonArguments(http.StatusBadRequest, "invalid params, invalid function arguments json string (2013)")
	case c.At("vllm", "llama.cpp", "ollama"):
		c.selfHosted()
	default:
		c.compatible()
	}
	c.mistralIDs()
}

func (c *checker) mistralIDs() {
	if !c.IsMistral() {
		return
	}
	for _, call := range BlocksOf(c.turns, Call) {
		if !mistralID.MatchString(call.ID()) {
			c.refuse("id-format", "Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", call.ID())
		}
	}
	for _, e := range Exchanges(c.turns) {
		if ids := idsOf(BlocksOf(e.Said, Call)); firstRepeat(ids) >= 0 {
			c.refuse("duplicate-id", "Duplicate tool call id in assistant message")
		}
	}
}

func (c *checker) openAIMessages() {
	for _, turn := range c.turns {
		i, content, calls := turn.Index, turn.Node.Get("content"), turn.Of(Call)
		switch {
		case turn.Role == System && c.ModelIs("o1-mini"):
			c.refuse("system-role", "Unsupported value: 'messages[%d].role' does not support '%s' with this model.", i, turn.Node.Str("role"))
		case isEmptyArray(turn.Node.Get("tool_calls")):
			c.refuse("empty-tool-calls", emptyArray, i, "tool_calls")
		case isEmptyArray(content):
			c.refuse("empty-message", emptyArray, i, "content")
		case content.Missing() && len(calls) == 0 && turn.Node.Get("audio").Missing() && turn.Node.Get("function_call").Missing():
			c.refuse("empty-message", "Invalid value for 'content': expected a string, got null.")
		case turn.Role != User && turn.Has(Image) && c.ModelIs("gpt-4o"):
			c.refuse("image-outside-user", "Invalid 'messages[%d]'. Image URLs are only allowed for messages with role 'user', "+
				"but this message with role '%s' contains an image URL.", i, turn.Node.Str("role"))
		}
		for j, call := range calls {
			switch {
			case call.Payload.Missing():
				c.refuse("incomplete-call", "Missing required parameter: 'messages[%d].tool_calls[%d].function.arguments'.", i, j)
			case len(call.ID()) > 40:
				c.refuse("id-format", "Invalid 'messages[%d].tool_calls[%d].id': string too long. "+
					"Expected a string with maximum length 40, but got a string with length %d instead.", i, j, len(call.ID()))
			case !plainName.MatchString(call.Name):
				c.refuse("call-name", "Invalid 'messages[%d].tool_calls[%d].function.name': string does not match pattern. "+
					"Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.", i, j)
			}
		}
	}
}

func isEmptyArray(v *Value) bool { return v.Kind() == Array && len(v.Items) == 0 }

// adjacentPairings judges each message by the tool messages directly after it.
func (c *checker) adjacentPairings() []pairing {
	var all []pairing
	for i := 0; i < len(c.turns); {
		end := i + 1
		for end < len(c.turns) && c.turns[end].Role == Tool {
			end++
		}
		p := pairing{calls: c.turns[i].Of(Call)}
		p.unanswered, p.surplus = match(p.calls, BlocksOf(c.turns[i:end], Result))
		all, i = append(all, p), end
	}
	return all
}

func (c *checker) chatPairs(orphan string) {
	for _, p := range c.adjacentPairings() {
		if len(p.unanswered) > 0 {
			c.refuse("unanswered-call", "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
				"The following tool_call_ids did not have response messages: %s", strings.Join(idsOf(p.unanswered), ", "))
		}
		if len(p.surplus) > 0 {
			c.refuse("orphan-result", "%s", orphan)
		}
	}
}

var mistralFields = map[Role][]string{Assistant: {"tool_calls", "prefix"}, Tool: {"tool_call_id", "name"}}

func (c *checker) mistralFields() {
	for _, turn := range c.turns {
		for key, value := range turn.Node.Members {
			if key == "role" || key == "content" || slices.Contains(mistralFields[turn.Role], key) {
				continue
			}
			const message = "Extra inputs are not permitted"
			c.found = append(c.found, &Refusal{"extra-field", http.StatusUnprocessableEntity, message, JSON(
				`{"detail":[{"type":"extra_forbidden","loc":["body","messages",?,?,?],"msg":?,"input":?}]}`,
				turn.Index, turn.Node.Str("role"), key, message, value).Bytes()})
		}
	}
}

// saysNothing reports whether a message has neither content nor calls.
func saysNothing(turn Turn) bool {
	return !slices.ContainsFunc(turn.Blocks, func(b Block) bool { return b.Kind != Text || b.Payload.Text() != "" })
}

func (c *checker) mistralOrder() {
	for i, turn := range c.turns {
		if turn.Role == Assistant && saysNothing(turn) {
			c.refuse("empty-message", "Assistant message must have either content or tool_calls, but not none.")
		}
		if i == 0 {
			continue
		}
		before := c.turns[i-1]
		if turn.Role == System && before.Role >= Assistant || turn.Role == Tool && before.Role < Assistant {
			c.refuse("role-order", "Unexpected role '%s' after role '%s'", turn.Node.Str("role"), before.Node.Str("role"))
		}
	}
	for _, p := range c.adjacentPairings() {
		if len(p.unanswered) != len(p.surplus) {
			c.refuse("unanswered-call", "Not the same number of function calls and responses")
		} else if len(p.surplus) > 0 {
			c.refuse("orphan-result", "Unexpected tool call id %s in tool results", p.surplus[0].ID())
		}
	}
	if last := c.last(); last.Role == Assistant && !last.Node.Get("prefix").Is("true") {
		c.refuse("ends-with-assistant", "Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant")
	}
}

// openRouter passes on what the vendor behind the model says.
func (c *checker) openRouter() {
	var stored []string
	for _, turn := range c.turns {
		for _, detail := range turn.Node.Get("reasoning_details").List() {
			signature := SignatureOf(detail)
			switch {
			case c.isClaude() && detail.Str("format") == "anthropic-claude-v1" && (signature == "" || strings.Contains(signature, Foreign)):
				c.refuse("bad-signature", "messages.%d.content.0: Invalid `signature` in `thinking` block", turn.Index)
			case c.ModelIs("openai/") && detail.Str("type") == "reasoning.encrypted" && strings.HasPrefix(detail.Str("id"), "rs_"):
				stored = append(stored, detail.Str("id"))
			}
		}
	}
	if at := firstRepeat(stored); at >= 0 {
		c.refuse("duplicate-item", "Duplicate item found with id %s. Remove duplicate items from your input and try again.", stored[at])
	}
	switch {
	case c.isClaude():
		c.claudePairs()
		c.claudePrefill()
	case c.ModelIs("gemini"):
		c.geminiSignatures()
	case c.ModelIs("openai/"):
		c.chatPairs("Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.")
	}
}
