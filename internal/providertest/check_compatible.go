package providertest

import (
	"net/http"
	"slices"
	"strings"
)

func (c *checker) compatible() {
	switch c.Provider {
	case "deepseek":
		c.deepSeek()
	case "moonshot":
		c.kimi()
	case "xai":
		for _, turn := range c.turns {
			if !turn.Has(Call) && isEmptyArray(turn.Node.Get("content")) {
				c.refuse("empty-message", "Invalid request content: Each message must have at least one content element.")
			} else if turn.Role < Assistant && saysNothing(turn) {
				c.refuse("empty-message", "An empty message was provided. Every message needs at least one non-empty content element.")
			}
		}
	case "groq", "cerebras":
		c.unsupportedProperties()
	case "zai":
		if !slices.ContainsFunc(c.turns, func(t Turn) bool { return t.Role == User }) {
			c.refuse("no-user", "The messages parameter is illegal. Please check the documentation.")
		}
	}
}

func (c *checker) unsupportedProperties() {
	for _, turn := range c.turns {
		i, role := turn.Index, turn.Node.Str("role")
		if content := turn.Node.Get("content"); c.At("groq") && content.Kind() == Array &&
			(turn.Role == Assistant && isEmptyArray(content) || turn.Role == System && c.ModelIs("llama3-")) {
			c.refuse("content-not-string", "'messages.%d' : for 'role:%s' the following must be satisfied[('messages.%[1]d.content' : value must be a string)]", i, role)
		}
		for key := range turn.Node.Members {
			switch {
			case !slices.Contains(clientFields, key):
			case c.At("groq"):
				c.refuse("extra-field", "'messages.%d' : for 'role:%s' the following must be satisfied[('messages.%[1]d' : property '%[3]s' is unsupported)]", i, role, key)
			default:
				c.refuse("extra-field", "messages.%d.%s.%s: property 'messages.%[1]d.%[2]s.%[3]s' is unsupported", i, role, key)
			}
		}
	}
}

// unreasonedCalls returns the turns since the user last spoke that call a tool
// and carry no reasoning.
func (c *checker) unreasonedCalls() []Turn {
	var found []Turn
	for _, turn := range c.turns {
		if turn.Role == User {
			found = nil
		} else if turn.Has(Call) && turn.Node.Get("reasoning_content").Missing() && c.Root.Str("thinking.type") != "disabled" {
			found = append(found, turn)
		}
	}
	return found
}

const deserialize = "Failed to deserialize the JSON body into the target type: "

func (c *checker) deepSeek() {
	for _, turn := range c.turns {
		i, ids := turn.Index, idsOf(turn.Of(Call))
		switch {
		case turn.Node.Str("role") == "developer":
			c.refuse("developer-role", deserialize+"messages[%d].role: unknown variant `developer`, expected one of `system`, `user`, `assistant`, `tool`, `latest_reminder`", i)
		case slices.Contains(ids, ""):
			c.refuse("id-format", deserialize+"messages[%d]: missing field `id` at line 1 column 310", i)
		case isEmptyArray(turn.Node.Get("tool_calls")):
			c.refuse("empty-tool-calls", emptyArray, i, "tool_calls")
		case turn.Role == Assistant && len(turn.Blocks) == 0:
			c.refuse("empty-message", "Invalid assistant message: content or tool_calls must be set")
		case firstRepeat(ids) >= 0:
			c.refuse("duplicate-id", "Duplicate value for 'tool_call_id' of %s in message[%d]", ids[firstRepeat(ids)], i)
		}
	}
	c.chatPairs("Messages with role 'tool' must be a response to a preceding message with 'tool_calls'")
	if len(c.unreasonedCalls()) > 0 && c.ModelIs("v4-pro") {
		c.refuse("reasoning-missing", "The `reasoning_content` in the thinking mode must be passed back to the API.")
	}
}

func (c *checker) kimi() {
	for _, turn := range c.turns {
		if turn.Role == Assistant && saysNothing(turn) {
			c.refuse("empty-message", "Invalid request: the message at position %d with role 'assistant' must not be empty", turn.Index)
		}
		for _, b := range turn.Blocks {
			if b.Kind == Text && b.List != nil && b.Payload.Text() == "" {
				c.refuse("empty-text", "Invalid request: text content is empty")
			}
		}
	}
	c.chatPairs("Invalid request: tool_call_id  is not found")
	for _, turn := range c.unreasonedCalls() {
		c.refuse("reasoning-missing", "thinking is enabled but reasoning_content is missing in assistant tool call message at index %d", turn.Index)
	}
}

func (c *checker) jsonArguments(status int, message string) {
	for _, call := range BlocksOf(c.turns, Call) {
		if arguments, _ := Parse([]byte(call.Payload.Text())); arguments.Kind() != Object && call.Payload.Kind() != Object {
			c.refuseWith(status, "arguments-not-json", "%s", message)
		}
	}
}

// selfHosted is the server's own parsing, and then the model's chat template.
func (c *checker) selfHosted() {
	status := http.StatusBadRequest
	switch c.Provider {
	case "llama.cpp":
		status = http.StatusInternalServerError
		c.jsonArguments(status, "Failed to parse tool call arguments as JSON: [json.exception.parse_error.101] parse error at line 1, column 24")
	case "vllm":
		c.jsonArguments(status, "Unterminated string starting at: line 1 column 10 (char 9)")
	case "ollama":
		c.jsonArguments(status, "invalid tool call arguments")
		for _, turn := range c.turns {
			if turn.Node.Get("content").Missing() && !turn.Has(Call) {
				c.refuse("empty-message", "invalid message content type: <nil>")
			}
		}
		return
	}
	switch {
	case c.version("qwen") >= 35:
		c.qwenTemplate(status)
	case c.ModelIs("llama-3.1") && slices.ContainsFunc(c.turns, func(t Turn) bool { return len(t.Of(Call)) > 1 }):
		c.refuseWith(status, "parallel-calls", "This model only supports single tool-calls at once!")
	case c.ModelIs("gemma-3") && !alternate(c.turns):
		c.refuseWith(status, "alternation", "Conversation roles must alternate user/assistant/user/assistant/...")
	case c.ModelIs("ministral", "devstral") && !alternate(slices.DeleteFunc(slices.Clone(c.turns), func(t Turn) bool { return t.Role == Tool || t.Has(Call) })):
		c.refuseWith(status, "alternation", "After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results.")
	}
}

func (c *checker) qwenTemplate(status int) {
	asked := false
	for _, turn := range c.turns {
		if turn.Node.Str("role") == "developer" {
			c.refuseWith(status, "developer-role", "Unexpected message role.")
		} else if turn.Role == System && turn.Index > 0 {
			c.refuseWith(status, "late-system", "System message must be at the beginning.")
		}
		asked = asked || turn.Role == User && !strings.HasPrefix(turn.Node.Str("content"), "<tool_response>")
	}
	if !asked {
		c.refuseWith(status, "no-user", "No user query found in messages.")
	}
}

// alternate is the templates' test: after one system message, the user has the even places.
func alternate(turns []Turn) bool {
	if len(turns) > 0 && turns[0].Role == System {
		turns = turns[1:]
	}
	for i, turn := range turns {
		if (turn.Role == User) != (i%2 == 0) || turn.Role == System {
			return false
		}
	}
	return true
}
