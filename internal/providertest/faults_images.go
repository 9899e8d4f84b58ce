package providertest

import "slices"

// Show adds a turn with these image blocks, which is then no longer the last.
func (c *Conversation) Show(images ...*Value) {
	c.append(c.Say(Assistant), c.Message(User, append(images, c.textBlock(User, c.sentence()))...))
	c.AskAgain()
}

func shown(count int, label, data string) func(*Conversation) bool {
	return always(func(c *Conversation) {
		for left := count; left > 0; left -= 10 {
			c.Show(slices.Repeat([]*Value{c.ImageBlock(label, data)}, min(left, 10))...)
		}
	})
}

var imageFaults = []Damage{
	{"an image for any model", shown(1, "image/png", PNG(32, 24, 0))},
	{"a mislabelled image", shown(1, "image/jpeg", PNG(32, 24, 0))},
	{"an image labelled jpg", shown(1, "image/jpg", PNG(32, 24, 0))},
	{"a doubled data prefix", only(shown(1, "image/png", "data:image/png;base64,"+PNG(32, 24, 0)), Chat, Responses)},
	{"an empty image", shown(1, "image/png", "")},
	{"bytes that are no image", shown(1, "image/png", "PGh0bWw+NDA0PC9odG1sPg==")},
	{"a very tall image", shown(1, "image/png", PNG(64, 10_400, 0))},
	{"a bitmap", shown(1, "image/bmp", bitmap())},
	{"an image by URL", only(always(func(c *Conversation) {
		c.Show(JSON(`{"type":"image","source":{"type":"url","url":"https://example.com/pot.png"}}`))
	}), Anthropic)},
	{"a heavy image", func(c *Conversation) bool { return c.At("gateway") && shown(1, "image/png", NoisePNG(280))(c) }},
	{"many heavy images", func(c *Conversation) bool { return c.At("gateway") && shown(5, "image/png", NoisePNG(120))(c) }},
	{"a tiny image", shown(1, "image/png", PNG(1, 1, 0))},
	{"many wide images", only(shown(21, "image/png", PNG(2400, 16, 0)), Anthropic)},
	{"too many images", func(c *Conversation) bool {
		count := map[string]int{"azure": 51, "vllm": 5, "anthropic": 101}[c.Provider]
		return count > 0 && shown(count, "image/png", PNG(32, 24, 0))(c)
	}},
	{"an image in a tool message", only(onBlock(Result, func(c *Conversation, b Block) {
		b.Node.Set("content", JSON("[?,?]", c.textBlock(User, c.sentence()), c.picture()))
	}), Chat)},
	{"an image in a function's output", only(onBlock(Result, func(c *Conversation, b Block) {
		b.Node.Set("output", JSON("[?,?]", c.textBlock(User, c.sentence()), c.picture()))
	}), Responses)},
}
