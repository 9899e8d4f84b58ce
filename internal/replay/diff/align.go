package diff

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

func identities[T interface{ identity() string }](items []T) []string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = item.identity()
	}
	return ids
}

// align returns the ranges that differ. The library stops looking for matches
// after about a hundred edits, and a repair may touch thousands of turns, so it
// is given only the stretches between anchors.
func align(a, b []string) (changes []lcs.Diff) {
	i, j := 0, 0
	for _, next := range append(anchors(a, b), anchor{len(a), len(b)}) {
		if !slices.Equal(a[i:next.a], b[j:next.b]) {
			for _, d := range lcs.DiffLines(a[i:next.a], b[j:next.b]) {
				changes = append(changes, lcs.Diff{Start: i + d.Start, End: i + d.End, ReplStart: j + d.ReplStart, ReplEnd: j + d.ReplEnd})
			}
		}
		i, j = next.a+1, next.b+1
	}
	return changes
}

type anchor struct{ a, b int }

// anchors pairs, in order, the items that are as frequent in a as in b, and
// returns the longest sequence of pairs that do not cross.
func anchors(a, b []string) []anchor {
	type places struct{ a, b []int }
	seen := make(map[string]*places, len(a))
	ofItem := make([]*places, len(a))
	for i, text := range a {
		if ofItem[i] = seen[text]; ofItem[i] == nil {
			ofItem[i] = &places{}
			seen[text] = ofItem[i]
		}
		ofItem[i].a = append(ofItem[i].a, i)
	}
	for j, text := range b {
		if p := seen[text]; p != nil {
			p.b = append(p.b, j)
		}
	}

	type link struct {
		anchor
		previous *link
	}
	var tails []*link // the best end for a sequence of each length
	for i, p := range ofItem {
		if len(p.a) != len(p.b) {
			continue
		}
		l := &link{anchor: anchor{i, p.b[0]}}
		p.a, p.b = p.a[1:], p.b[1:]
		length := sort.Search(len(tails), func(k int) bool { return tails[k].b > l.b })
		if length > 0 {
			l.previous = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, nil)
		}
		tails[length] = l
	}
	sequence := make([]anchor, len(tails))
	if len(tails) > 0 {
		for k, l := len(tails)-1, tails[len(tails)-1]; l != nil; k, l = k-1, l.previous {
			sequence[k] = l.anchor
		}
	}
	return sequence
}
