package repair

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	"github.com/llm-hygiene/llm-hygiene/images"
	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/internal/transcript"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

type send bool

const (
	firstSend send = false // consults the memory
	laterSend send = true  // prepares an entry for it
)

// Below this size, checking every string costs too little to put off.
const alwaysStrictSize = 32 << 10

var errNoTranscript = errors.New("the body holds no transcript in the dialect of this endpoint")

// view reads bytes as a string without copying. Nothing that outlives a call
// may point into it: the caller reuses the buffer.
func view(body []byte) string { return unsafe.String(unsafe.SliceData(body), len(body)) }

// attempt builds one body from the original. It fails open.
func (r *Repairer) attempt(req Request, c cure, send send) Result {
	if req.Target.Provider == nil {
		req.Target.Provider = providers.Other
	}
	result := Result{Body: req.Body, Dialect: req.Target.Dialect, cure: c}
	if err := r.mend(req, send, &result); err != nil {
		return Result{Body: req.Body, Dialect: result.Dialect, Model: result.Model, Skipped: reasonFor(err), Cause: err}
	}
	return result
}

func reasonFor(err error) SkipReason {
	if _, ok := errors.AsType[*jsontree.SyntaxError](err); ok {
		return InvalidJSON
	}
	if _, ok := errors.AsType[*jsontree.DuplicateKeyError](err); ok {
		return DuplicateKeys
	}
	switch {
	case errors.Is(err, jsontree.ErrTooManyValues):
		return TooManyValues
	case errors.Is(err, errNoTranscript):
		return NoTranscript
	}
	return InternalError
}

// recoverAsError must be deferred.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a rule failed: %v", cause)
	}
}

func (r *Repairer) mend(req Request, send send, result *Result) (err error) {
	defer recoverAsError(&err)
	tree, err := jsontree.Parse(view(req.Body), r.options.MaxDepth)
	if errors.Is(err, jsontree.ErrTooDeep) {
		return fmt.Errorf("%w: more than %d levels", ErrTooDeep, r.options.MaxDepth)
	} else if err != nil {
		return err
	}
	defer tree.Release()

	// A rule that trips over a string not yet checked is not the one at fault.
	err = func() (err error) {
		defer recoverAsError(&err)
		return r.mendTree(req, tree.Root(), send, result)
	}()
	if r.options.Strict || tree.Edited() || err != nil || len(req.Body) <= alwaysStrictSize {
		if err := tree.CheckStrings(); err != nil {
			return err
		}
	}
	if err != nil || !tree.Edited() {
		result.Findings = nil
		return err
	}
	if err := tree.Conflict(); err != nil {
		return err
	}
	var buffer []byte
	if req.Buffer != nil {
		buffer = req.Buffer(tree.SizeHint())
	} else {
		buffer = make([]byte, 0, tree.SizeHint())
	}
	// One rule may put back what another took out.
	if body := tree.AppendTo(buffer); view(body) != view(req.Body) {
		result.Body, result.Changed = body, true
	} else {
		result.Findings = nil
	}
	return nil
}

func (r *Repairer) mendTree(req Request, body jsontree.Value, send send, result *Result) error {
	if encoded := body.Get("input").Get("invokeModel").Get("body"); req.Target.Envelope == providers.BedrockCount && encoded.IsString() {
		return r.mendEncoded(req, encoded, result)
	}
	var one [1]transcript.Request
	requests := transcript.Locate(one[:0], body, req.Target)
	if len(requests) == 0 && !mayLackTranscript(body, req.Target) {
		return errNoTranscript
	}
	for _, request := range requests {
		if err := r.mendRequest(req, request, len(requests) == 1, send, result); err != nil {
			return err
		}
	}
	return nil
}

// mayLackTranscript knows the requests that are whole without one, such as a stored prompt.
func mayLackTranscript(body jsontree.Value, target providers.Target) bool {
	if target.Dialect == providers.Responses {
		return body.Either("prompt", "previous_response_id").IsSet() || body.Get("conversation").IsSet()
	}
	return target.Envelope != providers.Single && body.IsObject()
}

// mendEncoded serves Bedrock's token counting, which takes an invoke body in base64.
func (r *Repairer) mendEncoded(req Request, encoded jsontree.Value, result *Result) error {
	inner, err := base64.StdEncoding.DecodeString(encoded.Str())
	if err != nil {
		return errNoTranscript
	}
	target := req.Target
	target.Dialect, target.Envelope = providers.Anthropic, providers.BedrockInvoke
	mended := r.attempt(Request{Target: target, Body: inner}, result.cure, laterSend)
	result.Dialect, result.Model, result.cure = mended.Dialect, mended.Model, mended.cure
	for _, finding := range mended.Findings {
		finding.Path = encoded.Path()
		result.Findings = append(result.Findings, finding)
	}
	if mended.Changed {
		encoded.Replace(jsontree.Quote(base64.StdEncoding.EncodeToString(mended.Body)))
	}
	return mended.Cause
}

func (r *Repairer) mendRequest(req Request, request transcript.Request, alone bool, send send, result *Result) error {
	t, err := transcript.Read(request)
	if err != nil {
		return err
	}
	defer t.Release()
	const longestModel = 256
	result.Dialect, result.Model = request.Dialect, strings.Clone(request.Model[:min(len(request.Model), longestModel)])

	asksForError := asksForPrefixError(request.Root)
	result.asksForPrefixError = result.asksForPrefixError || asksForError
	result.horizon = t.Spoken
	if !alone {
		result.horizon = math.MaxInt32
	}
	if memory := r.options.Memory; memory != nil && req.Client != "" && alone && !t.Partial() {
		if send == laterSend {
			result.conversation = identify(req, request.Model, t)
		} else if remembered, ok := memory.recall(req, request.Model, t); ok && (!asksForError || !remembered.prefixMismatch) {
			remembered.structural = remembered.structural || result.cure.structural
			result.cure, result.Remembered = remembered, true
		}
	}

	pass := &fixups.Pass{
		Transcript:     t,
		Policy:         req.Target.Provider.Policy(request.Dialect, request.Model),
		Fitter:         r.options.Images,
		OperatorLimits: images.Limits{MaxSide: r.options.MaxImageSide, MaxBase64: (r.options.MaxImageBytes + 2) / 3 * 4},
		Findings:       result.Findings,
	}
	for index := range result.cure.evidence {
		pass.Prepare(rules[index])
	}
	schedule := r.settings.schedule(req.Target.Provider, &pass.Policy)
	for _, step := range steps {
		switch when := schedule.when(step.index, step.meets); {
		case when == Off:
		case result.cure.blames(step.index):
			pass.Run(step.rule, result.cure.evidence[step.index])
		case when == Always, result.cure.structural && step.rule.JoinsStructuralRepair(&pass.Policy):
			pass.Run(step.rule, fixups.Evidence{})
		}
	}
	t.Commit()
	result.Findings = pass.Findings
	return nil
}

func asksForPrefixError(request jsontree.Value) bool {
	thinking := request.Get("thinking")
	if !thinking.Exists() {
		thinking = request.Get("additionalModelRequestFields").Get("thinking")
	}
	return thinking.Get("block_binding").Get("prefix_mismatch_behavior").Str() == "error"
}
