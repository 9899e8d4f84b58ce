package fixups

import (
	"slices"

	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var emptyContent = &Rule{
	Name:    "empty-content",
	Summary: "Removes empty parts, lists and messages.",
	Doc: "That covers blank text, `{}` parts, `content: []`, `tool_calls: []`, and an assistant message with nothing in it but `reasoning_content`. " +
		"A part that carries a signature and an empty tool result stay. " +
		"White space beside other content goes only if the provider complains of empty content.",
	Cures: and(emptyContentErrors,
		"all messages «must have non-empty content» except for the optional final assistant message",
		"The «content field in the Message object» at messages.N «is empty».",
		"The «system field can't be null»",
		"contents[N].parts[N].data: «required oneof field 'data' must have one initialized field»",
		"contents[N].«parts must not be empty».",
		"Unable to submit request because it «must have a text parameter».",
		"Unable to submit request because it «must include at least one parts field».",
		"«Invalid 'messages[»N].content«': empty array». Expected an array with minimum length 1, but got an empty array instead.",
		"«Missing required parameter: 'input[»N«].content'».",
		"«Empty tool_calls is not supported» in message.",
		nullContentError,
		noContentError,
		"«Expected 'content' or 'tool_calls'»",
		"«Assistant message must contain either 'content' or 'tool_calls'»!",
		"Assistant «message must have a string or a list of chunks in content» or a list of tool calls.",
		"«invalid message content type»: <nil>",
		"«Assistant message must have either content or tool_calls», but not none.",
		"Invalid assistant message: «content or tool_calls must be set»",
		"the «message at position» N with role 'assistant' «must not be empty»",
		"«text content is empty»",
		"Each message «must have at least one content element».",
		"«An empty message was provided».",
	),
	Fragments: []string{"«empty array. Expected an array with minimum length 1»"},
	Reach:     Universal,
	run: func(p *Pass) {
		const message = "an empty block was removed"
		isEmpty := func(b *block) bool {
			return b.IsBlank() && (p.Blamed || b.Payload.IsEmpty()) && p.Signature(b).IsEmpty()
		}
		removeEmptyFrom := func(list value) {
			list.DeleteFunc(func(node value) bool {
				b := p.Classify(node)
				empty := isEmpty(&b)
				if empty {
					p.found(node, message)
				}
				return empty
			})
		}
		if system := p.System(); system.IsArray() && !system.IsEmpty() {
			if removeEmptyFrom(system); system.IsEmpty() {
				p.Root.Delete("system", "instructions", "systemInstruction", "system_instruction")
			}
		}
		for _, result := range p.Blocks(transcript.Result) {
			if nested := p.Nested(result); nested.IsArray() && !nested.IsEmpty() && p.Dialect != providers.Gemini {
				if removeEmptyFrom(nested); nested.IsEmpty() {
					nested.Replace("[" + p.TextJSON("(no output)") + "]")
				}
			}
		}

		emptied := map[*turn]bool{}
		for _, t := range p.Turns {
			switch {
			case t.Fixed || t.Role == transcript.OtherRole:
			case !p.hasSubstance(t) && !slices.ContainsFunc(t.Blocks, func(b *block) bool { return !p.Signature(b).IsEmpty() && p.Dialect != providers.Chat }):
				// Anthropic's system turns can carry settings and no content.
				if t.Role != transcript.System || p.Dialect != providers.Anthropic {
					p.found(t.Node, "an empty message was removed")
					emptied[t] = true
				}
			case p.Dialect == providers.Chat:
				for _, key := range []string{"tool_calls", "content"} {
					if list := t.Node.Get(key); list.IsArray() && list.IsEmpty() && (key == "tool_calls" || t.HasOnly(transcript.Call)) {
						p.found(list, "an empty list was removed")
						t.Node.Delete(key)
					}
				}
			}
		}
		p.dropTurns(emptied)

		p.removeBlocks(func(t *turn, b *block) bool {
			// Most servers take, and some need, "" beside tool calls.
			if !isEmpty(b) || b.Bare && !p.Blamed || t.Role == transcript.OtherRole {
				return false
			}
			p.found(b.Node, message)
			return true
		})
	},
}
