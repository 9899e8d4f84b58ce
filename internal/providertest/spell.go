package providertest

import (
	"fmt"
	"strings"
)

// The methods in this file write the pieces of a conversation in its dialect.

// key spells a Gemini key in the conversation's case.
func (c *Conversation) key(camel string) string {
	if c.snake {
		return snakeCase(camel)
	}
	return camel
}

func (c *Conversation) textBlock(role Role, text *Value) *Value {
	switch {
	case c.Dialect == Gemini || c.Dialect == Converse:
		return JSON(`{"text":?}`, text)
	case c.Dialect != Responses:
		return JSON(`{"type":"text","text":?}`, text)
	case role == Assistant:
		return JSON(`{"type":"output_text","text":?}`, text)
	}
	return JSON(`{"type":"input_text","text":?}`, text)
}

// ImageBlock spells an inline image.
func (c *Conversation) ImageBlock(label, data string) *Value {
	switch c.Dialect {
	case Anthropic:
		return JSON(`{"type":"image","source":{"type":"base64","media_type":?,"data":?}}`, label, data)
	case Gemini:
		return JSON(`{?:{?:?,"data":?}}`, c.key("inlineData"), c.key("mimeType"), label, data)
	case Converse:
		return JSON(`{"image":{"format":?,"source":{"bytes":?}}}`, strings.TrimPrefix(label, "image/"), data)
	case Responses:
		return JSON(`{"type":"input_image","image_url":?}`, "data:"+label+";base64,"+data)
	}
	return JSON(`{"type":"image_url","image_url":{"url":?}}`, "data:"+label+";base64,"+data)
}

// Message spells a turn.
func (c *Conversation) Message(role Role, blocks ...*Value) *Value {
	name := map[Role]string{System: "system", User: "user", Assistant: "assistant"}[role]
	switch c.Dialect {
	case Gemini:
		return JSON(`{"role":?,"parts":?}`, strings.Replace(name, "assistant", "model", 1), blocks)
	case Responses:
		return JSON(`{"type":"message","role":?,"content":?}`, name, blocks)
	}
	return JSON(`{"role":?,"content":?}`, name, blocks)
}

// Say spells a turn of new text, as a plain string at times.
func (c *Conversation) Say(role Role) *Value {
	text := c.sentence()
	message := c.Message(role, c.textBlock(role, text))
	if c.Dialect != Gemini && c.Dialect != Converse && c.chance(2, "plain string") {
		message.Set("content", text)
	}
	return message
}

// step is one answer of the model.
type step struct {
	signature string // empty if it did not think
	text      *Value
	calls     []call
}

type call struct {
	id, name  string
	arguments *Value
}

func (c *Conversation) spellStep(s step) []*Value {
	switch c.Dialect {
	case Chat:
		return []*Value{c.chatStep(s)}
	case Responses:
		return c.responsesStep(s)
	}
	var blocks []*Value
	if s.signature != "" {
		blocks = append(blocks, c.thinkingBlock(s.signature))
	}
	if s.text != nil {
		blocks = append(blocks, c.textBlock(Assistant, s.text))
	}
	for i, call := range s.calls {
		block := c.callBlock(call)
		if i == 0 && c.version("gemini") >= 30 {
			block.SetText(c.key("thoughtSignature"), c.signature())
		}
		blocks = append(blocks, block)
	}
	return []*Value{c.Message(Assistant, blocks...)}
}

func (c *Conversation) thinkingBlock(signature string) *Value {
	switch thought := c.sentence(); {
	case c.Dialect == Gemini:
		return JSON(`{"text":?,"thought":true,"thoughtSignature":?}`, thought, signature)
	case c.Dialect == Converse:
		return JSON(`{"reasoningContent":{"reasoningText":{"text":?,"signature":?}}}`, thought, signature)
	case c.chance(5, "redacted"):
		return JSON(`{"type":"redacted_thinking","data":?}`, signature)
	case c.chance(4, "omitted thinking"):
		return JSON(`{"type":"thinking","thinking":"","signature":?}`, signature)
	default:
		return JSON(`{"type":"thinking","thinking":?,"signature":?}`, thought, signature)
	}
}

func (c *Conversation) callBlock(call call) *Value {
	switch c.Dialect {
	case Anthropic:
		return JSON(`{"type":"tool_use","id":?,"name":?,"input":?}`, call.id, call.name, call.arguments)
	case Converse:
		return JSON(`{"toolUse":{"toolUseId":?,"name":?,"input":?}}`, call.id, call.name, call.arguments)
	case Responses:
		return JSON(`{"type":"function_call","call_id":?,"name":?,"arguments":?}`, call.id, call.name, string(call.arguments.Bytes()))
	case Chat:
		return JSON(`{"id":?,"type":"function","function":{"name":?,"arguments":?}}`, call.id, call.name, string(call.arguments.Bytes()))
	}
	return c.functionPart("functionCall", call, "args", call.arguments)
}

func (c *Conversation) functionPart(kind string, call call, key string, payload *Value) *Value {
	fields := JSON(`{"name":?,?:?}`, call.name, key, payload)
	if call.id != "" {
		fields.SetText("id", call.id)
	}
	return JSON(`{?:?}`, c.key(kind), fields)
}

func (c *Conversation) chatStep(s step) *Value {
	message := JSON(`{"role":"assistant","content":null}`)
	if s.text != nil {
		message.Set("content", s.text)
	}
	var calls []*Value
	for _, call := range s.calls {
		calls = append(calls, c.callBlock(call))
	}
	if calls != nil {
		message.Set("tool_calls", JSON("?", calls))
	}
	switch {
	case c.At("gemini") && calls != nil:
		message.Get("tool_calls.0").Set("extra_content", JSON(`{"google":{"thought_signature":?}}`, c.signature()))
	case c.At("openrouter") && c.ModelIs("gemini") && calls != nil:
		message.Set("reasoning_details", JSON(`[{"type":"reasoning.encrypted","data":?,"id":?,"format":"google-gemini-v1","index":0}]`, c.signature(), s.calls[0].id))
	case s.signature == "":
	case c.At("deepseek", "moonshot", "zai", "vllm"):
		message.Set("reasoning_content", c.sentence())
	case c.isClaude():
		message.Set("reasoning_details", JSON(`[{"type":"reasoning.text","text":?,"signature":?,"format":"anthropic-claude-v1","index":0}]`, c.sentence(), s.signature))
	case c.ModelIs("openai/"):
		message.Set("reasoning_details", JSON(`[{"type":"reasoning.encrypted","data":?,"id":?,"format":"openai-responses-v1","index":0}]`, s.signature, "rs_"+c.word()))
	}
	return message
}

func (c *Conversation) responsesStep(s step) []*Value {
	var items []*Value
	add := func(prefix string, item *Value) {
		if c.itemIDs && s.signature != "" {
			item.SetText("id", prefix+Reasoned+c.word())
		} else if c.itemIDs {
			item.SetText("id", prefix+c.word())
		}
		items = append(items, item)
	}
	if s.signature != "" && c.At("llama.cpp") {
		add("rs_", JSON(`{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":?}],"encrypted_content":""}`, c.sentence()))
	} else if s.signature != "" {
		add("rs_", JSON(`{"type":"reasoning","summary":[],"encrypted_content":?}`, "gAAAAAAA"+s.signature))
	}
	if s.text != nil {
		add("msg_", c.Message(Assistant, c.textBlock(Assistant, s.text)))
	}
	for _, call := range s.calls {
		add("fc_", c.callBlock(call))
	}
	return items
}

// resultFor spells a result: a turn in Chat and Responses, else a block.
func (c *Conversation) resultFor(call call) *Value {
	output := c.sentence()
	blocks := []*Value{c.textBlock(User, output)}
	if c.takesImages() && c.Dialect != Chat && c.Dialect != Gemini && !c.At("llama.cpp") && c.chance(6, "image in result") {
		blocks = append(blocks, c.picture())
	}
	if c.Dialect == Converse || c.Dialect != Gemini && c.chance(3, "result in blocks") {
		output = JSON("?", blocks)
	}
	switch c.Dialect {
	case Chat:
		return JSON(`{"role":"tool","tool_call_id":?,"content":?}`, call.id, output)
	case Responses:
		return JSON(`{"type":"function_call_output","call_id":?,"output":?}`, call.id, output)
	case Anthropic:
		return JSON(`{"type":"tool_result","tool_use_id":?,"content":?}`, call.id, output)
	case Converse:
		return JSON(`{"toolResult":{"toolUseId":?,"content":?}}`, call.id, output)
	}
	return c.functionPart("functionResponse", call, "response", JSON(`{"output":?,"weight":?}`, output, c.number()))
}

// resultsAreTurns reports whether each result is a message or an item of its own.
func (c *Conversation) resultsAreTurns() bool { return c.Dialect == Chat || c.Dialect == Responses }

func (c *Conversation) asTurns(results ...*Value) []*Value {
	if c.resultsAreTurns() {
		return results
	}
	return []*Value{c.Message(User, results...)}
}

func (c *Conversation) declaration(name string, schema *Value) *Value {
	switch c.Dialect {
	case Chat:
		return JSON(`{"type":"function","function":{"name":?,"parameters":?}}`, name, schema)
	case Responses:
		return JSON(`{"type":"function","name":?,"parameters":?}`, name, schema)
	case Anthropic:
		return JSON(`{"name":?,"input_schema":?}`, name, schema)
	case Converse:
		return JSON(`{"toolSpec":{"name":?,"inputSchema":{"json":?}}}`, name, schema)
	}
	return JSON(`{?:[{"name":?,"parameters":?}]}`, c.key("functionDeclarations"), name, schema)
}

// spellFrame writes everything but the turns.
func (c *Conversation) spellFrame(site Site) {
	var tools []*Value
	for _, name := range toolNames {
		tools = append(tools, c.declaration(name, JSON(`{"type":"object","properties":{"item":{"type":"string"}},"required":["item"]}`)))
	}
	system := c.sentence()
	switch c.Dialect {
	case Chat:
		c.Root = JSON(`{"messages":[],"temperature":0.70,"tools":?}`, tools)
		if !c.ModelIs("o1-mini") && c.chance(2, "system message") {
			c.Messages().Insert(0, JSON(`{"role":"system","content":?}`, system))
		}
	case Responses:
		c.Root = JSON(`{"instructions":?,"input":[],"tools":?,"store":?}`, system, tools, !c.At("codex") && c.chance(2, "store"))
	case Anthropic:
		c.Root = JSON(`{"max_tokens":4096,"system":[{"type":"text","text":?}],"messages":[],"tools":?,"thinking":{"type":"adaptive"}}`, system, tools)
		if site.Model == "" {
			c.Root.SetText("anthropic_version", fmt.Sprint(c.Provider, "-2023-05-31"))
		}
	case Gemini:
		c.Root = JSON(`{?:{"parts":[{"text":?}]},"contents":[],"tools":?,?:{"temperature":1.0}}`, c.key("systemInstruction"), system, tools, c.key("generationConfig"))
	case Converse:
		c.Root = JSON(`{"system":[{"text":?}],"messages":[],"toolConfig":{"tools":?},"inferenceConfig":{"maxTokens":512}}`, system, tools)
	}
	c.Body = c.Root
	if c.At("gemini-cli", "antigravity") {
		c.Body = JSON(`{"project":"p"}`)
		c.Body.Set("request", c.Root)
	}
	if site.Model != "" {
		c.Body.SetText("model", site.Model)
	}
}
