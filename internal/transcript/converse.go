package transcript

import "github.com/llm-hygiene/llm-hygiene/internal/jsontree"

// converse is Amazon Bedrock's Converse API, where a block's one key is its type.
type converse struct{}

func (converse) names() names {
	return names{list: "messages", content: "content", assistant: "assistant", system: "system"}
}

func (converse) continuesStoredHistory(jsontree.Value) bool { return false }

func (converse) readTurn(t *Transcript, turn *Turn) {
	first := len(t.blockRefs)
	readMessage(t, turn, turn.Node.Get("role").Str())
	if turn.Role != Assistant {
		return
	}
	// A built-in tool is answered inside the assistant's own turn. A result that
	// has no call there, and no built-in tool before it, is only misplaced.
	turn.Blocks = t.blockRefs[first:]
	if !turn.Has(Result) {
		return
	}
	called, answered := map[string]bool{}, map[string]bool{}
	for _, block := range turn.Blocks {
		called[block.ID] = called[block.ID] || block.Kind == Call
		answered[block.ID] = answered[block.ID] || block.Kind == Result
	}
	for _, block := range turn.Blocks {
		if block.Kind == Call && answered[block.ID] {
			block.Kind = ServerCall
		} else if block.Kind == Result && (called[block.ID] || t.Sent(ServerCall)) {
			block.Kind = ServerResult
		}
	}
}

func (converse) readBlock(node jsontree.Value) Block {
	for member := range node.Members() {
		if !member.IsSet() {
			continue
		}
		switch key := member.Key(); {
		case key == "text":
			return textBlock(node, node.Get("text"))
		case !member.IsObject():
		case key == "toolUse":
			block := Block{Kind: Call, Node: node, ID: member.Get("toolUseId").Str(), Payload: member.Get("input")}
			if member.Get("type").Str() == "server_tool_use" {
				block.Kind = ServerCall
			}
			return block
		case key == "toolResult":
			return Block{Kind: Result, Node: node, ID: member.Get("toolUseId").Str(), Payload: member.Get("content")}
		case key == "reasoningContent":
			return Block{Kind: Reasoning, Node: node}
		case key == "image":
			return Block{Kind: Picture, Node: node}
		case key == "document", key == "video":
			return Block{Kind: Document, Node: node}
		case key == "cachePoint":
			return Block{Kind: CachePoint, Node: node}
		}
	}
	return unknownBlock(node)
}

func (converse) text(role Role, quoted string) string { return gemini{}.text(role, quoted) }

func (converse) failure(call *Block, quoted string) string {
	return `{"toolResult":{"toolUseId":` + jsontree.Quote(call.ID) + `,"content":[{"text":` + quoted + `}],"status":"error"}}`
}

func (converse) function(block *Block) jsontree.Value {
	return block.Node.Either("toolUse", "toolResult")
}

func (c converse) idField(block *Block) (jsontree.Value, string) {
	return c.function(block), "toolUseId"
}

func (converse) signature(block *Block) jsontree.Value {
	reasoning := block.Node.Get("reasoningContent")
	if redacted := reasoning.Get("redactedContent"); redacted.IsSet() {
		return redacted
	}
	return reasoning.Get("reasoningText").Get("signature")
}

func (converse) nested(block *Block) jsontree.Value { return listOnly(block.Payload) }

func (converse) image(node jsontree.Value) (data, mediaType jsontree.Value) {
	image := node.Get("image")
	return image.Get("source").Get("bytes"), image.Get("format")
}

func (converse) tools(request jsontree.Value) (tools []ToolDeclaration) {
	for tool := range request.Get("toolConfig").Get("tools").Elements() {
		spec := tool.Get("toolSpec")
		declaration := declare(tool, spec, "json")
		declaration.SchemaHolder = spec.Get("inputSchema")
		tools = append(tools, declaration)
	}
	// Claude's own tool types are declared in its own spelling.
	return append(tools, anthropic{}.tools(request.Get("additionalModelRequestFields"))...)
}
