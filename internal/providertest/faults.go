package providertest

import (
	"cmp"
	"slices"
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
	{"two system messages with their own ids or names", only(always(func(c *Conversation) {
		for range 2 {
			message := c.Say(System)
			message.SetText(map[Dialect]string{Chat: "name", Responses: "id"}[c.Dialect], "msg_"+c.word())
			c.Messages().Insert(0, message)
		}
		c.Root.Delete("instructions")
	}), Chat, Responses)},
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
	{"messages without a type", only(always(func(c *Conversation) {
		for _, turn := range c.Turns() {
			if itemType(turn) == "message" {
				turn.Node.Delete("type")
			}
		}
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

func (c *Conversation) declare(name string, schema string) bool {
	tools := cmp.Or(c.Root.Get("toolConfig.tools"), c.Root.Get("tools"))
	if tools.Kind() == Array {
		tools.Insert(len(tools.Items), c.declaration(name, JSON(schema)))
	}
	return tools.Kind() == Array
}

func withSchema(schema string) func(*Conversation) bool {
	return func(c *Conversation) bool { return c.declare("find_price", schema) }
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
	{"a schema with alternatives at its root", withSchema(`{"type":"object","anyOf":[{"type":"object","properties":{"sku":{"type":"string"}},"required":["sku"]},{"type":"object","properties":{"ean":{"type":"string"}}}]}`)},
	{"a schema of an old draft", withSchema(`{"type":"object","properties":{"at":{"type":"array","items":[{"type":"number"},{"type":"number"}]},"n":{"type":"number","minimum":0,"exclusiveMinimum":true}}}`)},
	{"a schema beyond OpenAPI", withSchema(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","additionalProperties":false,"properties":{"const":{"type":["string","null"]}}}`)},
	{"a schema with a reference", withSchema(`{"type":"object","properties":{"to":{"$ref":"#/$defs/place"}},"$defs":{"place":{"type":"string"}}}`)},
	{"an inconsistent schema", withSchema(`{"type":"object","properties":{"list":{"type":"array"},"size":{"enum":["s","m"]}},"required":["gone"]}`)},
	{"an empty schema", withSchema(`{}`)},
	{"parallel calls for any model", always(func(c *Conversation) { c.continueWith(2) })},
	{"a custom tool's call", only(always(func(c *Conversation) {
		id := c.callID(0)
		c.append(JSON(`{"type":"custom_tool_call","call_id":?,"name":"patch","input":?}`, id, c.sentence()),
			JSON(`{"type":"custom_tool_call_output","call_id":?,"output":?}`, id, c.sentence()))
	}), Responses)},
	{"no tool configuration", only(always(func(c *Conversation) { c.Root.Delete("toolConfig") }), Converse)},
	{"a stranded server result", only(withBlocks(Assistant, func(c *Conversation, content *Value) {
		content.Insert(0, JSON(`{"type":"advisor_tool_result","tool_use_id":"srvtoolu_01","content":{"type":"advisor_result","text":?}}`, c.sentence()))
	}), Anthropic)},
}
