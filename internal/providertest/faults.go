package providertest

import (
	"cmp"
	"slices"
	"strings"
)

// Faults are the things beyond pairing that providers are reported to refuse.
// Each is done in every dialect that can spell it, also where it is accepted.
var Faults = slices.Concat(turnFaults, toolFaults, reasoningFaults, imageFaults)

// only limits a fault to some dialects.
func only(apply func(*Conversation) bool, dialects ...Dialect) func(*Conversation) bool {
	return func(c *Conversation) bool { return slices.Contains(dialects, c.Dialect) && apply(c) }
}

func always(change func(*Conversation)) func(*Conversation) bool {
	return func(c *Conversation) bool { change(c); return true }
}

// beforeAssistant puts turns in at the end of an exchange, where they separate no call from its result.
func beforeAssistant(turns func(*Conversation) []*Value) func(*Conversation) bool {
	return func(c *Conversation) bool {
		return onAny(c, Exchanges(c.Turns())[1:], func(c *Conversation, e Exchange) { c.Messages().Insert(e.Said[0].Index, turns(c)...) })
	}
}

// withBlocks changes a turn whose content is an array.
func withBlocks(role Role, change func(c *Conversation, content *Value)) func(*Conversation) bool {
	return func(c *Conversation) bool {
		var contents []*Value
		for _, turn := range c.Turns() {
			if content := turn.Node.Get(c.contentKey()); turn.Role == role && len(content.List()) > 0 && itemType(turn) == "message" {
				contents = append(contents, content)
			}
		}
		return onAny(c, contents, change)
	}
}

func emptyText(role Role) func(*Conversation) bool {
	return withBlocks(role, func(c *Conversation, content *Value) {
		content.Insert(pick(c, "end", len(content.Items), 0), c.textBlock(role, JSON(`""`)))
	})
}

var turnFaults = []Damage{
	{"empty user text", emptyText(User)},
	{"empty assistant text", emptyText(Assistant)},
	{"an empty assistant turn", beforeAssistant(func(c *Conversation) []*Value {
		empty := c.Message(Assistant)
		if c.Dialect == Chat {
			empty.Set("content", JSON(pick(c, "nothing", `[]`, `null`, `""`)))
		}
		return []*Value{empty, c.Say(User)}
	})},
	{"an empty user turn", beforeAssistant(func(c *Conversation) []*Value {
		return []*Value{c.Say(Assistant), pick(c, "nothing", c.Message(User), c.Message(User, c.textBlock(User, JSON(`" \n"`))))}
	})},
	{"an empty last turn", always(func(c *Conversation) { c.append(c.Say(Assistant), c.Message(User)) })},
	{"an empty part", only(withBlocks(Assistant, func(_ *Conversation, parts *Value) { parts.Insert(0, JSON(`{}`)) }), Gemini)},
	{"empty content beside calls", only(onBlock(Call, func(c *Conversation, b Block) {
		c.Messages().Items[b.Turn].Set("content", JSON(pick(c, "nothing", `[]`, `[{"type":"text","text":""}]`)))
	}), Chat)},
	{"empty tool_calls", only(beforeAssistant(func(c *Conversation) []*Value {
		return []*Value{JSON(`{"role":"assistant","content":?,"tool_calls":[]}`, c.sentence()), c.Say(User)}
	}), Chat)},
	{"the assistant speaks last", always(func(c *Conversation) { c.append(c.Say(Assistant)) })},
	{"a prefill ends in white space", always(func(c *Conversation) {
		c.append(c.Message(Assistant, c.textBlock(Assistant, JSON("?", c.word()+" \n"))))
	})},
	{"a late system message", only(beforeAssistant(func(c *Conversation) []*Value { return []*Value{c.Say(System)} }), Chat, Responses, Anthropic)},
	{"another system message on top", only(always(func(c *Conversation) { c.Messages().Insert(0, c.Say(System)) }), Chat, Responses)},
	{"a developer message", only(always(func(c *Conversation) {
		c.Messages().Insert(c.head(), JSON(`{"role":"developer","content":?}`, c.sentence()))
	}), Chat, Responses)},
	{"no instructions", only(always(func(c *Conversation) { c.Root.Delete("instructions") }), Responses)},
	{"a client's own field", only(onTurn(User, func(_ *Conversation, t Turn) { t.Node.Set("timestamp", JSON("1767225600")) }), Chat, Responses, Anthropic)},
	{"a lone surrogate", withBlocks(User, func(c *Conversation, content *Value) {
		content.Insert(len(content.Items), c.textBlock(User, JSON(`"`+c.word()+pick(c, "half", `\ud83c`, `\udf3b cut`, `\ud83c\ud83c\udf3b`)+`"`)))
	})},
	{"assistant text typed as input", only(withBlocks(Assistant, func(_ *Conversation, content *Value) {
		content.Items[0].SetText("type", "input_text")
	}), Responses)},
	{"too many cache markers", only(always(func(c *Conversation) {
		for range 5 {
			c.append(c.Say(Assistant), c.Message(User, JSON(`{"type":"text","text":?,"cache_control":{"type":"ephemeral"}}`, c.sentence())))
		}
	}), Anthropic)},
	{"cache lifetimes out of order", only(always(func(c *Conversation) {
		for _, marker := range []string{`{"type":"ephemeral"}`, `{"type":"ephemeral","ttl":"1h"}`} {
			c.append(c.Say(Assistant), c.Message(User, JSON(`{"type":"text","text":?,"cache_control":?}`, c.sentence(), JSON(marker))))
		}
	}), Anthropic)},
	{"document names", only(always(func(c *Conversation) {
		name := pick(c, "name", "plan", "plan.v2  final.pdf", "план")
		for range 2 {
			document := JSON(`{"document":{"format":"txt","name":?,"source":{"bytes":"aGk="}}}`, name)
			c.append(c.Say(Assistant), c.Message(User, c.textBlock(User, c.sentence()), document))
		}
	}), Converse)},
}

var oddSchemas = []string{
	`{"type":"object","anyOf":[{"type":"object","properties":{"sku":{"type":"string"}},"required":["sku"]},{"type":"object","properties":{"ean":{"type":"string"}}}]}`,
	`{"type":"object","properties":{"at":{"type":"array","items":[{"type":"number"},{"type":"number"}]},"n":{"type":"number","minimum":0,"exclusiveMinimum":true}}}`,
	`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","additionalProperties":false,"properties":{"const":{"type":["string","null"]}}}`,
	`{"type":"object","properties":{"to":{"$ref":"#/$defs/place"}},"$defs":{"place":{"type":"string"}}}`,
	`{"type":"object","properties":{"list":{"type":"array"},"size":{"enum":["s","m"]}},"required":["gone"]}`,
	`{}`,
}

func (c *Conversation) declare(name string, schema string) bool {
	tools := cmp.Or(c.Root.Get("toolConfig.tools"), c.Root.Get("tools"))
	if tools.Kind() == Array {
		tools.Insert(len(tools.Items), c.declaration(name, JSON(schema)))
	}
	return tools.Kind() == Array
}

var toolFaults = []Damage{
	{"arguments that are no object", onBlock(Call, func(c *Conversation, b Block) {
		if c.resultsAreTurns() {
			setPayload(b, JSON("?", pick(c, "arguments", `{"item": "`+c.word(), ``, `["`+c.word()+`"]`)))
		} else {
			setPayload(b, pick(c, "input", JSON("?", `{"item":"`+c.word()+`"}`), JSON("?", c.word()), JSON("[?]", c.word())))
		}
	})},
	{"a result that is no object", only(onBlock(Result, func(c *Conversation, b Block) {
		output := pick(c, "output", JSON("[?,2]", c.sentence()), c.sentence())
		if c.Dialect == Converse {
			output = JSON(`[{"json":?}]`, output)
		}
		setPayload(b, output)
	}), Gemini, Converse)},
	{"a result with a $ref", only(onBlock(Result, func(c *Conversation, b Block) {
		setPayload(b, JSON(`{"schema":{"$ref":"#/pet"},"note":?}`, c.sentence()))
	}), Gemini)},
	{"a result without a name", only(onBlock(Result, func(_ *Conversation, b Block) { b.Fields.SetText("name", "") }), Gemini)},
	{"a result without content", only(onBlock(Result, func(c *Conversation, b Block) {
		switch b.Fields.Delete("content"); c.Dialect {
		case Anthropic:
			b.Fields.Set("is_error", JSON("true"))
		case Converse:
			b.Fields.Set("content", JSON("[]"))
			b.Fields.SetText("status", "error")
		}
	}), Chat, Anthropic, Converse)},
	{"ids left empty", only(func(c *Conversation) bool {
		return onAny(c, Pairs(c.Turns()), func(_ *Conversation, p Pair) {
			p.Call.Fields.SetText(p.Call.IDKey, "")
			p.Result.Fields.SetText(p.Result.IDKey, "")
		})
	}, Chat, Responses, Anthropic, Converse)},
	{"a made-up tool name", only(onBlock(Call, func(_ *Conversation, b Block) {
		cmp.Or(b.Fields.Get("function"), b.Fields).SetText("name", "shop.check stock")
	}), Chat, Responses, Converse)},
	{"a tool declared twice", func(c *Conversation) bool {
		const schema = `{"type":"object","properties":{"day":{"type":"string"}}}`
		c.declare("get_rota", schema)
		return c.declare("get_rota", schema)
	}},
	{"an odd schema", func(c *Conversation) bool { return c.declare("find_price", pick(c, "schema", oddSchemas...)) }},
	{"parallel calls for any model", always(func(c *Conversation) { c.continueWith(2) })},
	{"no tool configuration", only(always(func(c *Conversation) { c.Root.Delete("toolConfig") }), Converse)},
	{"a stranded server result", only(withBlocks(Assistant, func(c *Conversation, content *Value) {
		content.Insert(0, JSON(`{"type":"advisor_tool_result","tool_use_id":"srvtoolu_01","content":{"type":"advisor_result","text":?}}`, c.sentence()))
	}), Anthropic)},
}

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
	{"a malformed reasoning item", only(onBlock(Thinking, func(c *Conversation, b Block) {
		switch pick(c, "flaw", "summary", "status", "content") {
		case "summary":
			b.Node.Delete("summary")
		case "status":
			b.Node.SetText("status", "completed")
		case "content":
			b.Node.Set("content", JSON(`[{"type":"reasoning_text","text":?}]`, c.sentence()))
		}
	}), Responses)},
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

// Show adds a turn with these image blocks, which is then no longer the last.
func (c *Conversation) Show(images ...*Value) {
	c.append(c.Say(Assistant), c.Message(User, append(images, c.textBlock(User, c.sentence()))...))
	c.AskAgain()
}

func shown(count int, label, data string) func(*Conversation) bool {
	return always(func(c *Conversation) {
		for left := count; left > 0; left -= 10 {
			c.Show(slices.Repeat([]*Value{c.ImageBlock(label, data)}, min(left, 10))...)
		}
	})
}

var imageFaults = []Damage{
	{"an image for any model", shown(1, "image/png", PNG(32, 24, 0))},
	{"a mislabelled image", shown(1, "image/jpeg", PNG(32, 24, 0))},
	{"an image labelled jpg", shown(1, "image/jpg", PNG(32, 24, 0))},
	{"a doubled data prefix", only(shown(1, "image/png", "data:image/png;base64,"+PNG(32, 24, 0)), Chat, Responses)},
	{"an empty image", shown(1, "image/png", "")},
	{"bytes that are no image", shown(1, "image/png", "PGh0bWw+NDA0PC9odG1sPg==")},
	{"a very tall image", shown(1, "image/png", PNG(64, 10_400, 0))},
	{"a bitmap", shown(1, "image/bmp", bitmap())},
	{"an image by URL", only(always(func(c *Conversation) {
		c.Show(JSON(`{"type":"image","source":{"type":"url","url":"https://example.com/pot.png"}}`))
	}), Anthropic)},
	{"a heavy image", func(c *Conversation) bool { return c.At("gateway") && shown(1, "image/png", NoisePNG(280))(c) }},
	{"many heavy images", func(c *Conversation) bool { return c.At("gateway") && shown(5, "image/png", NoisePNG(120))(c) }},
	{"a tiny image", shown(1, "image/png", PNG(1, 1, 0))},
	{"many wide images", only(shown(21, "image/png", PNG(2400, 16, 0)), Anthropic)},
	{"too many images", func(c *Conversation) bool {
		count := map[string]int{"azure": 51, "vllm": 5, "anthropic": 101}[c.Provider]
		return count > 0 && shown(count, "image/png", PNG(32, 24, 0))(c)
	}},
	{"an image in a tool message", only(onBlock(Result, func(c *Conversation, b Block) {
		b.Node.Set("content", JSON("[?,?]", c.textBlock(User, c.sentence()), c.picture()))
	}), Chat)},
}
