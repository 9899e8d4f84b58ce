package repair_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// comparison holds a request before and after its repair, for the laws to judge.
type comparison struct {
	*trip
	t             failer
	before, after *pt.Request
	was, is       []pt.Turn
	// said is every string of the repaired body, decoded.
	said string
}

// obeysLaws checks the last send against the laws that hold for any repair.
func (tr *trip) obeysLaws(t failer) {
	t.Helper()
	result := tr.last()
	tr.must(t, result.Skipped == "", "the body was skipped: %v", result.Cause)
	tr.reportsTruly(t)
	if !result.Changed {
		return
	}
	c := tr.compare(t)
	c.keepsWhatWasAsked()
	c.keepsSpelling()
	c.keepsUnknowns()
	c.keepsText()
	c.keepsContent()
	c.keepsOrder()
	c.keepsPairs()
	c.keepsImages()
	c.keepsSignatures()
	c.cleansUp()
}

func (tr *trip) everySendObeysLaws(t failer) {
	t.Helper()
	for i := range tr.sends {
		soFar := *tr
		soFar.sends = tr.sends[:i+1]
		soFar.obeysLaws(t)
	}
}

func (tr *trip) compare(t failer) *comparison {
	after, err := pt.Read(tr.url, tr.last().Body)
	tr.must(t, err == nil, "law 3: the result is not JSON")
	c := &comparison{trip: tr, t: t, before: pt.MustRead(tr.url, tr.body), after: after}
	c.was, c.is, c.said = c.before.Turns(), after.Turns(), strings.Join(after.Body.Strings(), "\x00")
	return c
}

var ruleName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

func (tr *trip) reportsTruly(t failer) {
	result := tr.last()
	tr.must(t, result.Changed != bytes.Equal(result.Body, tr.body), "Changed is %v, which is untrue", result.Changed)
	tr.must(t, result.Changed == (len(result.Findings) > 0), "Changed is %v with %d findings", result.Changed, len(result.Findings))
	if !result.Changed {
		return
	}
	original, _ := pt.Parse(tr.body)
	for _, finding := range result.Findings {
		tr.must(t, ruleName.MatchString(finding.Rule) && finding.Message != "", "a malformed finding: %+v", finding)
		tr.must(t, finding.Path == "" || original.Get(finding.Path) != nil, "a finding's path is not in the original: %+v", finding)
		tr.must(t, !strings.Contains(finding.Message, pt.WordPrefix), "a finding quotes content: %+v", finding)
	}
}

// The parts of a request that repairs are about.
var repairable = []string{
	"messages", "input", "contents", "request", "tools", "toolConfig", "cache_control",
	"system", "instructions", "systemInstruction", "system_instruction",
}

// keepsWhatWasAsked is law 7.
func (c *comparison) keepsWhatWasAsked() {
	asked := func(r *pt.Request) (members []string) {
		for _, object := range slices.Compact([]*pt.Value{r.Body, r.Root}) {
			for key, value := range object.Members {
				if !slices.Contains(repairable, key) {
					members = append(members, key+":"+value.Raw)
				}
			}
		}
		for _, tool := range r.Tools() {
			if !slices.Contains(members, tool.Str("name")) {
				members = append(members, tool.Str("name"))
			}
		}
		return members
	}
	before, after := asked(c.before), asked(c.after)
	c.must(c.t, slices.Equal(before, after), "law 7: asked for %q, sent %q", before, after)
}

// meaning is the same for values that differ only in spelling and key order.
func meaning(v *pt.Value) string {
	var decoded any
	decoder := json.NewDecoder(strings.NewReader(v.Raw))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded) // it has been parsed before
	encoded, _ := json.Marshal(decoded)
	return string(encoded)
}

func pieces(r *pt.Request, turns []pt.Turn) []*pt.Value {
	all := r.Tools()
	for _, turn := range turns {
		all = append(all, turn.Node)
		for _, b := range turn.Blocks {
			if all = append(all, b.Node); b.Payload != nil {
				all = append(all, b.Payload)
			}
		}
	}
	return all
}

// keepsSpelling is law 1: what means the same as before is spelled as before.
func (c *comparison) keepsSpelling() {
	unmatched := func(these []*pt.Value, other []byte) []*pt.Value {
		return slices.DeleteFunc(these, func(piece *pt.Value) bool { return bytes.Contains(other, []byte(piece.Raw)) })
	}
	gone := map[string]string{}
	for _, piece := range unmatched(pieces(c.before, c.was), c.last().Body) {
		gone[meaning(piece)] = piece.Raw
	}
	for _, piece := range unmatched(pieces(c.after, c.is), c.body) {
		// A lone surrogate decodes as its replacement does.
		// A turn that was merged into an empty one has moved into other braces.
		merged := piece.Get("role") != nil && slices.ContainsFunc(c.was, isEmpty)
		if means := meaning(piece); !merged && !strings.ContainsRune(means, '\uFFFD') {
			c.must(c.t, gone[means] == "", "law 1: %s was respelled as %s", gone[means], piece.Raw)
		}
	}
}

func isEmpty(turn pt.Turn) bool {
	return !slices.ContainsFunc(turn.Blocks, func(b pt.Block) bool { return b.Kind != pt.Text || b.Payload.Text() != "" })
}

var refusesAField = regexp.MustCompile(`Extra inputs|is unsupported|Unknown (name|parameter)`)

// keepsUnknowns is law 1: what nobody knows is carried whole.
func (c *comparison) keepsUnknowns() {
	// If the field that such an error names is not there, any other may be meant.
	if slices.ContainsFunc(c.refusals, func(r *pt.Refusal) bool { return r.Fault == "reported" && refusesAField.MatchString(r.Message) }) {
		return
	}
	// A string has no place for the fields of the parts that it joins.
	if c.refusedFor("content-not-string") {
		return
	}
	for v := range c.before.Body.Walk {
		// An empty turn may go, and takes its fields along.
		if slices.ContainsFunc(c.was, func(turn pt.Turn) bool { return turn.Node == v && isEmpty(turn) }) {
			continue
		}
		for key, value := range v.Members {
			if key == "type" && value.Text() == pt.UnknownPrefix {
				value = v
			} else if !strings.HasPrefix(key, pt.UnknownPrefix) {
				continue
			}
			c.must(c.t, bytes.Contains(c.last().Body, []byte(value.Raw)), "law 1: the unknown %s is gone", value.Raw)
		}
	}
}

const unpairedResult = "a result without its call"

// untidiness counts the things that a careless repair leaves behind.
func untidiness(turns []pt.Turn) map[string]int {
	counts := map[string]int{}
	for _, turn := range turns {
		if turn.Node.Get("tool_calls").Kind() == pt.Array && !turn.Has(pt.Call) {
			counts["an empty tool_calls"]++
		}
		if isEmpty(turn) {
			counts["an empty turn"]++
		}
		for i, b := range turn.Blocks {
			if i > 0 && b.Kind == pt.Thinking && turn.Blocks[i-1].Kind == pt.Thinking && b.Node.Str("type") != "" {
				counts["adjacent thinking"]++
			}
		}
		ids := []string{""}
		for _, call := range turn.Of(pt.Call) {
			ids = append(ids, call.ID())
		}
		for _, detail := range turn.Node.Get("reasoning_details").List() {
			if detail.Str("format") == "google-gemini-v1" && !slices.Contains(ids, detail.Str("id")) {
				counts["a reasoning detail without its call"]++
			}
		}
	}
	counts[unpairedResult] = len(pt.BlocksOf(turns, pt.Result)) - len(pt.Pairs(turns))
	return counts
}

// cleansUp is law 3.
func (c *comparison) cleansUp() {
	before := untidiness(c.was)
	for mess, count := range untidiness(c.is) {
		if c.before.Open() && mess == unpairedResult {
			continue
		}
		c.must(c.t, count <= before[mess], "law 3: the repair leaves %s", mess)
	}
}

// isStable is law 4.
func (tr *trip) isStable(t failer, repairer *repair.Repairer) {
	t.Helper()
	if tr.last().Changed {
		again := firstSend(t, repairer, tr.url, tr.last().Body)
		tr.must(t, !again.last().Changed, "law 4: a second repair gives %v: %.6000s", again.last().Counts(), again.last().Body)
	}
}

// isMinimalAndValid is laws 1 and 3 for a first send with the default options.
func (tr *trip) isMinimalAndValid(t failer) {
	t.Helper()
	before := pt.MustRead(tr.url, tr.body)
	rows, refusals := before.Violations(), before.Refusals()
	// Only these may repair more than their rows before a rejection.
	if !before.At("anthropic", "gemini", "gemini-cli", "antigravity", "vertex", "bedrock", "mistral", "openrouter", "minimax") && !before.IsMistral() {
		refusals = nil
	}
	if !tr.last().Changed {
		tr.must(t, rows == nil, "law 3: the request still breaks %q", rows)
		return
	}
	tr.must(t, len(rows)+len(refusals) > 0 || hasFlawedImage(before), "law 1: a request that needs no repair was changed")
	after := pt.MustRead(tr.url, tr.last().Body)
	tr.must(t, after.Violations() == nil, "law 3: the result breaks %q", after.Violations())
	// The matrix drops a call without input even where llama.cpp fills one in. The
	// turns that then meet cost a retry, which endure checks.
	filledIn := before.At("llama.cpp") && before.Dialect == pt.Anthropic && slices.Contains(rows, pt.CompleteCalls)
	if len(before.Refusals()) == 0 && !filledIn {
		for _, refusal := range after.Refusals() {
			tr.must(t, false, "law 1: the repair spoils a request that works: %s", refusal.Message)
		}
	}
}

// hasFlawedImage reports an image that the providers of the matrix get mended at once.
func hasFlawedImage(r *pt.Request) bool {
	return !r.At("openai", "codex", "azure", "other", "gateway") && slices.ContainsFunc(pt.BlocksOf(r.Turns(), pt.Image), func(b pt.Block) bool {
		picture, inline := pt.PictureOf(b)
		return inline && (picture.Label != "image/"+picture.Format || picture.Format == "bmp")
	})
}
