package transcript

import "github.com/llm-hygiene/llm-hygiene/internal/jsontree"

// chat is OpenAI's Chat Completions and its many imitations.
type chat struct{}

func (chat) names() names {
	return names{list: "messages", content: "content", assistant: "assistant", resultTurns: true}
}

func (chat) continuesStoredHistory(jsontree.Value) bool { return false }

func (c chat) readTurn(t *Transcript, turn *Turn) {
	message := turn.Node
	role := message.Get("role").Str()
	if role == "tool" {
		turn.Role, turn.Fixed = Tool, true
		t.addBlock(Block{Kind: Result, Node: message, ID: message.Get("tool_call_id").Str(), Payload: message.Get("content")})
		return
	}
	readMessage(t, turn, role)
	if turn.Role != Assistant {
		return
	}
	calls := message.Get("tool_calls")
	turn.Fixed = turn.Fixed || calls.IsSet() && !calls.IsArray()
	for call := range calls.Elements() {
		t.addBlock(c.readCall(call))
	}
}

func (chat) readCall(call jsontree.Value) Block {
	block := Block{Kind: Call, Node: call, ID: call.Get("id").Str()}
	if function := call.Get("function"); function.IsObject() {
		block.Payload = function.Get("arguments")
		return block
	}
	block.Payload = call.Get("custom").Get("input")
	// Some servers add call types of their own, or put the arguments on the call.
	kind := call.Get("type").Str()
	block.Open = kind != "" && kind != "function" && kind != "custom" || call.Get("arguments").IsSet()
	return block
}

func (chat) readBlock(node jsontree.Value) Block {
	switch node.Get("type").Str() {
	case "text":
		return textBlock(node, node.Get("text"))
	case "image_url":
		return Block{Kind: Picture, Node: node}
	case "file", "document_url":
		return Block{Kind: Document, Node: node}
	case "thinking":
		return Block{Kind: Reasoning, Node: node}
	}
	return unknownBlock(node)
}

func (chat) text(_ Role, quoted string) string { return `{"type":"text","text":` + quoted + `}` }

func (chat) failure(call *Block, quoted string) string {
	return `{"role":"tool","tool_call_id":` + jsontree.Quote(call.ID) + `,"content":` + quoted + `}`
}

func (chat) function(block *Block) jsontree.Value {
	if block.Kind == Result {
		return block.Node
	}
	return block.Node.Either("function", "custom")
}

func (chat) idField(block *Block) (jsontree.Value, string) {
	if block.Kind == Result {
		return block.Node, "tool_call_id"
	}
	return block.Node, "id"
}

func (chat) signature(block *Block) jsontree.Value {
	if block.Kind == Call {
		return block.Node.Get("extra_content").Either("google", "vertex").Either("thought_signature", "thoughtSignature")
	}
	return block.Node.Get("signature")
}

func (chat) nested(block *Block) jsontree.Value { return listOnly(block.Payload) }

func (chat) image(node jsontree.Value) (data, mediaType jsontree.Value) {
	return imageURL(node), jsontree.Value{}
}

func (chat) tools(request jsontree.Value) (tools []ToolDeclaration) {
	for tool := range request.Get("tools").Elements() {
		tools = append(tools, declare(tool, tool.Either("function", "custom"), "parameters"))
	}
	return tools
}

// imageURL reads image_url, which is an object or a string depending on the client.
func imageURL(node jsontree.Value) jsontree.Value {
	url := node.Get("image_url")
	if url.IsObject() {
		return url.Get("url")
	}
	return url
}

func listOnly(v jsontree.Value) jsontree.Value {
	if v.IsArray() {
		return v
	}
	return jsontree.Value{}
}
