package providertest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

var itemPrefixes = map[string]string{"message": "msg", "function_call": "fc", "reasoning": "rs", "custom_tool_call": "ctc"}

// Reasoned, inside an item's id, marks an item that was produced after a
// reasoning item. The body alone does not show that.
const Reasoned = "reasoned"

func (c *checker) responses() {
	switch {
	case c.isOpenAI():
		c.codex()
		c.itemShapes()
		c.itemIDs()
		c.storedReasoning()
		c.outputs()
	case c.At("deepseek"):
		c.deepSeekItems()
	case c.At("llama.cpp"):
		c.llamaItems()
	case c.At("xai"):
		for _, b := range BlocksOf(c.turns, Thinking) {
			if strings.Contains(SignatureOf(b.Node), Foreign) {
				c.refuse("bad-signature", "Could not decrypt the provided encrypted_content. Ensure the value is the unmodified encrypted_content from a previous response.")
			}
		}
	}
}

func (c *checker) codex() {
	if !c.At("codex") {
		return
	}
	if c.Root.Get("instructions").Missing() {
		c.refuse("no-instructions", "Instructions are required")
	}
	for _, turn := range c.turns {
		if turn.Node.Str("role") == "system" {
			c.refuse("system-role", "System messages are not allowed")
		}
		if n := len(turn.Node.Get("content").List()); turn.Has(Thinking) && n > 0 {
			c.refuse("reasoning-content", "Invalid 'input[%d].content': array too long. Expected an array with maximum length 0, but got an array with length %d instead.", turn.Index, n)
		}
	}
}

func (c *checker) itemShapes() {
	for _, turn := range c.turns {
		i := turn.Index
		if turn.Node.Get("timestamp") != nil {
			c.refuse("extra-field", "Unknown parameter: 'input[%d].timestamp'.", i)
		}
		for _, b := range turn.Blocks {
			switch paired := b.Kind == Call || b.Kind == Result; {
			case turn.Role == Assistant && b.Node.Str("type") == "input_text":
				c.refuse("assistant-input-text", "Invalid value: 'input_text'. Supported values are: 'output_text' and 'refusal'.")
			case b.Kind == Thinking && b.Node.Get("summary").Missing():
				c.refuse("reasoning-summary", "Missing required parameter: 'input[%d].summary'.", i)
			case b.Kind == Thinking && b.Node.Str("status") == "completed":
				c.refuse("extra-field", "Unknown parameter: 'input[%d].status'.", i)
			case b.Kind == Call && b.Payload.Missing():
				c.refuse("incomplete-call", "Missing required parameter: 'input[%d].arguments'.", i)
			case b.Kind == Call && b.Name != "" && !plainName.MatchString(b.Name):
				c.refuse("call-name", "Invalid 'input[%d].name': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.", i)
			case paired && b.ID() == "":
				c.refuse("id-format", "Invalid 'input[%d].call_id': empty string. Expected a string with minimum length 1, but got an empty string instead.", i)
			case paired && len(b.ID()) > 64:
				c.refuse("id-format", "Invalid 'input[%d].call_id': string too long. Expected a string with maximum length 64, but got a string with length %d instead.", i, len(b.ID()))
			}
		}
	}
}

func itemType(turn Turn) string {
	return cmp.Or(turn.Node.Str("type"), "message")
}

func (c *checker) itemIDs() {
	var ids []string
	for _, turn := range c.turns {
		id, prefix := turn.Node.Str("id"), itemPrefixes[itemType(turn)]
		if id == "" || prefix == "" {
			continue
		}
		switch ids = append(ids, id); {
		case len(id) > 64:
			c.refuse("item-id", "Invalid 'input[%d].id': string too long. Expected a string with maximum length 64, but got a string with length %d instead.", turn.Index, len(id))
		case !plainName.MatchString(id):
			c.refuse("item-id", "Invalid 'input[%d].id': '%s'. Expected an ID that contains letters, numbers, underscores, or dashes, but this value contained additional characters.", turn.Index, id)
		case !strings.HasPrefix(id, prefix):
			c.refuse("item-id", "Invalid 'input[%d].id': '%s'. Expected an ID that begins with '%s'.", turn.Index, id, prefix)
		}
	}
	if at := firstRepeat(ids); at >= 0 {
		c.refuse("duplicate-item", "Duplicate item found with id %s. Remove duplicate items from your input and try again.", ids[at])
	}
}

// follower returns the first item after turn i that is not reasoning.
func (c *checker) follower(i int) (Turn, bool) {
	at := slices.IndexFunc(c.turns[i:], func(t Turn) bool { return !t.Has(Thinking) })
	if at < 0 {
		return Turn{}, false
	}
	// An item of a type that we do not know may be the assistant's.
	next := c.turns[i+at]
	return next, next.Role == Assistant || next.Role == Nobody
}

func (c *checker) storedReasoning() {
	unstored, reasoned := c.Root.Get("store").Is("false"), false
	for i, turn := range c.turns {
		id, ciphertext := turn.Node.Str("id"), turn.Node.Str("encrypted_content")
		reasoned = turn.Has(Thinking) || reasoned && (turn.Role == Assistant || turn.Role == Nobody)
		next, followed := c.follower(i)
		switch {
		case strings.Contains(ciphertext, Foreign):
			c.refuse("bad-signature", "The encrypted content gAAA...Ng== could not be verified. Reason: Encrypted content could not be decrypted or parsed.")
		case !reasoned && strings.Contains(id, Reasoned) && !c.Open():
			c.refuse("item-without-reasoning", "Item '%s' of type '%s' was provided without its required 'reasoning' item: 'rs_0a1b2c'.", id, itemType(turn))
		case !turn.Has(Thinking) || !strings.HasPrefix(id, "rs_"):
		case unstored && ciphertext == "":
			c.refuseWith(http.StatusNotFound, "item-not-persisted", "Item with id '%s' not found. Items are not persisted when `store` is set to false. "+
				"Try again with `store` set to true, or remove this item from your input.", id)
		case !c.Open() && (!followed || !unstored && next.Role == Assistant && next.Node.Str("id") == ""):
			c.refuse("reasoning-without-follower", "Item '%s' of type 'reasoning' was provided without its required following item.", id)
		}
	}
}

// outputs may stand anywhere after their calls.
func (c *checker) outputs() {
	if c.Open() {
		return
	}
	var called []string
	for _, turn := range c.turns {
		if turn.Role == Assistant {
			called = append(called, turn.Node.Str("call_id"))
		}
		for _, result := range turn.Of(Result) {
			if !slices.Contains(called, result.ID()) {
				c.refuse("orphan-result", "No tool call found for function call output with call_id %s.", result.ID())
			}
		}
	}
	for _, call := range BlocksOf(c.turns, Call) {
		if !slices.Contains(idsOf(BlocksOf(c.turns[call.Turn:], Result)), call.ID()) && !call.Node.Get("async").Is("true") {
			c.refuse("unanswered-call", "No tool output found for function call %s.", call.ID())
		}
	}
}

func (c *checker) deepSeekItems() {
	var open []string
	for _, turn := range append(slices.Clone(c.turns), Turn{}) {
		switch {
		case turn.Has(Call):
			open = append(open, turn.Blocks[0].ID())
		case turn.Has(Result):
			at := slices.Index(open, turn.Blocks[0].ID())
			if at < 0 {
				c.refuse("orphan-result", "No tool call found for tool output with call_id %s.", turn.Blocks[0].ID())
				return
			}
			open = slices.Delete(open, at, at+1)
		case len(open) > 0:
			c.refuse("unanswered-call", "No tool output found for tool call %s.", open[0])
			return
		}
	}
}
