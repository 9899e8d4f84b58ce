package providertest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

func (c *checker) anthropic() {
	switch {
	case c.isClaude():
		c.claudeMessages()
		c.claudeIDs()
		c.claudePairs()
		c.serverTools()
		c.claudeThinking()
		c.claudeCaching()
		c.claudePrefill()
		c.manualThinking()
	case c.At("llama.cpp"):
		c.chatTemplate(http.StatusInternalServerError, c.llamaMessages())
		c.mistralIDs()
	case c.At("minimax"):
		c.minimaxPairs(c.pairings())
	case c.At("deepseek", "moonshot") && c.Root.Str("thinking.type") != "disabled":
		for _, turn := range c.turns {
			if turn.Has(Call) && !turn.Has(Thinking) {
				c.refuse("thinking-not-returned", "The `content[].thinking` in the thinking mode must be passed back to the API.")
			}
		}
	}
}

func (c *checker) claudeMessages() {
	for _, turn := range c.turns {
		empty := len(turn.Blocks) == 0 || turn.Node.Get("content").Is(`""`)
		switch {
		case turn.Role == System && (c.version("claude") < 48 || c.ModelIs("sonnet", "haiku")):
			c.refuse("system-role", "role 'system' is not supported on this model")
		case turn.Role == User && empty:
			c.refuse("empty-message", "messages.%d: user messages must have non-empty content", turn.Index)
		}
		for key := range turn.Node.Members {
			if slices.Contains(clientFields, key) {
				c.refuse("extra-field", "messages.%d.%s: Extra inputs are not permitted", turn.Index, key)
			}
		}
		for _, b := range turn.Blocks {
			switch {
			case empty:
			case b.Kind == Text && b.Payload.Text() == "":
				c.refuse("empty-text", "messages: text content blocks must be non-empty")
			case b.Kind == Text && isBlank(b.Payload.Text()) && len(turn.Blocks) == 1:
				c.refuse("whitespace-text", "messages: text content blocks must contain non-whitespace text")
			case b.Kind == Call && b.Payload == nil:
				c.refuse("incomplete-call", "%s.tool_use.input: Field required", b.path())
			case b.Kind == Call && b.Payload.Kind() != Object:
				c.refuse("input-not-object", "%s.tool_use.input: Input should be a valid dictionary", b.path())
			case b.Kind == Result && b.Node.Get("is_error").Is("true") && (len(b.Inner) == 0 || b.Payload.Is(`""`)):
				c.refuse("empty-error-result", "%s.tool_result: content cannot be empty if `is_error` is true", b.path())
			}
		}
	}
}

// clientFields are keys that chat clients keep on their messages and forget to remove.
var clientFields = []string{"timestamp", "reasoning_content"}

func (c *checker) claudeIDs() {
	for _, e := range Exchanges(c.turns) {
		calls := BlocksOf(e.Said, Call)
		for _, call := range calls {
			if !claudeID.MatchString(call.ID()) {
				c.refuse("id-format", "%s.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'", call.path())
			}
		}
		if at := firstRepeat(idsOf(calls)); at >= 0 {
			c.refuse("duplicate-id", "%s: `tool_use` ids must be unique", calls[at].path())
		}
	}
}

func (c *checker) claudePairs() {
	for _, e := range c.pairings() {
		if len(e.unanswered) > 0 {
			c.refuse("unanswered-call", "messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
				"Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
				e.unanswered[0].Turn, strings.Join(idsOf(e.unanswered), ", "))
		}
		for _, result := range e.surplus {
			if slices.Contains(idsOf(e.calls), result.ID()) {
				c.refuse("duplicate-result", "%s: each tool_use must have a single result. Found multiple `tool_result` blocks with id: %s", result.path(), result.ID())
			} else {
				c.refuse("orphan-result", "%s: unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
					"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", result.path(), result.ID())
			}
		}
	}
}

// pairing is how the calls of one exchange were answered by its leading results.
type pairing struct{ calls, unanswered, surplus []Block }

func (c *checker) pairings() []pairing {
	var all []pairing
	running := map[string]bool{}
	for _, e := range Exchanges(c.turns) {
		if len(e.Said) == 0 && c.Open() {
			continue
		}
		p := pairing{calls: BlocksOf(e.Said, Call)}
		leading, late := leadingResults(e.Replies)
		for _, result := range leading {
			running[result.ID()] = running[result.ID()] || result.Node.Str("status") == "running"
		}
		p.unanswered, p.surplus = match(p.calls, leading)
		p.surplus = slices.DeleteFunc(append(p.surplus, late...), func(b Block) bool { return running[b.ID()] })
		all = append(all, p)
	}
	return all
}

func (c *checker) minimaxPairs(pairings []pairing) {
	for _, e := range pairings {
		if len(e.unanswered) > 0 {
			c.refuse("unanswered-call", "invalid params, tool call result does not follow tool call (2013)")
		}
		for _, result := range e.surplus {
			c.refuse("orphan-result", "invalid params, tool result's tool id(%s) not found (2013)", result.ID())
		}
	}
}

func (c *checker) serverTools() {
	called := map[string]bool{}
	for _, b := range BlocksOf(c.turns, Unknown) {
		kind, id := b.Node.Str("type"), b.Node.Str("tool_use_id")
		if strings.HasSuffix(kind, "_tool_use") {
			called[b.Node.Str("id")] = true
		} else if strings.HasSuffix(kind, "_tool_result") && !called[id] && !c.Open() {
			c.refuse("orphan-server-result", "%s: unexpected `tool_use_id` found in `%s` blocks: %s. "+
				"Each `%[2]s` block must have a corresponding `server_tool_use` block before it.", b.path(), kind, id)
		}
	}
}

// SignatureOf returns the signature or ciphertext of a block, in any dialect.
func SignatureOf(block *Value) string {
	return cmp.Or(block.Str("signature"), block.Str("data"), block.Str("thoughtSignature"), block.Str("encrypted_content"),
		block.Str("reasoningContent.reasoningText.signature"), block.Str("reasoningContent.redactedContent"),
		block.Str("extra_content.google.thought_signature"))
}

func (c *checker) claudeThinking() {
	for _, b := range BlocksOf(c.turns, Thinking) {
		signature := SignatureOf(b.Node)
		switch {
		case b.Node.Get("cache_control") != nil:
			c.refuse("cache-on-thinking", "%s.thinking.cache_control: Extra inputs are not permitted", b.path())
		case b.Node.Str("type") == "thinking" && b.Node.Get("thinking") == nil:
			c.refuse("thinking-malformed", "%s.thinking.thinking: Field required", b.path())
		case signature == "" || strings.Contains(signature, Foreign):
			c.refuse("bad-signature", "%s: Invalid `signature` in `thinking` block", b.path())
		case strings.Contains(signature, Stale):
			c.refuse("thinking-bound", "%s: Invalid `signature` in `thinking` block. The block is bound to a different conversation. "+
				"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".", b.path())
		case strings.Contains(signature, Edited):
			c.refuse("thinking-modified", "%s: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "+
				"These blocks must remain as they were in the original response.", b.path())
		}
	}
	if last := c.last(); last.Role == Assistant && len(last.Blocks) > 0 && last.Blocks[len(last.Blocks)-1].Kind == Thinking {
		c.refuse("thinking-last", "messages.%d: The final block in an assistant message cannot be `thinking`.", last.Index)
	}
}

// manualThinking is what Claude 3.7 asks of an open tool loop.
func (c *checker) manualThinking() {
	if c.version("claude") != 37 || c.Root.Str("thinking.type") != "enabled" || !c.last().Has(Result) {
		return
	}
	for i, turn := range slices.Backward(c.turns[:len(c.turns)-1]) {
		if turn.Role != User || turn.Has(Result) {
			continue
		}
		if !c.turns[i+1].Has(Thinking) {
			c.refuse("thinking-first", "messages.%d.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`. "+
				"When `thinking` is enabled, a final `assistant` message must start with a thinking block.", i+1)
		}
		return
	}
}

// cacheMarkers returns the markers in the order in which Claude reads them.
func (c *checker) cacheMarkers() []*Value {
	holders := slices.Concat(c.Root.Get("tools").List(), c.Root.Get("system").List())
	for _, turn := range c.turns {
		for _, b := range turn.Blocks {
			for _, inner := range b.Inner {
				holders = append(holders, inner.Node)
			}
			holders = append(holders, b.Node)
		}
	}
	var markers []*Value
	for _, holder := range append(holders, c.Root) {
		if marker := holder.Get("cache_control"); !marker.Missing() {
			markers = append(markers, marker)
		}
	}
	return markers
}

func (c *checker) claudeCaching() {
	markers := c.cacheMarkers()
	if len(markers) > 4 {
		c.refuse("cache-too-many", "A maximum of 4 blocks with cache_control may be provided. Found %d.", len(markers))
	}
	for i := 1; i < len(markers); i++ {
		if markers[i].Str("ttl") == "1h" && markers[i-1].Str("ttl") != "1h" {
			c.refuse("cache-ttl-order", "messages.0.content.0.cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' "+
				"cache_control block. Note that blocks are processed in the following order: tools, system, messages.")
		}
	}
}

func (c *checker) claudePrefill() {
	last := c.last()
	// A paused turn, which ends in server-tool blocks, is sent back to be continued.
	if last.Role != Assistant || slices.ContainsFunc(last.Of(Unknown), func(b Block) bool { return strings.Contains(b.Node.Str("type"), "_tool_") }) {
		return
	}
	if c.version("claude") >= 46 {
		c.refuse("ends-with-assistant", "This model does not support assistant message prefill. The conversation must end with a user message.")
	} else if len(last.Blocks) > 0 {
		if text := last.Blocks[len(last.Blocks)-1].Payload.Text(); text != strings.TrimRight(text, " \t\r\n") {
			c.refuse("prefill-whitespace", "messages: final assistant content cannot end with trailing whitespace")
		}
	}
}
