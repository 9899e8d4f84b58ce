package providertest

import "strings"

// onSignature changes one signature or ciphertext, given its object and its key.
func onSignature(change func(c *Conversation, holder *Value, key string)) func(*Conversation) bool {
	return func(c *Conversation) bool {
		var changes []func()
		for v := range c.Messages().Walk {
			for key, value := range v.Members {
				if strings.Contains(value.Text(), "EsABC") {
					changes = append(changes, func() { change(c, v, key) })
				}
			}
		}
		return onAny(c, changes, func(_ *Conversation, apply func()) { apply() })
	}
}

func marked(word string) func(*Conversation) bool {
	return onSignature(func(_ *Conversation, holder *Value, key string) {
		holder.SetText(key, strings.Replace(holder.Str(key), "EsAB", "EsAB"+word, 1))
	})
}

var reasoningFaults = []Damage{
	{"a foreign signature", marked(Foreign)},
	{"thinking bound to another prefix", only(marked(Stale), Anthropic, Converse)},
	{"edited thinking", only(marked(Edited), Anthropic, Converse)},
	{"a signature lost", onSignature(func(_ *Conversation, holder *Value, key string) { holder.Delete(key) })},
	{"a signature that is not base64", only(onSignature(func(c *Conversation, holder *Value, key string) {
		holder.SetText(key, `{"id":"`+Foreign+`"}`)
	}), Gemini, Chat)},
	{"a signature under another key", only(onBlock(Thinking, func(c *Conversation, b Block) {
		if signature := b.Node.Get("thoughtSignature"); signature != nil && c.isClaude() {
			b.Node.Delete("thoughtSignature")
			b.Node.Set(pick(c, "key", "thinkingSignature", "signature", "thought_signature"), signature)
		}
	}), Gemini)},
	{"reasoning lost", func(c *Conversation) bool {
		if c.Dialect != Chat {
			return onBlock(Thinking, (*Conversation).remove)(c)
		}
		return onTurn(Assistant, func(_ *Conversation, t Turn) {
			t.Node.Delete("reasoning_content")
			t.Node.Delete("reasoning_details")
		})(c)
	}},
	{"unwanted reasoning", only(onTurn(Assistant, func(c *Conversation, t Turn) { t.Node.Set("reasoning_content", c.sentence()) }), Chat)},
	{"reasoning replayed to any model", only(withBlocks(Assistant, func(c *Conversation, content *Value) {
		content.Insert(0, c.thinkingBlock(c.signature()))
	}), Converse)},
	{"reasoning details repeated", only(always(func(c *Conversation) {
		for range 2 {
			c.append(JSON(`{"role":"assistant","content":?,"reasoning_details":[{"type":"reasoning.encrypted","id":"rs_again","data":"gAAAAAAA"}]}`, c.sentence()), c.Say(User))
		}
	}), Chat)},
	{"interrupted while thinking", only(always(func(c *Conversation) {
		c.append(c.spellStep(step{signature: c.signature()})...)
		if c.chance(2, "the user goes on") {
			c.append(c.Say(User))
		}
	}), Responses, Anthropic, Gemini, Converse)},
	{"empty text between thinking", only(withBlocks(Assistant, func(c *Conversation, content *Value) {
		content.Insert(0, c.thinkingBlock(c.signature()), c.textBlock(Assistant, JSON(`""`)), c.thinkingBlock(c.signature()))
	}), Anthropic)},
	{"a cache marker on thinking", only(onBlock(Thinking, func(_ *Conversation, b Block) { b.Node.Set("cache_control", JSON(`{"type":"ephemeral"}`)) }), Anthropic)},
	{"thinking switched on in a tool loop", only(always(func(c *Conversation) {
		c.Root.Set("thinking", JSON(`{"type":"enabled","budget_tokens":2048}`))
		c.AskAgain()
		late := call{c.callID(0), toolNames[0], JSON(`{}`)}
		c.append(c.Message(Assistant, c.callBlock(late)), c.Message(User, c.resultFor(late)))
	}), Anthropic)},
	{"thinking without its text", only(onBlock(Thinking, func(_ *Conversation, b Block) { b.Node.Delete("thinking") }), Anthropic)},
	{"reasoning without a summary", only(onBlock(Thinking, func(_ *Conversation, b Block) { b.Node.Delete("summary") }), Responses)},
	{"reasoning with a status", only(onBlock(Thinking, func(_ *Conversation, b Block) { b.Node.SetText("status", "completed") }), Responses)},
	{"reasoning in plain text", only(onBlock(Thinking, func(c *Conversation, b Block) {
		b.Node.Set("content", JSON(`[{"type":"reasoning_text","text":?}]`, c.sentence()))
	}), Responses)},
	{"reasoning as ciphertext alone", only(onBlock(Thinking, func(_ *Conversation, b Block) { b.Node.Delete("content") }), Responses)},
	{"a foreign item id", only(onTurn(Assistant, func(c *Conversation, t Turn) {
		t.Node.SetText("id", pick(c, "id", "item_7", itemPrefixes[itemType(t)]+"_a/b+c=", itemPrefixes[itemType(t)]+"_"+strings.Repeat("k", 400)))
	}), Responses)},
	{"reasoning by id alone, before an item without one", only(always(func(c *Conversation) {
		c.append(JSON(`{"type":"reasoning","id":"rs_kept","summary":[]}`), c.Say(Assistant), c.Say(User))
	}), Responses)},
	{"an item id repeated", only(always(func(c *Conversation) {
		for range 2 {
			c.append(JSON(`{"role":"assistant","id":"msg_again","content":?}`, c.sentence()), c.Say(User))
		}
	}), Responses)},
}
