package providertest

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// Damage is one way for a conversation to go wrong.
type Damage struct {
	Name string
	// apply reports whether the conversation had a place for the damage.
	apply func(*Conversation) bool
}

// Breaks are the ways in which clients spoil the structure of a history.
var Breaks = []Damage{
	{"interrupted before a result", onBlock(Result, (*Conversation).interrupt)},
	{"compacted", (*Conversation).compact},
	{"cut at the head", (*Conversation).cutHead},
	{"a call sent twice", onBlock(Call, func(_ *Conversation, b Block) { b.List.Insert(slices.Index(b.List.Items, b.Node)+1, JSON("?", b.Node)) })},
	{"a result sent twice", onBlock(Result, (*Conversation).repeatResult)},
	{"a user message between call and result", onBlock(Result, (*Conversation).interject)},
	{"another provider's ids", (*Conversation).foreignIDs},
	{"a half-saved call", onBlock(Call, (*Conversation).halfSave)},
	{"a call lost", onBlock(Call, (*Conversation).remove)},
	{"a turn split in two", (*Conversation).splitTurn},
	{"the user speaks twice", onTurn(User, func(c *Conversation, t Turn) { c.Messages().Insert(t.Index+1, c.userTurn()) })},
	{"the user speaks after a result", onBlock(Result, (*Conversation).speakAfter)},
	{"the assistant speaks twice", onTurn(Assistant, func(c *Conversation, t Turn) { c.Messages().Insert(t.Index, c.Say(Assistant)) })},
	{"the assistant speaks between call and result", onBlock(Call, func(c *Conversation, b Block) { c.Messages().Insert(b.Turn+1, c.Say(Assistant)) })},
	{"a result arrives late", onBlock(Result, func(c *Conversation, b Block) { c.remove(b); c.append(c.asTurns(b.Node)...) })},
	{"one id for parallel calls", (*Conversation).shareID},
}

// DamageNamed returns one of Breaks or Faults.
func DamageNamed(name string) Damage {
	all := slices.Concat(Breaks, Faults)
	return all[slices.IndexFunc(all, func(d Damage) bool { return d.Name == name })]
}

// Apply does this damage if the conversation has a place for it.
func (d Damage) Apply(c *Conversation) bool {
	if len(c.Turns()) == 0 || !d.apply(c) {
		return false
	}
	c.History = append(c.History, d.Name)
	return true
}

// Suffer does one kind of damage from a list, if there is a place for any.
func (c *Conversation) Suffer(list []Damage) bool {
	start := Evenly(c.t, len(list))
	return slices.ContainsFunc(slices.Concat(list[start:], list[:start]), func(d Damage) bool { return d.Apply(c) })
}

// Mangle does to one value what no client would: drops it, repeats it, gives it
// another type, or puts a copy of some other value in its place.
func (c *Conversation) Mangle() {
	var all, containers []*Value
	for v := range c.Messages().Walk {
		if all = append(all, v); len(v.Items) > 0 {
			containers = append(containers, v)
		}
	}
	if len(containers) == 0 {
		return
	}
	holder := containers[Evenly(c.t, len(containers))]
	at := Evenly(c.t, len(holder.Items))
	other := JSON("?", all[Evenly(c.t, len(all))])
	switch way := Evenly(c.t, 5); {
	case way == 0 && holder.Kind() == Object:
		holder.Delete(holder.Keys[at])
	case way == 0:
		holder.Remove(holder.Items[at])
	case way == 1 && holder.Kind() == Array:
		holder.Insert(at, other)
	case way == 1:
		holder.SetText("role", pick(c, "role", "user", "assistant", "system", "tool", "model", "function"))
	case way == 2:
		holder.Items[at] = other
	case way == 3 && len(holder.Items[at].Items) > 0:
		holder.Items[at] = holder.Items[at].Items[0]
	default:
		holder.Items[at] = JSON(pick(c, "value", `null`, `""`, `[]`, `{}`, `0`, `true`, `"text"`, `[null]`, `[[]]`, `["a"]`))
	}
}

func onAny[T any](c *Conversation, places []T, change func(*Conversation, T)) bool {
	if len(places) > 0 {
		change(c, pick(c, "place", places...))
	}
	return len(places) > 0
}

func onBlock(kind BlockKind, change func(*Conversation, Block)) func(*Conversation) bool {
	return func(c *Conversation) bool { return onAny(c, BlocksOf(c.Turns(), kind), change) }
}

func onTurn(role Role, change func(*Conversation, Turn)) func(*Conversation) bool {
	return func(c *Conversation) bool {
		return onAny(c, slices.DeleteFunc(c.Turns(), func(t Turn) bool { return t.Role != role }), change)
	}
}

// remove takes a block away, with what that leaves empty.
func (c *Conversation) remove(b Block) {
	turn := c.Messages().Items[b.Turn]
	if len(c.Messages().Items) == 1 {
		c.append(c.Say(User))
	}
	if b.List.Remove(b.Node); len(b.List.Items) > 0 {
		return
	}
	if turn.Delete("tool_calls"); turn.Str("content") == "" && len(turn.Get("content").List()) == 0 {
		c.Messages().Remove(turn)
	}
}

func (c *Conversation) interrupt(result Block) {
	if c.chance(2, "the user goes on") {
		c.speakAfter(result)
	}
	c.remove(result)
}

func (c *Conversation) speakAfter(result Block) {
	if !c.resultsAreTurns() && c.chance(2, "in the same turn") {
		result.List.Insert(len(result.List.Items), c.textBlock(User, c.sentence()))
		return
	}
	turns, at := c.Turns(), result.Turn+1
	for at < len(turns) && turns[at].Role == Tool {
		at++
	}
	c.Messages().Insert(at, c.userTurn())
}

// head is the number of system messages at the top.
func (c *Conversation) head() int {
	return max(0, slices.IndexFunc(c.Turns(), func(t Turn) bool { return t.Role != System }))
}

// cut removes some turns, starting at one, and never the last.
func (c *Conversation) cut(from int) bool {
	list := c.Messages()
	if from >= len(list.Items)-1 {
		return false
	}
	list.Items = slices.Delete(list.Items, from, rapid.IntRange(from+1, len(list.Items)-1).Draw(c.t, "cut to"))
	return true
}

func (c *Conversation) cutHead() bool { return c.cut(c.head()) }

func (c *Conversation) compact() bool {
	from := rapid.IntRange(c.head(), len(c.Messages().Items)).Draw(c.t, "cut from")
	if !c.cut(from) {
		return false
	}
	if c.chance(2, "summary") {
		c.Messages().Insert(from, c.Say(User))
	}
	return true
}

func (c *Conversation) repeatResult(result Block) {
	again := JSON("?", result.Node)
	if c.chance(3, "with other output") {
		again = c.resultFor(call{id: result.ID(), name: result.Name})
	}
	if c.resultsAreTurns() || c.chance(2, "in its own turn") {
		c.Messages().Insert(result.Turn+1, c.asTurns(again)...)
	} else {
		result.List.Insert(result.Index+1, again)
	}
}

func (c *Conversation) interject(result Block) {
	if c.resultsAreTurns() || c.chance(2, "in its own turn") {
		c.Messages().Insert(result.Turn, c.userTurn())
	} else {
		result.List.Insert(result.Index, c.textBlock(User, c.sentence()))
	}
}

// The first two collide if punctuation is merely stripped, and the long ones if merely cut.
var foreignIDForms = []string{
	"functions.check_stock:%d", "functions.check_stock|%d", "toolu_01Hq7cVnB2xLm4RtYw9KdE%02d", "%d", "вызов %d/é",
	"ws_81272eedec36d7d4ab9b6dcc8f3b84cca9f2383%d", "call_Ab3|fc_" + strings.Repeat("0f", 40) + "%d",
}

func (c *Conversation) foreignIDs() bool {
	renamed := map[string]string{}
	turns := c.Turns()
	for _, b := range slices.Concat(BlocksOf(turns, Call), BlocksOf(turns, Result)) {
		if id := b.ID(); id != "" {
			if renamed[id] == "" {
				renamed[id] = fmt.Sprintf(pick(c, "id form", foreignIDForms...), len(renamed))
			}
			b.Fields.SetText(b.IDKey, renamed[id])
		}
	}
	for _, turn := range turns {
		for _, detail := range turn.Node.Get("reasoning_details").List() {
			if id := renamed[detail.Str("id")]; id != "" {
				detail.SetText("id", id)
			}
		}
	}
	return len(renamed) > 0
}

// holderOf finds the member of a block whose value is its payload.
func holderOf(b Block) (holder *Value, key string) {
	for v := range b.Node.Walk {
		for name, value := range v.Members {
			if value == b.Payload {
				return v, name
			}
		}
	}
	return nil, ""
}

func setPayload(b Block, payload *Value) {
	holder, key := holderOf(b)
	holder.Set(key, payload)
}

func (c *Conversation) halfSave(call Block) {
	if holder, key := holderOf(call); c.chance(2, "null") {
		holder.Set(key, JSON("null"))
	} else {
		holder.Delete(key)
	}
	for _, p := range Pairs(c.Turns()) {
		if p.Call.Node == call.Node && c.chance(2, "never ran") {
			c.interrupt(p.Result)
		}
	}
}

func (c *Conversation) splitTurn() bool {
	long := slices.DeleteFunc(c.Turns(), func(t Turn) bool { return len(t.Blocks) < 2 || c.resultsAreTurns() })
	return onAny(c, long, func(c *Conversation, t Turn) {
		list, at := t.Blocks[0].List, rapid.IntRange(1, len(t.Blocks)-1).Draw(c.t, "split at")
		c.Messages().Insert(t.Index+1, c.Message(t.Role, list.Items[at:]...))
		list.Items = list.Items[:at]
	})
}

func (c *Conversation) shareID() bool {
	for _, e := range Exchanges(c.Turns()) {
		if calls := BlocksOf(e.Said, Call); len(calls) > 1 && calls[0].ID() != "" {
			results := BlocksOf(e.Replies, Result)
			// Only order is left to tell the results apart.
			if !slices.Equal(idsOf(calls), idsOf(results)) {
				continue
			}
			for _, b := range slices.Concat(calls[1:], results) {
				b.Fields.SetText(b.IDKey, calls[0].ID())
			}
			return true
		}
	}
	return false
}
