package replay

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/llm-hygiene/llm-hygiene/repair"
)

// A file chooses the names of clients, so only so many are told apart.
const (
	maxClients   = 1000
	otherClients = "(others)"
)

// Counts divides some requests by outcome.
type Counts struct {
	Requests int `json:"requests"`
	Clean    int `json:"clean"`
	Repaired int `json:"repaired"`
	Skipped  int `json:"skipped"`
}

func (c *Counts) add(outcome Outcome) {
	c.Requests++
	switch outcome {
	case Clean:
		c.Clean++
	case Repaired:
		c.Repaired++
	default:
		c.Skipped++
	}
}

// Group is the requests of one provider or one client.
type Group struct {
	Name string `json:"name"`
	Counts
}

// RuleTotal is what one rule did for one provider.
type RuleTotal struct {
	Provider string `json:"provider"`
	Rule     string `json:"rule"`
	Requests int    `json:"requests"`
	Findings int    `json:"findings"`
}

// SkipTotal is how many requests were left alone for one reason.
type SkipTotal struct {
	Reason   repair.SkipReason `json:"reason"`
	Requests int               `json:"requests"`
}

// SendTotal is how many sent requests went from one status to another.
type SendTotal struct {
	Provider string `json:"provider"`
	Recorded string `json:"recorded"`
	Now      string `json:"now"`
	Requests int    `json:"requests"`
}

// Summary is the totals of a replay, each list with its largest entry first.
type Summary struct {
	Counts
	Unreadable int `json:"unreadable"`
	Unrelated  int `json:"unrelated"`
	// Unanswered requests were to be sent and got no whole reply.
	Unanswered int `json:"unanswered"`

	Providers []Group     `json:"providers"`
	Rules     []RuleTotal `json:"rules"`
	Clients   []Group     `json:"clients"`
	Skips     []SkipTotal `json:"skips"`
	Sends     []SendTotal `json:"sends"`
}

// Tally adds up results. Its zero value is ready for use.
type Tally struct {
	totals             Summary
	providers, clients table[Group]
	rules              table[RuleTotal]
	skips              table[SkipTotal]
	sends              table[SendTotal]
}

// A table finds each row by its value with all counts at zero.
type table[Row comparable] struct {
	index map[Row]int
	rows  []Row
}

func (t *table[Row]) row(blank Row) *Row {
	at, ok := t.index[blank]
	if !ok {
		if t.index == nil {
			t.index = map[Row]int{}
		}
		at, t.rows = len(t.rows), append(t.rows, blank)
		t.index[blank] = at
	}
	return &t.rows[at]
}

func (t *table[Row]) sorted(compare func(a, b Row) int) []Row {
	rows := append([]Row{}, t.rows...)
	slices.SortFunc(rows, compare)
	return rows
}

// Add counts a result.
func (t *Tally) Add(r *Result) {
	switch r.Outcome {
	case Unreadable:
		t.totals.Unreadable++
		return
	case Unrelated:
		t.totals.Unrelated++
		return
	case Skipped:
		t.skips.row(SkipTotal{Reason: r.Reason}).Requests++
	}
	t.totals.add(r.Outcome)
	t.providers.row(Group{Name: r.Provider}).add(r.Outcome)
	if client := (Group{Name: r.Client}); client.Name != "" {
		if _, known := t.clients.index[client]; !known && len(t.clients.rows) >= maxClients {
			client.Name = otherClients
		}
		t.clients.row(client).add(r.Outcome)
	}
	for _, count := range (repair.Result{Findings: r.Findings}).Counts() {
		rule := t.rules.row(RuleTotal{Provider: r.Provider, Rule: count.Rule})
		rule.Requests++
		rule.Findings += count.Count
	}
	if r.Sent != nil {
		recorded, now := r.Statuses()
		t.sends.row(SendTotal{Provider: r.Provider, Recorded: recorded, Now: now}).Requests++
		if r.Sent.Failure != "" {
			t.totals.Unanswered++
		}
	}
}

// Statuses returns the recorded status and the new one, in words where there is none.
func (r *Result) Statuses() (recorded, now string) {
	recorded = "none"
	if r.RecordedStatus != 0 {
		recorded = strconv.Itoa(r.RecordedStatus)
	}
	switch {
	case r.Sent == nil || r.Sent.Sends == 0:
		return recorded, "not sent"
	case r.Sent.Status == 0:
		return recorded, "no reply"
	}
	return recorded, strconv.Itoa(r.Sent.Status)
}

// Counts returns the totals so far.
func (t *Tally) Counts() Counts { return t.totals.Counts }

// Summary returns the totals.
func (t *Tally) Summary() Summary {
	byRepairs := func(a, b Group) int {
		return cmp.Or(b.Repaired-a.Repaired, b.Requests-a.Requests, cmp.Compare(a.Name, b.Name))
	}
	s := t.totals
	s.Providers, s.Clients = t.providers.sorted(byRepairs), t.clients.sorted(byRepairs)
	s.Rules = t.rules.sorted(func(a, b RuleTotal) int {
		return cmp.Or(b.Requests-a.Requests, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Provider, b.Provider))
	})
	s.Skips = t.skips.sorted(func(a, b SkipTotal) int { return cmp.Or(b.Requests-a.Requests, cmp.Compare(a.Reason, b.Reason)) })
	s.Sends = t.sends.sorted(func(a, b SendTotal) int {
		return cmp.Or(b.Requests-a.Requests, cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Recorded, b.Recorded), cmp.Compare(a.Now, b.Now))
	})
	return s
}
