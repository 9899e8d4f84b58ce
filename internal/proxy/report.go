package proxy

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const (
	reportHeader      = "X-Llm-Hygiene"
	placeholderPrefix = "http.llm_hygiene."
)

// outcome is how a request ended.
type outcome string

const (
	clean       outcome = "clean"
	repaired    outcome = "repaired"
	reported    outcome = "reported"
	revived     outcome = "revived"
	refused     outcome = "refused"
	rejected    outcome = "rejected"
	skipped     outcome = "skipped"
	uninspected outcome = "uninspected"
	declined    outcome = "declined"
	failed      outcome = "failed"
)

// summary is what is left of a request once its bodies are gone.
type summary struct {
	outcome outcome
	reason  string
	dialect providers.Dialect
	model   string
	header  string
	// findings is their number; counts has them by rule.
	findings int
	counts   []repair.RuleCount
}

func (x *exchange) outcome(status int) (_ outcome, reason string) {
	mode, changed := x.proxy.mode, x.result.Changed
	switch {
	case mode == Reject && changed:
		return rejected, ""
	case x.failure == uninspectableSocket:
		return declined, x.failure.reason
	case x.failure != nil:
		return failed, x.failure.reason
	case x.uninspected != "":
		return uninspected, x.uninspected
	case x.retries > 0 && isSuccess(status):
		return revived, ""
	case x.result.Skipped != "":
		return skipped, string(x.result.Skipped)
	case mode == Report && changed:
		return reported, ""
	case status == statusClientGone:
		return failed, clientGone.reason
	case x.retries > 0, isRefusal(status):
		return refused, ""
	case changed:
		return repaired, ""
	}
	return clean, ""
}

// isRefusal leaves out 500, which is seldom about the request.
func isRefusal(status int) bool {
	return repair.MayCure(status) && status != http.StatusInternalServerError
}

// report tells the client, the metrics, the log and the capture file what happened.
func (x *exchange) report(status int) {
	const maxModelLength = 200
	s := &x.summary
	s.outcome, s.reason = x.outcome(status)
	s.dialect = cmp.Or(x.result.Dialect, x.target.Dialect)
	// Cloned, because it may point into a buffer that is about to be reused.
	model := cmp.Or(x.result.Model, x.target.Model)
	s.model = strings.Clone(model[:min(len(model), maxModelLength)])
	if s.findings = len(x.result.Findings); s.findings > 0 {
		s.counts = x.result.Counts()
	}
	if s.header = x.headerValue(); s.header != "" {
		x.reply.Header().Add(reportHeader, s.header)
	}
	x.count()
	x.log(status)
	x.capture(status)
}

func (x *exchange) headerValue() string {
	var items []string
	for _, count := range x.summary.counts {
		items = append(items, count.Rule+"="+strconv.Itoa(count.Count))
	}
	if x.retries > 0 {
		items = append(items, "retry="+strconv.Itoa(x.retries))
	}
	if x.result.Remembered {
		items = append(items, "remembered")
	}
	if x.result.Skipped != "" {
		items = append(items, "skipped="+string(x.result.Skipped))
	}
	if len(items) > 0 && x.proxy.mode != Repair {
		items = append(items, "mode="+string(x.proxy.mode))
	}
	if x.summary.outcome == failed {
		items = append(items, "error="+x.summary.reason)
	}
	return strings.Join(items, ", ")
}

// log writes one line for a request that we changed, would change, or turned away.
func (x *exchange) log(status int) {
	const maxPaths = 10
	s, level := &x.summary, zapcore.InfoLevel
	switch {
	case s.header == "", s.findings == 0 && (s.reason == clientGone.reason || s.reason == "upstream"):
		return
	case s.reason == string(repair.InternalError):
		level = zapcore.ErrorLevel
	case s.outcome == refused, s.outcome == failed:
		level = zapcore.WarnLevel
	}
	entry := x.proxy.logger.Check(level, "request "+string(s.outcome))
	if entry == nil {
		return
	}
	fields := append(x.logFields(),
		zap.Stringer("dialect", s.dialect), zap.String("model", s.model),
		zap.String("outcome", string(s.outcome)), zap.String("report", s.header),
		zap.Int("status", status), zap.Int("sends", x.sends), zap.Duration("repair_time", x.spent))
	if s.findings > 0 {
		var paths []string
		for _, finding := range x.result.Findings[:min(s.findings, maxPaths)] {
			paths = append(paths, finding.Path)
		}
		fields = append(fields, zap.Object("rules", ruleCounts(s.counts)), zap.Strings("paths", paths))
	}
	if level == zapcore.ErrorLevel {
		fields = append(fields, zap.Error(x.result.Cause))
	}
	entry.Write(fields...)
}

// logFields say which client sent what. The query may hold a key, so it is left out.
func (x *exchange) logFields() []zap.Field {
	r := x.request
	return []zap.Field{
		zap.String("provider", x.target.Provider.Name), zap.String("path", originalURL(r).EscapedPath()),
		zap.String("client_ip", clientAddress(r)), zap.String("user_agent", r.UserAgent()),
	}
}

type ruleCounts []repair.RuleCount

func (counts ruleCounts) MarshalLogObject(encoder zapcore.ObjectEncoder) error {
	for _, count := range counts {
		encoder.AddInt(count.Rule, count.Count)
	}
	return nil
}

func (x *exchange) capture(status int) {
	p := x.proxy
	if p.capture == nil || x.plain == nil || !p.captureAll && !x.result.Changed && x.retries == 0 && !repair.MayCure(status) {
		return
	}
	upstream := x.upstream
	if upstream.Host == "" {
		// Nothing was sent, so this is as near as we know.
		upstream = *x.request.URL
		upstream.Scheme, upstream.Host, upstream.User = "https", x.request.Host, nil
		if x.route != nil {
			upstream.Scheme = x.route.scheme
		}
	}
	if upstream.Scheme == "https" {
		upstream.Host = strings.TrimSuffix(upstream.Host, ":443")
	}
	// The writer counts what it drops.
	p.capture.writer.Load().Add(capture.Entry{
		Time: time.Now(), URL: upstream.String(), Provider: x.target.Provider.Name,
		Header: x.request.Header, Body: x.plain.Bytes(), Findings: x.result.Findings,
		Outcome: string(x.summary.outcome), Status: status, Error: x.errorBody,
	})
}

// placeholder gives the values of {http.llm_hygiene.*}, once the reply has begun.
func (x *exchange) placeholder(key string) (any, bool) {
	name, ours := strings.CutPrefix(key, placeholderPrefix)
	if !ours {
		return nil, false
	}
	switch name {
	case "provider":
		return x.target.Provider.Name, true
	case "dialect":
		return x.summary.dialect.String(), true
	case "model":
		return x.summary.model, true
	case "outcome":
		return string(x.summary.outcome), true
	case "reason":
		return x.summary.reason, true
	case "report":
		return x.summary.header, true
	case "findings":
		return x.summary.findings, true
	case "retries":
		return x.retries, true
	case "duration":
		return x.spent, true
	}
	return nil, false
}
