package providertest

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"
)

// Conversation is a request being written, or damaged, by a property test.
type Conversation struct {
	*Request
	// History names the damage done so far.
	History []string

	t      *rapid.T
	layout Layout
	serial int
	// The client's habits.
	snake, noIDs, idsPerTurn, itemIDs bool
	thorough                          bool
}

// UnknownPrefix starts the keys and block types that nobody knows, which must come through whole.
const UnknownPrefix = "x_future"

var toolNames = []string{"check_stock", "get_tide"}

var layouts = []Layout{{}, {Colon: " ", Comma: " "}, {Colon: "\t", Comma: "\r\n ", Open: "\n  ", Close: " \n"}}

// Generate draws a conversation that the site accepts and that breaks no row of
// the matrix. It ends with the user or with results.
func Generate(t *rapid.T, site Site) *Conversation {
	c := &Conversation{Request: MustRead(site.URL, JSON(`{"model":?}`, site.Model).Bytes()), t: t}
	c.layout = pick(c, "layout", layouts...)
	c.snake = c.Dialect == Gemini && c.chance(3, "snake_case")
	c.noIDs = c.Dialect == Gemini && c.chance(2, "no ids")
	c.idsPerTurn = c.chance(4, "ids repeat")
	c.itemIDs = c.Dialect == Responses && c.chance(2, "item ids")
	c.spellFrame(site)
	c.decorate(c.Root)
	c.append(c.userTurn())
	for range rapid.IntRange(1, 4).Draw(t, "steps") {
		c.Continue()
	}
	return c
}

// Adopt takes a recorded body, to be damaged or continued.
func Adopt(t *rapid.T, url string, body []byte) *Conversation {
	return &Conversation{Request: MustRead(url, body), t: t}
}

// Bytes writes the conversation as it now stands.
func (c *Conversation) Bytes() []byte { return c.Body.Format(c.layout) }

// Continue adds one answer of the model, and the results or the user's turn after it.
func (c *Conversation) Continue() {
	calls := 2
	if !c.thorough {
		calls = pick(c, "calls", 1, 0, 2, 3)
	}
	// Some chat templates take one call at a time, or none.
	if c.ModelIs("gemma") {
		calls = 0
	} else if c.ModelIs("llama-3.1") {
		calls = min(calls, 1)
	}
	c.continueWith(calls)
}

func (c *Conversation) continueWith(calls int) {
	var s step
	for i := range calls {
		s.calls = append(s.calls, call{c.callID(i), pick(c, "tool", toolNames...), JSON(`{"item":?,"count":?}`, c.word(), c.number())})
	}
	if len(s.calls) == 0 || c.thorough || c.chance(2, "text") {
		s.text = c.sentence()
	}
	if c.At("deepseek", "moonshot") || !c.ModelIs("llama") && (c.thorough || c.chance(2, "thinking")) {
		s.signature = c.signature()
	}
	c.append(c.spellStep(s)...)
	if len(s.calls) == 0 {
		c.append(c.userTurn())
		return
	}
	var results []*Value
	for _, call := range s.calls {
		results = append(results, c.resultFor(call))
	}
	if !c.noIDs && c.chance(4, "results reversed") {
		slices.Reverse(results)
	}
	turns := c.asTurns(results...)
	if !c.resultsAreTurns() {
		c.decorate(turns[0])
	}
	c.append(turns...)
}

// Exercise adds an answer with thinking, text and as many calls as the model takes,
// so that most kinds of damage find a place.
func (c *Conversation) Exercise() {
	c.thorough = true
	c.Continue()
	c.thorough = false
}

// Clone returns a copy that can be damaged on its own.
func (c *Conversation) Clone() *Conversation {
	clone := *c
	clone.Request, clone.History = MustRead(c.URL, c.Body.Bytes()), slices.Clone(c.History)
	return &clone
}

// AskAgain adds a plain answer and the user's next words.
func (c *Conversation) AskAgain() { c.append(c.Say(Assistant), c.Say(User)) }

// Remind makes the last turn one of three texts, as agents do with their reminders.
func (c *Conversation) Remind() {
	list := c.Messages().Items
	list[len(list)-1] = c.Message(User, c.textBlock(User, c.sentence()), c.textBlock(User, c.sentence()), c.textBlock(User, c.sentence()))
}

func (c *Conversation) append(turns ...*Value) {
	c.Messages().Insert(len(c.Messages().Items), turns...)
}

func (c *Conversation) userTurn() *Value {
	if !c.chance(2, "rich turn") {
		return c.Say(User)
	}
	blocks := []*Value{c.decorate(c.textBlock(User, c.sentence()))}
	if c.Dialect == Anthropic && len((&checker{Request: c.Request, turns: c.Turns()}).cacheMarkers()) < 4 && c.chance(2, "cache marker") {
		blocks[0].Set("cache_control", JSON(`{"type":"ephemeral"}`))
	}
	if c.takesImages() && c.chance(3, "image") {
		blocks = append(blocks, c.picture())
	}
	if c.chance(4, "unknown block") {
		block := JSON(`{"type":?,"z":?,"a":[{"id":"a|b"}]}`, UnknownPrefix, c.sentence())
		if c.Dialect == Gemini || c.Dialect == Converse {
			block = JSON(`{?:?}`, UnknownPrefix, block)
		}
		blocks = append(blocks, block)
	}
	message := c.Message(User, blocks...)
	if !c.At("mistral", "groq", "cerebras") {
		c.decorate(message)
	}
	return message
}

func (c *Conversation) takesImages() bool { return !c.ModelIs("deepseek-v", "glm") && !c.At("vllm") }

func (c *Conversation) picture() *Value {
	c.serial++
	return c.ImageBlock("image/png", PNG(32, 24, c.serial))
}

// decorate gives an object, at times, a field that nobody knows.
func (c *Conversation) decorate(object *Value) *Value {
	if c.chance(4, "unknown field") {
		object.Set(UnknownPrefix+c.word(), JSON(`{"z":?,"a":?}`, c.number(), c.sentence()))
	}
	return object
}

func (c *Conversation) callID(place int) string {
	number := c.serial
	if c.idsPerTurn {
		number = place
	}
	c.serial++
	switch {
	case c.noIDs:
		return ""
	case c.IsMistral() || c.isGoogle():
		return fmt.Sprintf("call%05d", number)
	case c.At("moonshot"):
		return fmt.Sprintf("functions.check_stock:%d", number)
	}
	return fmt.Sprintf("call_%03d", number)
}

// WordPrefix starts every word of generated content.
const WordPrefix = "qz"

// word returns letters and digits that occur nowhere else in the conversation.
func (c *Conversation) word() string {
	c.serial++
	return fmt.Sprintf("%s%04dv", WordPrefix, c.serial)
}

// sentence is spelled in ways that decoding and encoding would not give back.
func (c *Conversation) sentence() *Value {
	ending := pick(c, "ending", ``, ` caf\u00E9 \/ <b>&`, ` \"quoted\"\n\tnext`, ` 🌻 \ud83c\udf3b`, ` back\\ud83c\\`, ` {\"role\":\"tool\"}]`)
	return JSON(`"` + c.word() + ending + `"`)
}

func (c *Conversation) number() *Value {
	return JSON(pick(c, "number", "7", "12345678901234567890123", "1.50", "-0", "1E+400"))
}

func (c *Conversation) signature() string {
	return "EsABC" + c.word() + pick(c, "alphabet", "AAbc", "A+b/cw==", "A-b_cw==", "A-b_cw")
}

// chance is true about once in n, and shrinks to false.
func (c *Conversation) chance(n int, label string) bool {
	return rapid.IntRange(0, n-1).Draw(c.t, label) == n-1
}

func pick[T any](c *Conversation, label string, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(c.t, label)]
}
