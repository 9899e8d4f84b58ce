package providertest

import (
	"regexp"
	"slices"
	"strings"
)

// Row is one promise about what reaches a provider on the first send. The rows
// are stricter than the providers are known to be.
type Row string

// The rows.
const (
	CompleteCalls     Row = "calls have arguments"
	ImageLimits       Row = "images are within the limits"
	FollowedReasoning Row = "stored reasoning is followed by an assistant item"
	IDFormat          Row = "ids have the provider's form"
	Paired            Row = "each call is followed by its one result"
	MergedUsers       Row = "no two user turns in a row"
	MergedModels      Row = "no two model turns in a row"
	UserFirst         Row = "the user speaks first"
	Signatures        Row = "thought signatures are base64"
)

// Violations returns the rows of the provider matrix that the request breaks.
func (r *Request) Violations() []Row {
	c := &checker{Request: r, turns: r.Turns()}
	claude := r.isClaude() && r.At("anthropic", "vertex", "bedrock")
	anthropic := claude || r.At("anthropic", "minimax")
	signsPrefix := r.Dialect == Anthropic && r.version("claude") >= 51

	var broken []Row
	for row, violated := range map[Row]bool{
		CompleteCalls:     c.hasIncompleteCall(),
		ImageLimits:       c.hasOversizedImage(),
		FollowedReasoning: r.isOpenAI() && c.hasOrphanedReasoning(),
		IDFormat:          c.hasUnfitID(claude),
		Paired:            (anthropic || r.isGoogle() || r.Dialect == Converse) && c.hasUnpaired(),
		MergedUsers:       (anthropic && !signsPrefix || r.isGoogle()) && c.repeats(User),
		MergedModels:      r.isGoogle() && c.repeats(Assistant),
		UserFirst:         r.isGoogle() && c.opensWithModel(),
		Signatures:        c.hasUnfitSignature(),
	} {
		if violated {
			broken = append(broken, row)
		}
	}
	slices.Sort(broken)
	return broken
}

// Incomplete reports whether a call was saved without its arguments.
func (r *Request) Incomplete(call Block) bool {
	if r.Dialect != Gemini || !call.Payload.Missing() {
		return call.Payload.Missing()
	}
	return !slices.ContainsFunc(Pairs(r.Turns()), func(p Pair) bool { return p.Call.Node == call.Node })
}

func (c *checker) hasIncompleteCall() bool {
	return slices.ContainsFunc(BlocksOf(c.turns, Call), c.Incomplete)
}

// hasOversizedImage knows only the limits on a side.
func (c *checker) hasOversizedImage() bool {
	limit := 8000
	switch {
	case c.At("openai", "codex", "groq"):
		return false
	case c.isClaude() && len(BlocksOf(c.turns, Image)) > 20:
		limit = 2000
	case c.At("mistral"):
		limit = 10_000
	case c.At("deepseek"):
		limit = 8192
	case c.At("zai"):
		limit = 6000
	}
	return slices.ContainsFunc(BlocksOf(c.turns, Image), func(b Block) bool {
		p, _ := PictureOf(b)
		return p.side() > limit
	})
}

func (c *checker) hasOrphanedReasoning() bool {
	return !c.Open() && slices.ContainsFunc(BlocksOf(c.turns, Thinking), func(b Block) bool {
		_, followed := c.follower(b.Turn)
		return strings.HasPrefix(b.Node.Str("id"), "rs_") && !followed
	})
}

func (c *checker) hasUnfitID(claude bool) bool {
	var forms []*regexp.Regexp
	switch {
	case c.IsMistral():
		forms = append(forms, mistralID)
	case c.isGoogle():
		forms = append(forms, googleID)
	case claude:
		forms = append(forms, claudeID)
	}
	if c.Dialect == Converse {
		forms = append(forms, bedrockID)
	}
	return slices.ContainsFunc(slices.Concat(BlocksOf(c.turns, Call), BlocksOf(c.turns, Result)), func(call Block) bool {
		optional := c.Dialect == Gemini && call.ID() == ""
		return !optional && (call.Kind == Call || !c.Open()) && slices.ContainsFunc(forms, func(form *regexp.Regexp) bool { return !form.MatchString(call.ID()) })
	})
}

func (c *checker) hasUnpaired() bool {
	if c.Dialect == Gemini || c.Dialect == Converse {
		for _, e := range Exchanges(c.turns) {
			if len(e.Said) == 0 && c.Open() {
				continue
			}
			first := e.Replies[:min(1, len(e.Replies))]
			unanswered, surplus := match(BlocksOf(e.Said, Call), BlocksOf(first, Result))
			if _, late := leadingResults(first); c.Dialect == Converse && late != nil {
				return true
			}
			if len(unanswered)+len(surplus)+len(BlocksOf(e.Replies[len(first):], Result)) > 0 {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(c.pairings(), func(p pairing) bool { return len(p.unanswered)+len(p.surplus) > 0 })
}

func (c *checker) repeats(role Role) bool {
	for i := 1; i < len(c.turns); i++ {
		before, turn := c.turns[i-1], c.turns[i]
		// Google's function responses and Claude's documents on Converse keep apart from the rest.
		apart := c.isGoogle() && before.Has(Result) != turn.Has(Result) ||
			c.Dialect == Converse && before.Has(Result) && slices.ContainsFunc(slices.Concat(before.Blocks, turn.Blocks), func(b Block) bool { return b.Node.Get("document") != nil })
		if before.Role == role && turn.Role == role && !apart {
			return true
		}
	}
	return false
}

func (c *checker) opensWithModel() bool {
	at := slices.IndexFunc(c.turns, func(t Turn) bool { return t.Role != System })
	return at >= 0 && c.turns[at].Role == Assistant && !c.Open()
}

func (c *checker) hasUnfitSignature() bool {
	if c.isGoogle() && c.isClaude() {
		return slices.ContainsFunc(BlocksOf(c.turns, Thinking), func(b Block) bool {
			return !slices.Contains(b.Node.Keys, "thoughtSignature") || !isBase64(b.Node.Str("thoughtSignature"))
		})
	}
	if !c.At("openrouter") || !c.ModelIs("gemini") {
		return false
	}
	for v := range c.Messages().Walk {
		signature := v.Get("thoughtSignature")
		if v.Str("type") == "reasoning.encrypted" {
			signature = v.Get("data")
		}
		if signature != nil && !isBase64(signature.Text()) {
			return true
		}
	}
	return false
}
