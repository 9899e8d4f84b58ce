package providertest

import "slices"

// Exchange is a run of assistant turns and the replies up to the next one. The
// first of a history may have no assistant turns.
type Exchange struct{ Said, Replies []Turn }

// Exchanges groups turns.
func Exchanges(turns []Turn) []Exchange {
	var all []Exchange
	for i, turn := range turns {
		if i == 0 {
			all = append(all, Exchange{})
		} else if last := &all[len(all)-1]; turn.Role == Assistant && len(last.Replies) > 0 {
			if len(last.Said) > 0 && !slices.ContainsFunc(last.Replies, interrupts) {
				last.Said, last.Replies = append(last.Said, last.Replies...), nil
			} else {
				all = append(all, Exchange{})
			}
		}
		if last := &all[len(all)-1]; turn.Role == Assistant {
			last.Said = append(last.Said, turn)
		} else {
			last.Replies = append(last.Replies, turn)
		}
	}
	return all
}

// interrupts is false for a Responses item that is nobody's.
func interrupts(turn Turn) bool {
	return turn.Role != Nobody && turn.Node.Str("type") != "additional_tools"
}

// leadingResults splits the results of some turns at their first other block.
func leadingResults(turns []Turn) (leading, late []Block) {
	ended := false
	for _, turn := range turns {
		ended = ended || turn.Role == System
		for _, b := range turn.Blocks {
			switch {
			case b.Kind != Result:
				ended = ended || b.Node.Get("cachePoint") == nil
			case ended:
				late = append(late, b)
			default:
				leading = append(leading, b)
			}
		}
	}
	return leading, late
}

// Pair is a call and its result.
type Pair struct{ Call, Result Block }

// Pairs returns the calls that are answered in their own exchange.
func Pairs(turns []Turn) []Pair {
	var all []Pair
	for _, e := range Exchanges(turns) {
		pairs, _, _ := pair(BlocksOf(e.Said, Call), BlocksOf(e.Replies, Result))
		all = append(all, pairs...)
	}
	return all
}

// pair goes by id and then, where a side has none, by name and order.
func pair(calls, results []Block) (pairs []Pair, unanswered, surplus []Block) {
	unanswered, surplus = slices.Clone(calls), slices.Clone(results)
	for _, fits := range []func(call, result Block) bool{
		func(call, result Block) bool { return call.ID() != "" && call.ID() == result.ID() },
		func(call, result Block) bool {
			return (call.ID() == "" || result.ID() == "") && (result.Name == call.Name || result.Name == "" && call.ID() == result.ID())
		},
	} {
		surplus = slices.DeleteFunc(surplus, func(result Block) bool {
			at := slices.IndexFunc(unanswered, func(call Block) bool { return fits(call, result) })
			if at >= 0 {
				pairs = append(pairs, Pair{unanswered[at], result})
				unanswered = slices.Delete(unanswered, at, at+1)
			}
			return at >= 0
		})
	}
	return pairs, unanswered, surplus
}

func match(calls, results []Block) (unanswered, surplus []Block) {
	_, unanswered, surplus = pair(calls, results)
	return unanswered, surplus
}

func idsOf(blocks []Block) []string {
	var ids []string
	for _, b := range blocks {
		ids = append(ids, b.ID())
	}
	return ids
}

// firstRepeat returns the index of the first name that came before, or -1.
func firstRepeat(names []string) int {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return i
		}
	}
	return -1
}
