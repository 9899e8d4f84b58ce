package fixups

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

var documentName = &Rule{
	Name:    "document-name",
	Summary: "Makes the names of Converse documents legal and distinct.",
	Doc: "Characters other than letters, digits, single spaces and `-()[]` become spaces, and a later document with an earlier one's name is numbered. " +
		"A message with a document and no text gets a few words, which Converse also insists on.",
	Meets: providers.PlainDocumentNames,
	Cures: []string{
		"The «document file name can only contain» alphanumeric characters, whitespace characters, hyphens, parentheses, and square brackets.",
		"Messages can't «contain duplicate document names».",
		"Value at 'messages.N.member.content.N.member.«document.name' failed to satisfy constraint»",
		"A «text block must be included when using documents».",
	},
	Reach: Structural,
	run: func(p *Pass) {
		if p.Dialect != providers.Converse {
			return
		}
		uses := map[string]int{}
		for _, t := range p.Turns {
			captioned := t.Has(transcript.Text) || t.Has(transcript.Result)
			for _, b := range t.Blocks {
				document := b.Node.Get("document")
				renameDocument(p, document, uses)
				for node := range p.Nested(b).Elements() {
					renameDocument(p, node.Get("document"), uses)
				}
				if document.IsObject() && !captioned {
					p.found(t.Node, "a message with only a document was given text")
					t.SetBlocks(append([]*block{p.NewText("(document attached)")}, t.Blocks...))
					captioned = true
				}
			}
		}
	},
}

var illegalInDocumentName = regexp.MustCompile(`[^A-Za-z0-9()\[\]-]+`)

func renameDocument(p *Pass, document value, uses map[string]int) {
	if !document.IsObject() {
		return
	}
	const longest, roomForNumber = 200, 12
	name := document.Get("name").Str()
	stem := cmp.Or(strings.TrimSpace(illegalInDocumentName.ReplaceAllString(name, " ")), "document")
	legal := strings.TrimSpace(stem[:min(len(stem), longest)])
	for first := legal; uses[legal] > 0; {
		uses[first]++
		legal = fmt.Sprintf("%s (%d)", strings.TrimSpace(stem[:min(len(stem), longest-roomForNumber)]), uses[first])
	}
	if uses[legal]++; legal != name {
		p.found(document, "a document's name was made legal and distinct")
		document.Set("name", jsontree.Quote(legal))
	}
}
