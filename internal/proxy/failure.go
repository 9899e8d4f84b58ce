package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/dustin/go-humanize"
	"go.uber.org/zap"

	"github.com/llm-hygiene/llm-hygiene/internal/body"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// statusClientGone is what Caddy records for a request that its client gave up.
const statusClientGone = 499

// failure is an answer of our own. Its message names the cause and the cure.
type failure struct {
	status int
	// reason is a word for the header and the metrics.
	reason  string
	message string
}

var (
	signedRequest = &failure{http.StatusBadRequest, "sigv4", "This request is signed with AWS SigV4, and the signature cannot survive a proxy. " +
		"Use a Bedrock API key instead: set AWS_BEARER_TOKEN_BEDROCK."}
	uninspectableSocket = &failure{http.StatusUpgradeRequired, "websocket", "Transcripts cannot be repaired inside a WebSocket. " +
		"Send the request over HTTP; Codex does so by itself."}
	nothingForwards = &failure{http.StatusNotFound, "unknown-route", "No reverse_proxy of this site takes this path. " +
		"Correct the base URL, or add one after llm_hygiene."}
	clientGone = &failure{statusClientGone, "canceled", "The client closed the request."}
)

func unknownRoute(name string, routes []string) *failure {
	message := fmt.Sprintf("There is no route %.64q. Begin the base URL's path with one of /%s, or add a route with --upstream NAME=URL.",
		"/"+name, strings.Join(routes, ", /"))
	if provider, ok := providers.ByName(name); ok && provider != providers.Other {
		message = fmt.Sprintf("The route /%s has no upstream. Start serve with --upstream %[1]s=URL, or add \"upstream %[1]s URL\" to llm_proxy.", name)
	}
	return &failure{http.StatusNotFound, "unknown-route", message}
}

func needsRepair(findings []repair.Finding) *failure {
	const listed = 20
	var message strings.Builder
	message.WriteString("The transcript needs repair, and the proxy is in reject mode. Mend the client, or use mode repair.")
	for _, finding := range findings[:min(len(findings), listed)] {
		fmt.Fprintf(&message, "\n%s at %s: %s", finding.Rule, finding.Path, finding.Message)
	}
	if len(findings) > listed {
		fmt.Fprintf(&message, "\nand %d more", len(findings)-listed)
	}
	return &failure{http.StatusBadRequest, "needs-repair", message.String()}
}

// bodyFailure explains an error in reading or repairing a body.
func (x *exchange) bodyFailure(err error) *failure {
	limits := x.proxy.limits
	tooLarge := func(limit int64, setting string) *failure {
		return &failure{http.StatusRequestEntityTooLarge, "too-large", fmt.Sprintf(
			"The request body is larger than the proxy's limit of %s, counted after decompression. Shorten the conversation, or raise %s.",
			humanize.IBytes(uint64(limit)), setting)}
	}
	if operators, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(operators.Limit, "request_body's max_size")
	}
	switch {
	case errors.Is(err, body.ErrTooLarge) && limits.Body == limits.InFlight:
		return tooLarge(limits.Body, "max_in_flight (serve --max-in-flight) and max_body_size")
	case errors.Is(err, body.ErrTooLarge):
		return tooLarge(limits.Body, "max_body_size (serve --max-body-size)")
	case errors.Is(err, repair.ErrTooDeep):
		return &failure{http.StatusBadRequest, "too-deep", fmt.Sprintf("The request was not sent: %v. Flatten it, or raise max_depth (serve --max-depth).", err)}
	case errors.Is(err, body.ErrBusy):
		return &failure{http.StatusServiceUnavailable, "busy", fmt.Sprintf(
			"The proxy holds its limit of %s of request bodies, and no room came free in %s. Try again, or raise max_in_flight (serve --max-in-flight).",
			humanize.IBytes(uint64(limits.InFlight)), limits.Wait)}
	case errors.Is(err, body.ErrStalled), errors.Is(err, os.ErrDeadlineExceeded):
		return &failure{http.StatusRequestTimeout, "slow-upload", "The request body arrived too slowly. Send it again."}
	case errors.Is(err, context.Canceled):
		return clientGone
	}
	return &failure{http.StatusBadRequest, "incomplete-body", fmt.Sprintf("The request body could not be read to its end: %v. Check its Content-Length, and send it again.", err)}
}

// handleError answers for a handler after us that failed. Left to Caddy, the
// reply would be empty and the log line would hold the request's headers.
func (x *exchange) handleError(err error) error {
	status, cause := http.StatusInternalServerError, err
	if handlerErr, ok := errors.AsType[caddyhttp.HandlerError](err); ok && handlerErr.StatusCode != 0 {
		status, cause = handlerErr.StatusCode, handlerErr.Err
	}
	if status < http.StatusInternalServerError || x.settled {
		x.settle(status)
		return err
	}
	f := &failure{status, "upstream", fmt.Sprintf("The proxy got no answer from %s: %v. Check the upstream's address and the network, then try again.",
		x.upstreamName(), cause)}
	if cause == nil || x.sends == 0 && status != http.StatusServiceUnavailable && status != http.StatusBadGateway {
		// Some other handler of the operator's, whose error is not ours to word.
		x.settle(status)
		return err
	}
	x.proxy.logger.Error("upstream failed", append(x.logFields(), zap.Int("status", status), zap.Error(cause))...)
	if hasErrorRoutes(x.request) {
		x.failure = f
		x.settle(status)
		return err
	}
	x.fail(f)
	return nil
}

func (x *exchange) upstreamName() string {
	if x.upstream.Host == "" {
		return "the upstream"
	}
	return x.upstream.Host
}

// hasErrorRoutes reports whether the operator has a handle_errors for this site.
func hasErrorRoutes(r *http.Request) bool {
	server, ok := r.Context().Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server)
	if !ok || server.Errors == nil {
		return false
	}
	for _, route := range server.Errors.Routes {
		// A matcher that fails may need the error, which only Caddy supplies.
		if matches, err := route.MatcherSets.AnyMatchWithError(r); matches || err != nil {
			return true
		}
	}
	return false
}

// errorBody is the one shape whose message every SDK shows.
type errorBody struct {
	Type    string      `json:"type"`
	Object  string      `json:"object"`
	Message string      `json:"message"`
	Param   *string     `json:"param"`
	Code    *string     `json:"code"`
	Error   errorDetail `json:"error"`
}

type errorDetail struct {
	Type     string           `json:"type"`
	Message  string           `json:"message"`
	Code     int              `json:"code"`
	Status   string           `json:"status"`
	Param    *string          `json:"param"`
	Findings []repair.Finding `json:"findings,omitempty"`
}

// kind names a status as OpenAI and Anthropic, Google, and AWS do.
func (f *failure) kind() (openAI, google, aws string) {
	switch {
	case f.status == http.StatusNotFound:
		return "not_found_error", "NOT_FOUND", "ResourceNotFoundException"
	case f.status >= http.StatusInternalServerError:
		return "api_error", "UNAVAILABLE", "ServiceUnavailableException"
	}
	return "invalid_request_error", "INVALID_ARGUMENT", "ValidationException"
}

// turnAway answers a request that was not forwarded, and whose body may still be on its way.
func (x *exchange) turnAway(f *failure) {
	const linger = 10 * time.Second
	r := x.request
	if x.wire != nil || r.ContentLength == 0 || r.ProtoMajor != 1 {
		x.fail(f)
		return
	}
	// Or net/http would wait for more of the body before it answers.
	x.reply.Header().Set("Connection", "close")
	x.fail(f)
	// Many clients read the answer only after they have sent everything, and
	// would report a reset connection in its place.
	controller := http.NewResponseController(x.reply.ResponseWriter)
	if f.status != http.StatusRequestTimeout && controller.Flush() == nil && controller.SetReadDeadline(time.Now().Add(linger)) == nil {
		_, _ = io.Copy(io.Discard, r.Body) // however it ends, the connection closes
	}
}

func (x *exchange) fail(f *failure) {
	const maxFindings = 1000
	x.failure = f
	openAI, google, aws := f.kind()
	message := "llm-hygiene: " + f.message
	detail := errorDetail{Type: openAI, Message: message, Code: f.status, Status: google}
	if x.proxy.mode == Reject {
		detail.Findings = x.result.Findings[:min(len(x.result.Findings), maxFindings)]
	}
	x.errorBody, _ = json.Marshal(errorBody{Type: "error", Object: "error", Message: message, Error: detail}) // strings and numbers always encode
	text := x.errorBody                                                                                       // settling clears it

	header := x.reply.Header()
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(text)))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Amzn-Errortype", aws)
	if f.status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	x.reply.WriteHeader(f.status)
	_, _ = x.reply.Write(text) // nobody is left to tell
}
