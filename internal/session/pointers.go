package session

import "sort"

// claimLogicalParent lets Claude Code's compaction boundary, whose parent is
// null, name the fragment right before it.
func (c *chain) claimLogicalParent(i int) {
	if n := len(c.unclaimed); n == 0 || c.unclaimed[n-1].next != i {
		return
	}
	for _, p := range c.entries[i].pointers {
		if p.field == logicalParentField && c.missing(p.id) {
			c.claim(p.id, i)
		}
	}
}

// mendPointers mends the fields other than the parent. In a healthy session
// they may name entries that a fork left behind, so only those that name a
// known loss change.
func (c *chain) mendPointers() {
	if len(c.lost) == 0 && len(c.blind) == 0 {
		return
	}
	labels := labels{taken: map[string]bool{}, moved: map[string]int{}}
	for i := range c.entries {
		for _, p := range c.entries[i].pointers {
			if p.field == targetField {
				labels.taken[p.id] = true
			}
		}
	}
	paths := newAncestry(c.parents)
	for i := range c.entries {
		for _, p := range c.entries[i].pointers {
			l, ok := c.lossOf(p, i)
			if !ok {
				continue
			}
			target, basis := c.replacement(l, i)
			switch p.field {
			case firstKeptField:
				// What came before the lost entry is in the summary already.
				target, basis = paths.earliestFrom(i, l.next), NextEntry
			case targetField:
				if free := labels.move(c.entries, p.id, target, i); free != target {
					target, basis = free, OwnEntry
				}
			}
			if target == i {
				basis = OwnEntry
			}
			c.point(i, p, target, basis)
		}
	}
}

func (c *chain) lossOf(p pointer, i int) (loss, bool) {
	if !c.missing(p.id) {
		return loss{}, false
	}
	if l, ok := c.lost[p.id]; ok || p.field != firstKeptField {
		return l, ok
	}
	// Several entries may have gone without a trace. Left dangling, this field
	// would hide every entry that the compaction kept.
	n := sort.Search(len(c.blind), func(n int) bool { return c.blind[n].next > i })
	if n == 0 {
		return loss{}, false
	}
	return c.blind[n-1], true
}

// labels moves the labels of lost entries without displacing any other: pi
// keeps one label for each entry.
type labels struct {
	taken map[string]bool
	moved map[string]int
}

// move returns the entry that takes over the labels of a lost one: the wanted
// entry if it is free, else the first of those labels itself.
func (l labels) move(entries []entry, lost string, wanted, label int) int {
	if target, ok := l.moved[lost]; ok {
		return target
	}
	if wanted == none || l.taken[entries[wanted].id] {
		wanted = label
	}
	l.moved[lost], l.taken[entries[wanted].id] = wanted, true
	return wanted
}

// ancestry climbs from an entry towards its root in logarithmic time, by a
// second, longer link at each entry. It follows only links to earlier entries.
type ancestry []struct{ parent, jump, depth int }

func newAncestry(parents []int) ancestry {
	a := make(ancestry, len(parents))
	for i, parent := range parents {
		if parent == none || parent >= i {
			a[i].parent, a[i].jump = i, i
			continue
		}
		a[i].parent, a[i].jump, a[i].depth = parent, parent, a[parent].depth+1
		if up := a[a[parent].jump]; a[parent].depth-up.depth == up.depth-a[up.jump].depth {
			a[i].jump = up.jump
		}
	}
	return a
}

// earliestFrom returns i's earliest ancestor at or after the index from, or i.
func (a ancestry) earliestFrom(i, from int) int {
	for a[i].parent != i && a[i].parent >= from {
		if a[i].jump >= from {
			i = a[i].jump
		} else {
			i = a[i].parent
		}
	}
	return i
}
