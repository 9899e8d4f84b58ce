package replay

import (
	"context"
	"errors"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/diff"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/send"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/source"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// Outcome is what became of a record.
type Outcome string

// The outcomes.
const (
	Clean    Outcome = "clean"
	Repaired Outcome = "repaired"
	// Skipped requests are left as they are, for a Reason.
	Skipped Outcome = "skipped"
	// Unreadable is a bad line.
	Unreadable Outcome = "unreadable"
	// Unrelated is a HAR entry that is not a request to a model.
	Unrelated Outcome = "unrelated"
)

// Reasons for Skipped beside those of the repairer.
const (
	notChat  repair.SkipReason = "not-a-chat-endpoint"
	tooDeep  repair.SkipReason = "too-deep"
	tooLarge repair.SkipReason = "too-large"
)

// Result is one replayed record. It holds no credential, and its JSON is that of --json.
type Result struct {
	source.Position
	Outcome Outcome           `json:"outcome"`
	Reason  repair.SkipReason `json:"reason,omitempty"`
	// Problem says why the record is Unreadable or Skipped.
	Problem string `json:"problem,omitempty"`

	CustomID string `json:"custom_id,omitempty"`
	URL      string `json:"url,omitempty"`
	Provider string `json:"provider,omitempty"`
	Model    string `json:"model,omitempty"`
	// Client is the first word of the User-Agent.
	Client   string           `json:"client,omitempty"`
	Findings []repair.Finding `json:"findings,omitempty"`

	RecordedStatus int         `json:"recorded_status,omitempty"`
	Sent           *send.Reply `json:"sent,omitempty"`

	// Diff is set for a Repaired request if it is wanted.
	Diff []diff.Row `json:"-"`
	// Line is the request as a line of a capture, if that is wanted.
	Line []byte `json:"-"`
}

func (o Options) replay(ctx context.Context, item source.Item) *Result {
	result := &Result{Position: item.Position}
	recorded, err := item.Request()
	if err == nil {
		err = o.replayRequest(ctx, recorded, result)
	}
	if errors.Is(err, source.ErrUnrelated) {
		result.Outcome = Unrelated
	} else if err != nil {
		*result = Result{Position: item.Position, Outcome: Unreadable, Problem: err.Error()}
	}
	return result
}

func (o Options) replayRequest(ctx context.Context, recorded source.Request, result *Result) (err error) {
	target, isChat := providers.ForURL(recorded.Address)
	if o.Provider != nil {
		target.Provider = o.Provider
	} else if recorded.Provider != "" {
		if target.Provider, err = repair.LookupProvider(label(recorded.Provider)); err != nil {
			return err
		}
	} else if target.Provider == providers.Other && o.Policy.sole != nil {
		target.Provider = o.Policy.sole
	}

	redactor := capture.NewRedactor(recorded.URL, recorded.Header)
	request := repair.Request{Target: target, Body: recorded.Body}
	repaired := repair.Result{Body: recorded.Body, Skipped: notChat}
	if isChat {
		rules := o.Policy.rules(target.Provider)
		var sendable bool
		if repaired, sendable = rules.apply(request); sendable && o.Sender != nil && (repaired.Changed || !o.ChangedOnly) {
			reply := o.Sender.Send(ctx, send.Request{
				Request: request, First: repaired, Repairer: rules.repairer, NoRetry: rules.NoRetry, Recorded: redactor,
			})
			result.Sent, repaired = &reply, reply.Last
		}
	}

	result.describe(recorded, redactor, repaired)
	result.Provider = target.Provider.Name
	wantDiff, wantLine := o.WantDiff && repaired.Changed, o.WantLine && (repaired.Changed || !o.ChangedOnly)
	if !wantDiff && !wantLine {
		return nil
	}
	body := redactor.Body(repaired.Body)
	if wantDiff {
		result.Diff = diff.Compare(redactor.Body(recorded.Body), body)
	}
	if wantLine {
		record := result.record(recorded, redactor)
		record.Body = body
		result.Line, err = record.AppendLine(nil)
	}
	return err
}

func (r *Result) describe(recorded source.Request, redactor *capture.Redactor, repaired repair.Result) {
	switch {
	case repaired.Skipped != "":
		r.Outcome, r.Reason = Skipped, repaired.Skipped
		if repaired.Cause != nil {
			r.Problem = redactor.Text(repaired.Cause.Error())
		}
	case repaired.Changed:
		r.Outcome, r.Findings = Repaired, repaired.Findings
	default:
		r.Outcome = Clean
	}
	r.CustomID, r.URL = redactor.Text(recorded.CustomID), redactor.URL()
	r.Model, r.RecordedStatus = label(redactor.Text(repaired.Model)), recorded.Status
	client, _, _ := strings.Cut(recorded.Header.Get("User-Agent"), " ")
	r.Client = label(redactor.Text(client))
}

// record returns all of a capture's record but the body.
func (r *Result) record(recorded source.Request, redactor *capture.Redactor) capture.Record {
	record := capture.Record{
		Version: capture.Version, Time: recorded.Time.UTC(), URL: r.URL, Provider: r.Provider, Headers: redactor.Headers(),
		CustomID: r.CustomID, Outcome: string(r.Outcome), Findings: r.Findings,
		Status: recorded.Status, Error: redactor.Message(string(recorded.Error)),
	}
	if r.Sent != nil && r.Sent.Sends > 0 {
		record.Status, record.Error = r.Sent.Status, r.Sent.Error
	}
	return record
}

// label keeps a name from a file short enough for a table.
func label(name string) string { return clip(name, 100) }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
