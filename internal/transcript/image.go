package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

// Image is a picture anywhere in the transcript.
type Image struct {
	// Node is the image's block. Owner is that block in the view, or the result
	// or document that it stands in; it is nil for an image beside the content.
	Node  jsontree.Value
	Owner *Block
	// Inline is set if the picture is in the body; otherwise URL may say where it is.
	Inline bool
	URL    string
	// Base64 is the data without any "data:" prefix, and MediaType its label.
	Base64, MediaType string
	// Prefixes counts the "data:" prefixes found; WantsPrefix says whether one belongs.
	Prefixes    int
	WantsPrefix bool

	data, label jsontree.Value
	role        Role // of the turn that it stands in
}

// Images returns every image, oldest first.
func (t *Transcript) Images() (found []*Image) {
	for _, turn := range t.Turns {
		for _, block := range turn.Blocks {
			switch block.Kind {
			case Picture:
				found = append(found, t.readImage(block.Node, block))
				found[len(found)-1].role = turn.Role
			case Result, Document:
				found = t.appendNestedImages(found, block, block)
			}
		}
		if t.Dialect == providers.Chat && turn.Role == Assistant {
			for node := range turn.Node.Get("images").Elements() { // what an image model drew
				if t.spelling.readBlock(node).Kind == Picture {
					found = append(found, t.readImage(node, nil))
				}
			}
		}
	}
	return found
}

func (t *Transcript) appendNestedImages(found []*Image, container, owner *Block) []*Image {
	for node := range oneOrMany(t.Nested(container)) {
		switch inner := t.spelling.readBlock(node); {
		case inner.Kind == Picture:
			found = append(found, t.readImage(node, owner))
		case inner.Kind == Document && container == owner:
			document := inner
			found = t.appendNestedImages(found, &document, owner)
		}
	}
	return found
}

func (t *Transcript) readImage(node jsontree.Value, owner *Block) *Image {
	image := &Image{Node: node, Owner: owner, WantsPrefix: t.ResultsAreTurns()}
	image.data, image.label = t.spelling.image(node)
	if !image.data.IsString() {
		return image
	}
	text := image.data.Str()
	for len(text) >= len("data:") && strings.EqualFold(text[:len("data:")], "data:") {
		header, rest, _ := strings.Cut(text[len("data:"):], ",")
		if !strings.HasSuffix(strings.ToLower(header), "base64") {
			return image
		}
		image.MediaType, _, _ = strings.Cut(header, ";")
		image.Prefixes++
		text = rest
	}
	// Base64 has neither a colon nor a dot; a URL or file name has one early on.
	if image.Prefixes == 0 && (strings.ContainsAny(text[:min(len(text), 64)], ":.") || t.Dialect == providers.Anthropic && image.data.Key() == "url") {
		image.URL = text
		return image
	}
	image.Inline, image.Base64 = true, text
	if !image.WantsPrefix {
		if image.MediaType = image.label.Str(); t.Dialect == providers.Converse {
			image.MediaType = "image/" + image.MediaType
		}
	}
	return image
}

// SetImage gives an inline image new data or a new label. withPrefix matters
// only where WantsPrefix: some servers take bare base64 in place of a URL.
func (t *Transcript) SetImage(image *Image, mediaType, base64 string, withPrefix bool) {
	prefix, prefixes := "", 0
	if image.WantsPrefix && withPrefix {
		prefix, prefixes = "data:"+mediaType+";base64,", 1
	}
	if prefixes > 0 || image.Prefixes > 0 || base64 != image.Base64 {
		image.data.Replace(jsontree.Quote(prefix + base64))
	}
	if !image.WantsPrefix && mediaType != image.MediaType {
		t.setImageLabel(image, mediaType)
	}
	image.MediaType, image.Base64, image.Prefixes = mediaType, base64, prefixes
}

func (t *Transcript) setImageLabel(image *Image, mediaType string) {
	holder, key := image.data.Parent(), "media_type"
	switch {
	case t.Dialect == providers.Converse:
		holder, key, mediaType = holder.Parent(), "format", strings.TrimPrefix(mediaType, "image/")
	case image.label.Exists():
		key = image.label.Key()
	case t.Dialect == providers.Gemini:
		key = "mimeType"
	}
	image.label = holder.Set(key, jsontree.Quote(mediaType))
}

// Removable reports whether a note may take the image's place. What the user
// just attached may not go, and some places take nothing but an image.
func (image *Image) Removable() bool {
	return image.Owner != nil && !image.Owner.Attached && image.Owner.Payload != image.Node
}

// ReplaceImage puts a note where a Removable image stands.
func (t *Transcript) ReplaceImage(image *Image, note string) {
	image.Node.Discard()
	owner := image.Owner
	if t.Dialect == providers.Gemini && owner.Kind == Result {
		t.noteInResponse(image, note)
		return
	}
	// These belong to the position in the conversation, not to the picture.
	var kept [][2]string
	for member := range image.Node.Members() {
		if slices.Contains([]string{"cache_control", "thoughtSignature", "thought_signature"}, member.Key()) {
			kept = append(kept, [2]string{member.Key(), member.Raw()})
		}
	}
	image.Node.Replace(t.spelling.text(image.role, jsontree.Quote(note)))
	for _, member := range kept {
		image.Node.Set(member[0], member[1])
	}
	if owner.Node == image.Node {
		owner.Kind, owner.Payload = Text, image.Node.Get("text")
	}
}

// responseNote is what has gone from one Gemini function response. Its parts
// take media only, so the note goes into the response itself.
type responseNote struct {
	result *Block
	parts  map[jsontree.Value]bool
	names  map[string]bool // by which the response may point at them
	quoted string
}

func (t *Transcript) noteInResponse(image *Image, note string) {
	if n := len(t.responseNotes); n == 0 || t.responseNotes[n-1].result != image.Owner {
		t.responseNotes = append(t.responseNotes, responseNote{image.Owner, map[jsontree.Value]bool{}, map[string]bool{}, jsontree.Quote(note)})
	}
	last := t.responseNotes[len(t.responseNotes)-1]
	last.parts[image.Node] = true
	if name := image.data.Parent().Either("displayName", "display_name").Str(); name != "" {
		last.names[name] = true
	}
}

// commitResponseNotes reads each response once, however many images it lost.
func (t *Transcript) commitResponseNotes() {
	for _, note := range t.responseNotes {
		result := note.result
		result.Payload.Walk(func(v jsontree.Value) {
			if v != result.Payload && note.names[v.Get("$ref").Str()] {
				v.Replace(note.quoted)
			}
		})
		function, parts := t.Function(result), t.Nested(result)
		if parts.DeleteFunc(func(part jsontree.Value) bool { return note.parts[part] }); parts.IsEmpty() {
			function.Delete("parts")
		}
		if !result.Payload.IsObject() {
			result.Payload = function.Set("response", `{"output":`+cmp.Or(result.Payload.Raw(), "null")+`}`)
		} else if note.names[result.Payload.Get("$ref").Str()] {
			result.Payload.Delete("$ref")
		}
		result.Payload.Set("removed_image", note.quoted)
	}
	t.responseNotes = nil
}
