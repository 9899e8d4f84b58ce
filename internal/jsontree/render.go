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
	size := len(v.closing())
	for child := range v.Children() {
		size += len(",") + len(child.prefix(n.kind == Object)) + child.Size()
	}
	return max(size, len("[]"))
}

func (v Value) appendTo(dst []byte) []byte {
	n := v.node()
	text := v.tree.texts[n.text]
	if n.flags&edited == 0 {
		return append(dst, text[n.start:n.end]...)
	}
	dst = append(dst, text[n.start])
	for child := v.First(); child.Exists(); child = child.Next() {
		if child.at != n.first {
			dst = append(dst, ',')
		}
		dst = append(dst, child.prefix(n.kind == Object)...)
		dst = child.appendTo(dst)
	}
	return append(dst, v.closing()...)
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
