package repair_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// says reports whether text holds a string, as it is or as it was spelled in JSON.
func says(text string, v *pt.Value) bool {
	return v.Kind() != pt.String || strings.Contains(text, strings.TrimSpace(v.Text())) ||
		strings.Contains(text, strings.Trim(v.Raw, `"`)) || strings.Contains(text, pt.MendSurrogates(strings.Trim(v.Raw, `"`)))
}

// outputOf returns the values that make up a result's output.
func outputOf(result pt.Block) []*pt.Value {
	var output []*pt.Value
	if result.Payload.Kind() == pt.Object || len(result.Inner) == 0 {
		return slices.Collect(result.Payload.Walk)
	}
	for _, inner := range result.Inner {
		output = slices.AppendSeq(output, inner.Node.Get("json").Walk)
	}
	return output
}

var generatedWord = regexp.MustCompile(pt.WordPrefix + `\d+v`)

// keepsText is law 2.
func (c *comparison) keepsText() {
	for _, b := range pt.BlocksOf(c.was, pt.Text) {
		c.must(c.t, says(c.said, b.Payload), "law 2: %s is lost", b.Node.Raw)
	}
}

// keepsContent is law 2 for tool output, instructions and arguments.
func (c *comparison) keepsContent() {
	var content []*pt.Value
	for _, b := range pt.BlocksOf(c.was, pt.Result) {
		content = append(content, outputOf(b)...)
	}
	for _, key := range []string{"system", "instructions", "systemInstruction.parts"} {
		system := c.before.Root.Get(key)
		content = append(content, system, system.Get("0.text"))
	}
	for _, v := range content {
		if v != nil {
			c.must(c.t, says(c.said, v), "law 2: %s is lost", v.Raw)
		}
	}
	for _, call := range pt.BlocksOf(c.was, pt.Call) {
		for _, word := range generatedWord.FindAllString(string(call.Payload.Bytes()), -1) {
			c.must(c.t, strings.Contains(c.said, word), "law 2: the call with %s is lost", word)
		}
	}
}

// keepsOrder is law 2: what the user and the assistant said stays in its order.
func (c *comparison) keepsOrder() {
	rest := strings.Join(c.after.Messages().Strings(), "\x00")
	for _, turn := range c.was {
		for _, b := range turn.Blocks {
			if word := generatedWord.FindString(b.Payload.Text()); b.Kind == pt.Text && turn.Role != pt.System && word != "" {
				var found bool
				_, rest, found = strings.Cut(rest, word)
				c.must(c.t, found, "law 2: %s is out of order", word)
			}
		}
	}
}

// keepsPairs is law 2: an answered call is still answered by its own output.
func (c *comparison) keepsPairs() {
	now := pt.Pairs(c.is)
	for _, old := range pt.Pairs(c.was) {
		word := generatedWord.FindString(string(old.Call.Payload.Bytes()))
		output := generatedWord.FindString(string(old.Result.Payload.Bytes()))
		same := slices.DeleteFunc(slices.Clone(now), func(p pt.Pair) bool { return word == "" || !bytes.Contains(p.Call.Payload.Bytes(), []byte(word)) })
		answered := slices.ContainsFunc(same, func(p pt.Pair) bool { return strings.Contains(p.Result.Node.Raw, output) })
		c.must(c.t, len(same) == 0 || answered, "law 2: the call with %s lost its answer %s", word, output)
	}
}

// keepsImages is laws 2 and 7.
func (c *comparison) keepsImages() {
	was, is := pt.BlocksOf(c.was, pt.Image), pt.BlocksOf(c.is, pt.Image)
	usable := map[string]bool{}
	for _, b := range was {
		if picture, _ := pt.PictureOf(b); picture.Format != "" {
			usable[picture.Base64] = true
		}
	}
	if !c.refusedFor("text-model", "image-count", "too-large", "reported") {
		c.must(c.t, len(is) >= len(usable), "law 2: %d images are left of %d usable ones", len(is), len(usable))
	}
	if len(is) < len(usable) {
		c.must(c.t, strings.Contains(strings.ToLower(strings.ReplaceAll(c.said, "image/", "")), "image "), "law 2: an image went without a note")
	}
	if len(c.was) > 0 && c.was[len(c.was)-1].Role == pt.User {
		attached := slices.DeleteFunc(slices.Clone(c.was[len(c.was)-1].Blocks), func(b pt.Block) bool { return b.Kind != pt.Image })
		c.must(c.t, len(is) >= len(attached), "law 7: an image in the last message is gone")
	}
}

// keepsSignatures is law 2: good reasoning goes only if the provider refuses some,
// or with the rest of its turn.
func (c *comparison) keepsSignatures() {
	if len(c.sends) > 1 || c.last().Remembered || c.before.Dialect == pt.Responses {
		return
	}
	for _, turn := range c.was {
		if !slices.ContainsFunc(turn.Blocks, func(b pt.Block) bool {
			return b.Kind == pt.Text && b.Payload.Text() != "" || b.Kind == pt.Call && !b.Payload.Missing()
		}) {
			continue
		}
		for _, b := range turn.Blocks {
			signature := pt.SignatureOf(b.Node)
			if strings.HasPrefix(signature, "EsABC") && (b.Kind != pt.Call || !b.Payload.Missing()) && !c.before.ModelIs("llama") {
				c.must(c.t, strings.Contains(c.said, signature), "law 2: the signature %s is lost", signature)
			}
		}
	}
}
