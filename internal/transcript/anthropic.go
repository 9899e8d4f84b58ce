package transcript

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) names() names {
	return names{list: "messages", content: "content", assistant: "assistant", system: "system"}
}

func (anthropic) continuesStoredHistory(request jsontree.Value) bool {
	return request.Get("thread").IsSet()
}

func (anthropic) readTurn(t *Transcript, turn *Turn) {
	readMessage(t, turn, turn.Node.Get("role").Str())
}

func (anthropic) readBlock(node jsontree.Value) Block {
	switch kind := node.Get("type").Str(); kind {
	case "text":
		return textBlock(node, node.Get("text"))
	case "tool_use":
		return Block{Kind: Call, Node: node, ID: node.Get("id").Str(), Payload: node.Get("input")}
	case "tool_result":
		return Block{
			Kind: Result, Node: node, ID: node.Get("tool_use_id").Str(), Payload: node.Get("content"),
			Open: node.Get("status").Str() == "running",
		}
	case "thinking", "redacted_thinking":
		return Block{Kind: Reasoning, Node: node}
	case "image":
		return Block{Kind: Picture, Node: node}
	case "document", "search_result":
		return Block{Kind: Document, Node: node}
	case "server_tool_use", "mcp_tool_use":
		return Block{Kind: ServerCall, Node: node, ID: node.Get("id").Str(), Payload: node.Get("input")}
	default:
		if strings.HasSuffix(kind, "_tool_result") {
			return Block{Kind: ServerResult, Node: node, ID: node.Get("tool_use_id").Str(), Payload: node.Get("content")}
		}
		return unknownBlock(node)
	}
}

func (anthropic) text(role Role, quoted string) string { return chat{}.text(role, quoted) }

func (anthropic) failure(call *Block, quoted string) string {
	toolset := ""
	if name := call.Node.Get("toolset_name"); name.IsString() {
		toolset = `,"toolset_name":` + name.Raw()
	}
	return `{"type":"tool_result","tool_use_id":` + jsontree.Quote(call.ID) + toolset + `,"is_error":true,"content":` + quoted + `}`
}

func (anthropic) function(block *Block) jsontree.Value { return block.Node }

func (anthropic) idField(block *Block) (jsontree.Value, string) {
	if block.Kind == Result || block.Kind == ServerResult {
		return block.Node, "tool_use_id"
	}
	return block.Node, "id"
}

func (anthropic) signature(block *Block) jsontree.Value {
	if block.Kind != Reasoning {
		return jsontree.Value{}
	}
	return block.Node.Either("signature", "data")
}

func (anthropic) nested(block *Block) jsontree.Value {
	if block.Kind == Document {
		return listOnly(block.Node.Get("source").Get("content"))
	}
	return listOnly(block.Payload)
}

func (anthropic) image(node jsontree.Value) (data, mediaType jsontree.Value) {
	source := node.Get("source")
	return source.Either("data", "url"), source.Get("media_type")
}

func (anthropic) tools(request jsontree.Value) (tools []ToolDeclaration) {
	for tool := range request.Get("tools").Elements() {
		tools = append(tools, declare(tool, tool, "input_schema"))
	}
	return tools
}
