package providertest

import "slices"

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
