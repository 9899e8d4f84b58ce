package workload

import (
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// dialect spells a conversation.
type dialect struct {
	provider, path string
	request        func(system string, tools []tool, turns list) object
	user           func(text, image string) object
	answer         func(text string) object
	call           func(s step) list
	result         func(s step) object
}

func (d dialect) step(s step) list {
	if !s.hasCall && s.remark == "" {
		s.remark = "Looking."
	}
	turns := d.call(s)
	if !s.hasResult {
		return append(turns, d.user("Stop, and try another way.", ""))
	}
	turns = append(turns, d.result(s))
	if s.answer != "" {
		turns = append(turns, d.answer(s.answer), d.user(s.prompt, s.image))
	}
	return turns
}

const (
	claudeOnBedrock = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
	dataURL         = "data:image/png;base64,"
)

func dialectFor(spec Spec) dialect {
	switch spec.Dialect {
	case providers.Responses:
		// OpenAI's own route repairs neither ids nor pairing on the first send.
		if spec.Damage != Clean {
			return responses("bedrock", "/openai/v1/responses", claudeOnBedrock)
		}
		return responses("openai", "/v1/responses", "gpt-5")
	case providers.Anthropic:
		return anthropic()
	case providers.Gemini:
		return gemini()
	case providers.Converse:
		return converse()
	default:
		return chat()
	}
}

func declare(tools []tool, schemaKey string, wrap func(object) object) (declared list) {
	for _, t := range tools {
		declared = append(declared, wrap(object{{"name", t.name}, {"description", t.description}, {schemaKey, t.schema}}))
	}
	return declared
}

func bare(o object) object { return o }

func typed(name string, members ...member) object { return append(object{{"type", name}}, members...) }

func message(role string, content any) object { return object{{"role", role}, {"content", content}} }

func chat() dialect {
	return dialect{
		provider: "gemini", path: "/v1beta/openai/chat/completions",
		request: func(system string, tools []tool, turns list) object {
			return object{
				{"model", "gemini-2.5-pro"},
				{"messages", append(list{message("system", system)}, turns...)},
				{"tools", declare(tools, "parameters", func(o object) object { return typed("function", member{"function", o}) })},
			}
		},
		user: func(text, image string) object {
			if image == "" {
				return message("user", text)
			}
			return message("user", list{typed("text", member{"text", text}), typed("image_url", member{"image_url", object{{"url", dataURL + image}}})})
		},
		answer: func(text string) object { return message("assistant", text) },
		call: func(s step) list {
			turn := message("assistant", nil)
			if s.remark != "" {
				turn = message("assistant", s.remark)
			}
			if s.hasCall {
				function := object{{"name", s.tool}, {"arguments", string(encode(s.arguments, false))}}
				turn = append(turn, member{"tool_calls", list{object{{"id", s.id}, {"type", "function"}, {"function", function}}}})
			}
			return list{turn}
		},
		result: func(s step) object { return object{{"role", "tool"}, {"tool_call_id", s.id}, {"content", s.output}} },
	}
}

func responses(provider, path, model string) dialect {
	answer := func(text string) object {
		return typed("message", message("assistant", list{typed("output_text", member{"text", text})})...)
	}
	return dialect{
		provider: provider, path: path, answer: answer,
		request: func(system string, tools []tool, turns list) object {
			return object{
				{"model", model}, {"instructions", system}, {"input", turns}, {"store", false},
				{"tools", declare(tools, "parameters", func(o object) object { return typed("function", o...) })},
			}
		},
		user: func(text, image string) object {
			content := list{typed("input_text", member{"text", text})}.with(image != "", typed("input_image", member{"image_url", dataURL + image}))
			return typed("message", message("user", content)...)
		},
		call: func(s step) list {
			summary := list{typed("summary_text", member{"text", s.thought})}
			return list{}.
				with(s.thought != "", typed("reasoning", object{{"id", "rs_" + s.signature[:min(len(s.signature), 48)]}, {"summary", summary}, {"encrypted_content", s.signature}}...)).
				with(s.remark != "", answer(s.remark)).
				with(s.hasCall, typed("function_call", object{{"call_id", s.id}, {"name", s.tool}, {"arguments", string(encode(s.arguments, false))}}...))
		},
		result: func(s step) object {
			return typed("function_call_output", object{{"call_id", s.id}, {"output", s.output}}...)
		},
	}
}

func anthropic() dialect {
	text := func(text string) object { return typed("text", member{"text", text}) }
	return dialect{
		provider: "anthropic", path: "/v1/messages",
		request: func(system string, tools []tool, turns list) object {
			return object{
				{"model", "claude-sonnet-4-5"}, {"max_tokens", 32000},
				{"system", list{append(text(system), member{"cache_control", typed("ephemeral")})}},
				{"messages", turns}, {"tools", declare(tools, "input_schema", bare)},
			}
		},
		user: func(words, image string) object {
			source := typed("base64", object{{"media_type", "image/png"}, {"data", image}}...)
			return message("user", list{text(words)}.with(image != "", typed("image", member{"source", source})))
		},
		answer: func(words string) object { return message("assistant", list{text(words)}) },
		call: func(s step) list {
			return list{message("assistant", list{}.
				with(s.thought != "", typed("thinking", object{{"thinking", s.thought}, {"signature", s.signature}}...)).
				with(s.remark != "", text(s.remark)).
				with(s.hasCall, typed("tool_use", object{{"id", s.id}, {"name", s.tool}, {"input", s.arguments}}...)))}
		},
		result: func(s step) object {
			return message("user", list{typed("tool_result", object{{"tool_use_id", s.id}, {"content", s.output}}...)})
		},
	}
}

func gemini() dialect {
	turn := func(role string, parts list) object { return object{{"role", role}, {"parts", parts}} }
	return dialect{
		provider: "gemini", path: "/v1beta/models/gemini-2.5-pro:generateContent",
		request: func(system string, tools []tool, turns list) object {
			return object{
				{"contents", turns}, {"systemInstruction", object{{"parts", list{object{{"text", system}}}}}},
				{"tools", list{object{{"functionDeclarations", declare(tools, "parameters", bare)}}}},
			}
		},
		user: func(text, image string) object {
			return turn("user", list{object{{"text", text}}}.with(image != "", object{{"inlineData", object{{"mimeType", "image/png"}, {"data", image}}}}))
		},
		answer: func(text string) object { return turn("model", list{object{{"text", text}}}) },
		call: func(s step) list {
			call := object{{"functionCall", object{{"id", s.id}, {"name", s.tool}, {"args", s.arguments}}}}
			if s.signature != "" {
				call = append(call, member{"thoughtSignature", s.signature})
			}
			return list{turn("model", list{}.with(s.remark != "", object{{"text", s.remark}}).with(s.hasCall, call))}
		},
		result: func(s step) object {
			return turn("user", list{object{{"functionResponse", object{{"id", s.id}, {"name", s.tool}, {"response", object{{"output", s.output}}}}}}})
		},
	}
}

func converse() dialect {
	specify := func(o object) object {
		o[2].value = object{{"json", o[2].value}}
		return object{{"toolSpec", o}}
	}
	return dialect{
		provider: "bedrock", path: "/model/" + claudeOnBedrock + "/converse",
		request: func(system string, tools []tool, turns list) object {
			return object{
				{"system", list{object{{"text", system}}}}, {"messages", turns},
				{"toolConfig", object{{"tools", declare(tools, "inputSchema", specify)}}},
			}
		},
		user: func(text, image string) object {
			picture := object{{"image", object{{"format", "png"}, {"source", object{{"bytes", image}}}}}}
			return message("user", list{object{{"text", text}}}.with(image != "", picture))
		},
		answer: func(text string) object { return message("assistant", list{object{{"text", text}}}) },
		call: func(s step) list {
			return list{message("assistant", list{}.
				with(s.thought != "", object{{"reasoningContent", object{{"reasoningText", object{{"text", s.thought}, {"signature", s.signature}}}}}}).
				with(s.remark != "", object{{"text", s.remark}}).
				with(s.hasCall, object{{"toolUse", object{{"toolUseId", s.id}, {"name", s.tool}, {"input", s.arguments}}}}))}
		},
		result: func(s step) object {
			return message("user", list{object{{"toolResult", object{{"toolUseId", s.id}, {"content", list{object{{"text", s.output}}}}}}}})
		},
	}
}
