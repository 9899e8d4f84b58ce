package transcript

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// responses is OpenAI's Responses API, where each item is a turn.
type responses struct{}

func (responses) names() names {
	return names{list: "input", content: "content", assistant: "assistant", system: "instructions", resultTurns: true}
}

func (responses) continuesStoredHistory(request jsontree.Value) bool {
	return !request.Get("previous_response_id").IsEmpty() || !request.Get("conversation").IsEmpty()
}

func (r responses) readTurn(t *Transcript, turn *Turn) {
	item := turn.Node
	if item == t.list && item.IsString() {
		turn.Node, turn.Role = jsontree.Value{}, User
		t.readContent(turn, item)
		return
	}
	kind := item.Get("type").Str()
	if kind == "message" || kind == "" {
		if role := item.Get("role"); role.IsSet() {
			readMessage(t, turn, role.Str())
			return
		}
	}
	block := Block{Node: item, ID: item.Get("call_id").Str()}
	turn.Role, turn.Fixed = Assistant, true
	switch kind {
	case "reasoning":
		block.Kind = Reasoning
	case "function_call":
		block.Kind, block.Payload = Call, item.Get("arguments")
	case "custom_tool_call":
		block.Kind, block.Payload = Call, item.Get("input")
	case "local_shell_call", "shell_call", "apply_patch_call", "computer_call":
		// These say what to do in fields of their own, so the item stands in for the arguments.
		block.Kind, block.Payload = Call, item
	case "function_call_output", "custom_tool_call_output", "local_shell_call_output",
		"shell_call_output", "apply_patch_call_output", "computer_call_output":
		turn.Role, block.Kind, block.Payload = Tool, Result, item.Either("output", "content")
		holder, key := r.idField(&block)
		block.ID = holder.Get(key).Str()
	case "item_reference", "":
		turn.Role = OtherRole
		t.HiddenItems = t.HiddenItems || item.Get("id").IsString()
	default:
		if !strings.HasSuffix(kind, "_call") && kind != "program" && kind != "mcp_list_tools" && kind != "mcp_approval_request" {
			turn.Role = OtherRole
		}
	}
	// A message that is mislabelled as a call must not be dropped for its lack of arguments.
	block.Open = block.Kind == Call && (item.Get("async").IsTrue() || !block.Payload.IsSet() && !item.Get("content").IsEmpty())
	t.addBlock(block)
}

func (responses) readBlock(node jsontree.Value) Block {
	switch node.Get("type").Str() {
	case "input_text", "output_text", "text":
		return textBlock(node, node.Get("text"))
	case "input_image", "computer_screenshot":
		return Block{Kind: Picture, Node: node}
	case "input_file":
		return Block{Kind: Document, Node: node}
	}
	return unknownBlock(node)
}

func (responses) text(role Role, quoted string) string {
	if role == Assistant {
		return `{"type":"output_text","text":` + quoted + `}`
	}
	return `{"type":"input_text","text":` + quoted + `}`
}

func (responses) failure(call *Block, quoted string) string {
	kind, output := "function_call_output", quoted
	switch call.Type() {
	case "custom_tool_call":
		kind = "custom_tool_call_output"
	case "apply_patch_call":
		kind, output = "apply_patch_call_output", quoted+`,"status":"failed"`
	case "shell_call":
		kind, output = "shell_call_output", `[{"stdout":"","stderr":`+quoted+`,"outcome":{"type":"exit","exit_code":1}}]`
	case "computer_call":
		return "" // its output has to be a screenshot
	}
	if caller := call.Node.Get("caller"); caller.IsObject() {
		output += `,"caller":` + caller.Raw()
	}
	return `{"type":"` + kind + `","call_id":` + jsontree.Quote(call.ID) + `,"output":` + output + `}`
}

func (responses) function(block *Block) jsontree.Value { return block.Node }

func (responses) idField(block *Block) (jsontree.Value, string) {
	if block.Kind == Result && !block.Node.Get("call_id").IsSet() && block.Type() == "local_shell_call_output" {
		return block.Node, "id"
	}
	return block.Node, "call_id"
}

func (responses) signature(block *Block) jsontree.Value { return block.Node.Get("encrypted_content") }

func (responses) nested(block *Block) jsontree.Value {
	if block.Payload.IsObject() && block.Type() == "computer_call_output" {
		return block.Payload
	}
	return listOnly(block.Payload)
}

func (responses) image(node jsontree.Value) (data, mediaType jsontree.Value) {
	return imageURL(node), jsontree.Value{}
}

func (responses) tools(request jsontree.Value) (tools []ToolDeclaration) {
	for tool := range request.Get("tools").Elements() {
		tools = append(tools, declare(tool, tool, "parameters"))
		for member := range tool.Get("tools").Elements() { // a namespace
			tools = append(tools, declare(member, member, "parameters"))
		}
	}
	return tools
}
