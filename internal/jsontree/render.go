package jsontree

// SizeHint returns a capacity that AppendTo seldom outgrows.
func (t *Tree) SizeHint() int { return len(t.texts[0]) + t.added + t.added/8 }

// AppendTo appends the text with its edits.
func (t *Tree) AppendTo(dst []byte) []byte {
	src, root := t.texts[0], t.Root()
	dst = append(dst, src[:root.node().start]...)
	dst = root.appendTo(dst)
	return append(dst, src[root.node().end:]...)
}

// Size returns the length of Raw without building it.
func (v Value) Size() int {
	n := v.node()
	if n.flags&edited == 0 {
		return int(n.end - n.start)
	}
	size := len(v.opening()) + len(v.closing())
	for child := range v.Children() {
		comma, prefix := child.leadIn(n)
		size += len(comma) + len(prefix) + child.Size()
	}
	return size
}

func (v Value) appendTo(dst []byte) []byte {
	n := v.node()
	text := v.tree.texts[n.text]
	if n.flags&edited == 0 {
		return append(dst, text[n.start:n.end]...)
	}
	dst = append(dst, v.opening()...)
	for child := v.First(); child.Exists(); child = child.Next() {
		comma, prefix := child.leadIn(n)
		dst = child.appendTo(append(append(dst, comma...), prefix...))
	}
	return append(dst, v.closing()...)
}

// leadIn returns what is written before a value in a container. The first one
// takes its indentation from the container's opening.
func (v Value) leadIn(container *node) (comma, prefix string) {
	prefix = v.prefix(container.kind == Object)
	if v.at == container.first {
		return "", prefix[skipSpace(prefix, 0):]
	}
	return ",", prefix
}

// prefix returns the indentation before a value and, for a member, its key and colon.
func (v Value) prefix(isMember bool) string {
	n := v.node()
	text, from := v.tree.texts[n.text], n.start
	if isMember {
		from = n.key - 1
	}
	return text[spaceBefore(text, from):n.start]
}

// opening returns a container's opening bracket with the indentation of whichever child is first.
func (v Value) opening() string {
	n := v.node()
	text := v.tree.texts[n.text]
	if end := skipSpace(text, int(n.start)+1); n.first != 0 && end < int(n.end)-1 {
		return text[n.start:end]
	}
	return text[n.start : n.start+1]
}

// closing returns a container's closing bracket with its indentation.
func (v Value) closing() string {
	n := v.node()
	text := v.tree.texts[n.text]
	return text[spaceBefore(text, n.end-1):n.end]
}

func spaceBefore(text string, i uint32) uint32 {
	for i > 0 && isSpace(text[i-1]) {
		i--
	}
	return i
}
