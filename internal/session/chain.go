package session

import (
	"cmp"
	"slices"
)

// none stands for no entry, which a link spells null.
const none = -1

// claimReach is how many entries may lie between a fragment without an id and
// its child. Parallel tool calls put a few there; a fragment further back is
// more likely one that the session never went on from.
var claimReach = map[Format]int{Pi: 0, ClaudeCode: 64}

// loss is the place of an entry that is gone, and what is known of its parent.
type loss struct {
	next     int    // the index of the first whole entry after it
	previous [2]int // the last whole entry before it, in the main chain and in sidechains
	shown    bool   // a fragment leads to parent
	parent   int
	scrap    bool // it shows nothing, and may never have been an entry
}

// chain mends the links between a session's entries.
type chain struct {
	plan    *plan
	format  Format
	entries []entry        // the whole ones, in the file's order
	index   map[string]int // of the last entry with each id, which is the one that loaders keep
	parents []int          // of each entry, as mended
	trees   trees

	lost      map[string]loss
	unclaimed []loss // losses whose id is not known yet, the latest last
	blind     []loss // every loss whose fragment shows no id, in order
	damaged   bool   // something was lost before the entry at hand
	previous  [2]int
}

// relink points every link to a lost entry at a whole one.
func (p *plan) relink(format Format, all []entry) {
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
	c := &chain{plan: p, format: format, lost: map[string]loss{}, previous: [2]int{none, none}}
	var losses []entry
	c.entries = slices.DeleteFunc(all, func(e entry) bool {
		if e.lost {
			losses = append(losses, e)
		}
		return e.lost || e.format != format
	})
	c.indexEntries()
	for i := range c.entries {
		e := &c.entries[i]
		for ; len(losses) > 0 && losses[0].at < e.at; losses = losses[1:] {
			c.noteLoss(&losses[0], i)
		}
		c.mendParent(i)
		c.claimLogicalParent(i)
		c.previous[c.lane(i)] = i
	}
	c.mendPointers()
	slices.SortStableFunc(p.report.Relinked, func(a, b Relinked) int { return cmp.Compare(a.Line, b.Line) })
}

func (c *chain) indexEntries() {
	c.index = make(map[string]int, len(c.entries))
	c.parents = make([]int, len(c.entries))
	c.trees = newTrees(len(c.entries))
	for i := range c.entries {
		c.index[c.entries[i].id] = i
	}
	for i := range c.entries {
		e := &c.entries[i]
		c.parents[i] = none
		if last := c.index[e.id]; last != i {
			c.trees.join(i, last)
		} else if parent, ok := c.index[e.parent.id]; ok {
			c.parents[i] = parent
			c.trees.join(i, parent)
		}
	}
}

// lane keeps Claude Code's subagents, which may share the file, apart from the
// main conversation.
func (c *chain) lane(i int) int {
	if c.entries[i].sidechain {
		return 1
	}
	return 0
}

// noteLoss works out at once what a lost entry hung from, so that a run of
// several lost entries needs no walk.
func (c *chain) noteLoss(e *entry, next int) {
	c.damaged = true
	l := loss{next: next, previous: c.previous, scrap: e.opaque()}
	if parent, whole := c.index[e.parent.id]; whole {
		l.shown, l.parent = true, parent
	} else if e.parent.id != "" {
		if earlier, ok := c.claim(e.parent.id, next); ok {
			l.shown, l.parent, l.previous = earlier.shown, earlier.parent, earlier.previous
		}
	} else if e.parent.present() {
		l.shown, l.parent = true, none
	}
	if e.id != "" && e.format == c.format {
		c.lost[e.id] = l
		return
	}
	c.blind = append(c.blind, l)
	// A scrap that shows nothing must not hide the fragment beside it.
	if n := len(c.unclaimed); n == 0 || c.unclaimed[n-1].next != next || !l.scrap {
		c.unclaimed = append(c.unclaimed, l)
	}
}

// claim finds the loss behind a missing id. Claude Code writes an entry's
// parent first and its id last, so a fragment seldom shows its id: it takes the
// first missing one that is named soon after it. pi writes them together, so
// there only a fragment right before the entry at next can be meant.
func (c *chain) claim(id string, next int) (loss, bool) {
	if l, ok := c.lost[id]; ok {
		return l, true
	}
	n := len(c.unclaimed) - 1
	for ; n >= 0 && c.unclaimed[n].scrap && c.unclaimed[n].next != next; n-- {
		c.unclaimed = c.unclaimed[:n] // the session went on without naming it
	}
	if n < 0 || next-c.unclaimed[n].next > claimReach[c.format] {
		return loss{}, false
	}
	c.lost[id], c.unclaimed = c.unclaimed[n], c.unclaimed[:n]
	return c.lost[id], true
}

func (c *chain) missing(id string) bool {
	_, whole := c.index[id]
	return id != "" && !whole
}

func (c *chain) mendParent(i int) {
	e := &c.entries[i]
	if !c.missing(e.parent.id) {
		return
	}
	l, ok := c.claim(e.parent.id, i)
	if !ok {
		// Claude Code's entries may continue another file, so there a missing
		// parent is no loss by itself. In pi it hides all that came before.
		if !c.damaged && (c.format == ClaudeCode || i == 0) {
			return
		}
		l = loss{next: i, previous: c.previous}
		c.lost[e.parent.id], c.blind = l, append(c.blind, l)
	}
	target, basis := c.replacement(l, i)
	if last := c.index[e.id]; last == i {
		if target != none && c.trees.first(target) == c.trees.first(i) {
			// The target hangs from this very entry: take what precedes their tree.
			target, basis = orRoot(c.trees.first(i) - 1)
		}
		if c.parents[i] = target; target != none {
			c.trees.join(i, target)
		}
	} else if target != none && c.entries[target].id == e.id {
		target, basis = orRoot(c.trees.first(i) - 1)
	}
	c.point(i, pointer{parentField[c.format], e.parent}, target, basis)
}

// replacement is the entry that stands in for a lost one, seen from entry i.
func (c *chain) replacement(l loss, i int) (int, Basis) {
	if l.shown {
		return l.parent, LostParent
	}
	return orRoot(l.previous[c.lane(i)])
}

func orRoot(previous int) (int, Basis) {
	if previous == none {
		return none, NoPreviousEntry
	}
	return previous, PreviousEntry
}

// point makes a field of entry i name the target.
func (c *chain) point(i int, p pointer, target int, basis Basis) {
	var to *string
	text := "null"
	if target != none {
		to, text = new(c.entries[target].id), c.entries[target].rawID
	} else if p.field == fromField {
		to, text = new("root"), `"root"` // pi's own word for it
	}
	c.plan.edits = append(c.plan.edits, edit{p.at, p.size, text})
	c.plan.report.Relinked = append(c.plan.report.Relinked, Relinked{c.entries[i].line, p.field, p.id, to, basis})
}

// trees groups the entries that are linked to one another, as disjoint sets.
// An entry whose parent is missing is the root of its tree, so linking it makes
// a cycle exactly when the target is in that tree.
type trees []int

func newTrees(n int) trees {
	t := make(trees, n)
	for i := range t {
		t[i] = i
	}
	return t
}

// first returns the earliest entry of i's tree.
func (t trees) first(i int) int {
	for t[i] != i {
		t[i] = t[t[i]]
		i = t[i]
	}
	return i
}

func (t trees) join(a, b int) {
	a, b = t.first(a), t.first(b)
	t[max(a, b)] = min(a, b)
}
