package fixups

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
)

var toolArguments = &Rule{
	Name:    "tool-arguments",
	Summary: "Makes an old call's arguments a JSON object.",
	Doc: "An object that was encoded once too often is unwrapped, and an empty string becomes `{}`. " +
		"Anything else, such as JSON that was cut off, is kept whole under the key `raw_arguments`; the missing end is not guessed.",
	Cures: []string{
		"messages.N.content.N.«tool_use.input: Input should be» a valid dictionary",
		"«The format of the value at» messages.N.content.N.«toolUse.input» is invalid. Provide a json object for the field and try again.",
		"Invalid value at 'contents[N].parts[N].«function_call.args»' (type.googleapis.com/google.protobuf.Struct)",
		`«Unknown name "args"» at 'contents[N].parts[N].function_call': «Proto field is not repeating», cannot start list.`,
		"«Failed to parse tool call arguments» as JSON",
		"«invalid tool call arguments»",
		"«invalid function arguments json» string",
		"«Unterminated string starting at»: line 1 column N",
		"«Expecting value: line 1 column» N",
		"«Expecting ',' delimiter: line» 1 column N",
		"«Expecting property name enclosed in double quotes»: line 1 column N",
		"«Extra data: line» 1 column N",
		"«Invalid type for» 'messages[N].tool_calls[N].function«.arguments': expected a string», but got an object instead.",
		`The «"function.arguments" parameter» of the code model «must be in JSON format».`,
		"«Can only get item pairs from a mapping».",
	},
	Fragments: []string{
		"«Input should be a valid dictionary»",
		"«Provide a json object for the field»",
	},
	Reach: Universal,
	run: func(p *Pass) {
		for _, call := range p.Blocks(transcript.Call) {
			arguments := call.Payload
			// Custom tools take free text.
			if !arguments.IsSet() || arguments == call.Node || p.ResultsAreTurns() && arguments.Key() != "arguments" {
				continue
			}
			var mended string
			switch {
			case !p.ResultsAreTurns() && arguments.IsObject():
				continue
			case !p.ResultsAreTurns():
				mended = asObject(arguments)
			case arguments.IsString() && isObjectText(arguments.Str()):
				continue
			default:
				mended = jsontree.Quote(asObject(arguments))
			}
			p.found(arguments, "a tool call's arguments were made a JSON object")
			arguments.Replace(mended)
		}
	},
}

func asObject(arguments value) string {
	if arguments.IsObject() {
		return arguments.Raw()
	}
	if arguments.IsString() {
		text := strings.TrimSpace(arguments.Str())
		if text == "" {
			return "{}"
		}
		if isObjectText(text) {
			return text
		}
		if end, err := jsontree.ValueEnd(text); err == nil && end == len(text) && text[0] == '"' {
			if inner := gjson.Parse(text).Str; isObjectText(inner) {
				return inner
			}
		}
	}
	return `{"raw_arguments":` + arguments.Raw() + `}`
}

func isObjectText(text string) bool {
	const deepestArguments = 200
	tree, err := jsontree.Parse(text, deepestArguments)
	if err != nil {
		return false
	}
	defer tree.Release()
	return tree.Root().IsObject() && tree.CheckStrings() == nil
}
