package providertest

import (
	"regexp"
	"slices"
	"strings"
)

var documentName = regexp.MustCompile(`^([\w()\[\]-]+ ?)+$`)

func (c *checker) converse() {
	c.converseBlocks()
	if c.Root.Get("toolConfig").Missing() && len(BlocksOf(c.turns, Call))+len(BlocksOf(c.turns, Result)) > 0 {
		c.refuse("tool-config-missing", "The toolConfig field must be defined when using toolUse and toolResult content blocks.")
	}
	if len(c.turns) > 0 && c.turns[0].Role == Assistant && c.ModelIs("nova", "llama", "mistral", "cohere", "ai21", "writer") {
		c.refuse("first-not-user", "A conversation must start with a user message. Try again with a conversation that starts with a user message.")
	}
	c.conversePairs()
	c.converseDocuments()
	if c.isClaude() {
		from := len(c.found)
		c.claudeIDs()
		c.claudePairs()
		c.claudeThinking()
		c.claudePrefill()
		for i, r := range c.found[from:] {
			c.found[from+i] = c.Refuse(r.Fault, r.Status, "The model returned the following errors: "+r.Message)
		}
	}
}

func (c *checker) converseBlocks() {
	const notObject = "The format of the value at %s.%s is invalid. Provide a json object for the field and try again."
	for _, turn := range c.turns {
		if len(turn.Blocks) == 0 {
			c.refuse("empty-message", "The content field in the Message object at messages.%d is empty. Add a ContentBlock object to the content field and try again.", turn.Index)
		}
		for _, b := range turn.Blocks {
			switch {
			case b.Kind == Text && (b.Payload.Text() == "" || isBlank(b.Payload.Text()) && len(turn.Blocks) == 1):
				c.refuse("empty-text", "The text field in the ContentBlock object at %s is blank. Add text to the text field, and try again.", b.path())
			case b.Kind == Call && !bedrockID.MatchString(b.ID()):
				c.refuse("id-format", "1 validation error detected: Value '%s' at 'messages.%d.member.content.%d.member.toolUse.toolUseId' failed to satisfy constraint: "+
					"Member must satisfy regular expression pattern: [a-zA-Z0-9_.:-]+", b.ID(), b.Turn+1, b.Index+1)
			case b.Kind == Call && !plainName.MatchString(b.Name):
				c.refuse("call-name", "1 validation error detected: Value '%s' at 'messages.%d.member.content.%d.member.toolUse.name' failed to satisfy constraint: "+
					"Member must satisfy regular expression pattern: [a-zA-Z0-9_-]+", b.Name, b.Turn+1, b.Index+1)
			case b.Kind == Call && b.Payload.Kind() != Object:
				c.refuse("input-not-object", notObject, b.path(), "toolUse.input")
			case b.Kind == Result && b.Fields.Str("status") == "error" && len(b.Inner) == 0:
				c.refuse("empty-error-result", "The content field at %s.toolResult cannot be empty when status value is error.", b.path())
			case b.Kind == Thinking && c.ModelIs("llama"):
				c.refuse("reasoning-replay", "This model doesn't support the reasoningContent.reasoningText.signature field. Remove reasoningContent.reasoningText.signature and try again.")
			}
			for _, inner := range b.Inner {
				if value := inner.Node.Get("json"); value != nil && value.Kind() != Object {
					c.refuse("result-not-object", notObject, b.path(), "toolResult.content.0.json")
				}
			}
		}
		if turn.Has(Result) && len(turn.Of(Result)) < len(turn.Blocks) && c.ModelIs("llama", "mistral", "writer") {
			c.refuse("result-shares-turn", "messages.%d.content: Conversation blocks and tool result blocks cannot be provided in the same turn.", turn.Index)
		}
	}
}

// conversePairs wants all the results in the one message after the calls.
func (c *checker) conversePairs() {
	for _, e := range Exchanges(c.turns) {
		if ids := idsOf(BlocksOf(e.Said, Call)); firstRepeat(ids) >= 0 {
			c.refuse("duplicate-id", "The toolUse blocks at messages.%d.content contain duplicate Ids: %s", e.Said[0].Index, ids[firstRepeat(ids)])
		}
		first := e.Replies[:min(1, len(e.Replies))]
		unanswered, surplus := match(BlocksOf(e.Said, Call), BlocksOf(first, Result))
		if len(unanswered) > 0 {
			c.refuse("unanswered-call", "Expected toolResult blocks at messages.%d.content for the following Ids: %s",
				unanswered[0].Turn+1, strings.Join(idsOf(unanswered), ", "))
		}
		for _, result := range slices.Concat(surplus, BlocksOf(e.Replies[len(first):], Result)) {
			c.refuse("orphan-result", "The number of toolResult blocks at messages.%d.content exceeds the number of toolUse blocks of previous turn.", result.Turn)
		}
	}
}

func (c *checker) converseDocuments() {
	var names []string
	for _, b := range BlocksOf(c.turns, Unknown) {
		if name := b.Node.Get("document.name"); name != nil {
			names = append(names, name.Text())
			if !documentName.MatchString(name.Text()) || len(name.Text()) > 200 {
				c.refuse("document-name", "The document file name can only contain alphanumeric characters, whitespace characters, hyphens, parentheses, "+
					"and square brackets. The name can't contain more than one consecutive whitespace character.")
			}
		}
	}
	if firstRepeat(names) >= 0 {
		c.refuse("document-name", "Messages can't contain duplicate document names. Rename the document and retry your request.")
	}
}
