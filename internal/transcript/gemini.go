package transcript

import (
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// gemini is generateContent. Being protobuf JSON, it takes each field in
// camelCase or snake_case, and one object in place of a list.
type gemini struct{}

func (gemini) names() names { return names{list: "contents", content: "parts", assistant: "model"} }

func (gemini) continuesStoredHistory(request jsontree.Value) bool {
	return !request.Either("cachedContent", "cached_content").IsEmpty()
}

func (g gemini) readTurn(t *Transcript, turn *Turn) {
	first := len(t.blockRefs)
	if parts := turn.Node.Get("parts"); parts.IsObject() {
		block := g.readBlock(parts)
		block.Bare = true
		t.addBlock(block)
	} else {
		t.readContent(turn, parts)
	}
	switch role := turn.Node.Get("role").Str(); strings.ToLower(role) {
	case "user", "", "function", "tool":
		turn.Role = User
	case "model", "assistant":
		turn.Role = Assistant
		// Some clients label the turn of responses as the model's.
		if turn.Blocks = t.blockRefs[first:]; len(turn.Blocks) > 0 && turn.HasOnly(Result) {
			turn.Role = User
		}
	default:
		turn.Role = roleNamed(role)
	}
}

func (gemini) readBlock(part jsontree.Value) Block {
	var text jsontree.Value
	thought, void := false, part.IsObject() || part.IsEmpty()
	for member := range part.Members() {
		if !member.IsSet() {
			continue
		}
		switch member.Key() {
		case "text":
			text = member
		case "thought":
			thought = member.IsTrue()
		case "functionCall", "function_call":
			if member.IsObject() {
				return Block{Kind: Call, Node: part, ID: member.Get("id").Str(), Payload: member.Get("args")}
			}
			void = false
		case "functionResponse", "function_response":
			if member.IsObject() {
				return Block{
					Kind: Result, Node: part, ID: member.Get("id").Str(), Payload: member.Get("response"),
					Open: member.Either("willContinue", "will_continue").IsTrue(),
				}
			}
			void = false
		case "inlineData", "inline_data", "fileData", "file_data":
			return Block{Kind: geminiMediaKind(member), Node: part}
		default:
			void = false
		}
	}
	switch {
	case thought:
		return Block{Kind: Reasoning, Node: part}
	case text.Exists():
		return textBlock(part, text)
	case void:
		return Block{Kind: Void, Node: part}
	}
	return Block{Node: part}
}

func geminiMediaKind(media jsontree.Value) Kind {
	mediaType := strings.ToLower(media.Either("mimeType", "mime_type").Str())
	if strings.HasPrefix(mediaType, "image/") || !strings.Contains(mediaType, "/") && media.Get("data").Exists() {
		return Picture
	}
	return Document
}

func (gemini) text(_ Role, quoted string) string { return `{"text":` + quoted + `}` }

func (g gemini) failure(call *Block, quoted string) string {
	function, id := g.function(call), ""
	if call.ID != "" {
		id = `"id":` + jsontree.Quote(call.ID) + ","
	}
	return `{"functionResponse":{` + id + `"name":` + jsontree.Quote(validUTF8(function.Get("name").Str())) + `,"response":{"error":` + quoted + `}}}`
}

func (gemini) function(block *Block) jsontree.Value {
	if block.Kind == Result {
		return block.Node.Either("functionResponse", "function_response")
	}
	return block.Node.Either("functionCall", "function_call")
}

func (g gemini) idField(block *Block) (jsontree.Value, string) { return g.function(block), "id" }

func (gemini) signature(block *Block) jsontree.Value {
	return block.Node.Either("thoughtSignature", "thought_signature")
}

func (g gemini) nested(block *Block) jsontree.Value {
	if block.Kind != Result {
		return jsontree.Value{}
	}
	return listOnly(g.function(block).Get("parts"))
}

func (gemini) image(part jsontree.Value) (data, mediaType jsontree.Value) {
	inline := part.Either("inlineData", "inline_data")
	return inline.Get("data"), inline.Either("mimeType", "mime_type")
}

func (gemini) tools(request jsontree.Value) (tools []ToolDeclaration) {
	for tool := range oneOrMany(request.Get("tools")) {
		if builtIn := tool.Either("computerUse", "computer_use"); builtIn.IsSet() {
			tools = append(tools, ToolDeclaration{Node: tool, Type: "computer_use"})
		}
		for function := range oneOrMany(tool.Either("functionDeclarations", "function_declarations")) {
			schemaKey := "parameters"
			if schema := function.Either("parametersJsonSchema", "parameters_json_schema"); schema.IsSet() {
				schemaKey = schema.Key()
			}
			tools = append(tools, declare(function, function, schemaKey))
		}
	}
	return tools
}
