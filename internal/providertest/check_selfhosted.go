package providertest

import (
	"net/http"
	"slices"
	"strings"
)

// selfHosted is the server's own parsing, and then the model's chat template.
func (c *checker) selfHosted() {
	status := http.StatusBadRequest
	switch c.Provider {
	case "llama.cpp":
		status = http.StatusInternalServerError
		c.jsonArguments(status, "Failed to parse tool call arguments as JSON: [json.exception.parse_error.101] parse error at line 1, column 24")
		if slices.ContainsFunc(c.turns, func(t Turn) bool { return t.Role != Assistant && t.Node.Get("content") == nil }) {
			c.refuse("empty-message", "All non-assistant messages must contain 'content'")
		}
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
	c.chatTemplate(status, c.turns)
}

// llamaMessages returns the Chat messages that llama.cpp makes of Anthropic's. A
// turn with nothing but thinking is lost, and results follow the text beside them.
func (c *checker) llamaMessages() (turns []Turn) {
	for _, turn := range c.turns {
		if turn.Role == Assistant && len(turn.Of(Thinking)) == len(turn.Blocks) && len(turn.Blocks) > 0 {
			continue
		}
		results := turn.Of(Result)
		if len(results) == 0 || len(results) < len(turn.Blocks) {
			turns = append(turns, turn)
		}
		for range results {
			turns = append(turns, Turn{Role: Tool})
		}
	}
	return turns
}

// llamaItems is llama.cpp's reading of Responses items, before Qwen's template.
func (c *checker) llamaItems() {
	for _, turn := range c.turns {
		kind := turn.Node.Str("type")
		switch {
		case kind == "" && turn.Role == Assistant, strings.HasPrefix(kind, "custom_tool_call"),
			kind == "reasoning" && turn.Node.Get("summary").Kind() != Array:
			c.refuse("item-type", "Cannot determine type of 'item'")
		case kind == "reasoning" && turn.Node.Get("content").Kind() != Array:
			c.refuse("reasoning-content", "item['content'] is not an array")
		case turn.Has(Result) && len(BlocksOf([]Turn{turn}, Image)) > 0:
			c.refuse("image-role", "Output of tool call should be 'Input text'")
		}
	}
	// The instructions become the first system message, and developer messages further ones.
	if slices.ContainsFunc(c.turns, func(t Turn) bool { return t.Role == System && (t.Index > 0 || !c.Root.Get("instructions").Missing()) }) {
		c.refuse("late-system", "System message must be at the beginning.")
	}
}

func (c *checker) chatTemplate(status int, turns []Turn) {
	switch {
	case c.version("qwen") >= 35:
		c.qwenTemplate(status)
	case c.ModelIs("llama-3.1") && slices.ContainsFunc(turns, func(t Turn) bool { return len(t.Of(Call)) > 1 }):
		c.refuseWith(status, "parallel-calls", "This model only supports single tool-calls at once!")
	case c.ModelIs("gemma-3") && !alternate(turns):
		c.refuseWith(status, "alternation", "Conversation roles must alternate user/assistant/user/assistant/...")
	case c.ModelIs("ministral", "devstral") && !alternate(slices.DeleteFunc(slices.Clone(turns), func(t Turn) bool { return t.Role == Tool || t.Has(Call) })):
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
