package proxy

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/llm-hygiene/llm-hygiene/internal/body"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// The index of a hostile body takes many times the body's size, up to a cap, and
// the in-flight budget does not see it. Repairs of large bodies share indexBudget.
const (
	indexBudget     = 512 << 20
	maxIndexSize    = 128 << 20
	indexPerByte    = 8
	largeRepairSize = 256 << 10
)

// The reasons for leaving a body alone that the proxy finds by itself.
const (
	unknownEncoding repair.SkipReason = "unknown-encoding"
	corruptEncoding repair.SkipReason = "corrupt-encoding"
)

type exchangeKey struct{}

// exchange is one request and its reply. Only the handler's goroutine uses it.
type exchange struct {
	proxy   *Proxy
	request *http.Request
	reply   replyWriter
	// ownHost is the name under which the client reached us.
	ownHost string
	route   *route
	target  providers.Target
	// upstream is known once the transport has the request.
	upstream url.URL
	// uninspected says why the request's body was not looked at.
	uninspected string

	claim *body.Claim
	// wire is the body as it came, plain is that decompressed, and outgoing is
	// what the next send carries. They may be one and the same.
	wire, plain, outgoing *body.Buffer
	// firstReader is the body that the next handler was given.
	firstReader io.Closer
	firstLength int64
	// sentAs is the Content-Encoding that the body came in.
	sentAs string
	client string

	result         repair.Result
	sends, retries int
	spent          time.Duration
	errorBody      []byte
	failure        *failure

	settled bool
	summary summary
}

// prepare makes the request ready to forward.
func (x *exchange) prepare() *failure {
	p, r := x.proxy, x.request
	if p.router == nil {
		x.target.Provider = p.detect(r)
	} else {
		var f *failure
		if x.route, f = p.router.direct(r.URL); f != nil {
			return f
		}
		x.target.Provider, r.Host = x.route.provider, x.route.host
	}
	restoreDroppedHeaders(r, x.route != nil)

	endpoint, hasTranscript := providers.EndpointAt(r.URL.EscapedPath())
	inspect := hasTranscript && r.Method == http.MethodPost && r.Body != nil
	switch {
	case (inspect || x.route != nil) && isSigV4(r):
		return signedRequest
	case isWebSocket(r):
		// OpenAI's SDKs open this socket only when told to, and do not fall back.
		if hasTranscript && endpoint.Dialect == providers.Responses && !isOpenAISDK(r) {
			return uninspectableSocket
		}
		x.uninspected = "websocket"
		return nil
	case !inspect:
		x.uninspected = "no-transcript"
		return nil
	}
	x.target.Endpoint = endpoint
	if err := x.readAndRepair(); err != nil {
		return x.bodyFailure(err)
	}
	if p.mode == Reject && x.result.Changed {
		return needsRepair(x.result.Findings)
	}
	// The client has had its 100 Continue from us.
	delete(r.Header, "Expect")
	if err := x.attachBody(r); err != nil {
		return x.bodyFailure(err)
	}
	x.firstReader, x.firstLength = r.Body, r.ContentLength
	return nil
}

func (x *exchange) readAndRepair() (err error) {
	r := x.request
	x.claim = budget.Claim(x.proxy.limits)
	x.wire, err = x.claim.Read(r.Context(), r.Body, r.ContentLength, func() {
		// Where deadlines are not supported, the upload ends at its next byte.
		_ = http.NewResponseController(x.reply.ResponseWriter).SetReadDeadline(time.Now())
	})
	if err != nil {
		return err
	}
	x.plain, x.outgoing = x.wire, x.wire

	if x.sentAs = strings.Join(r.Header["Content-Encoding"], ","); !body.IsPlain(x.sentAs) {
		x.plain, err = x.claim.Decompress(r.Context(), x.wire, x.sentAs)
		switch {
		case errors.Is(err, body.ErrTooLarge), errors.Is(err, body.ErrBusy), r.Context().Err() != nil:
			return cmp.Or(err, r.Context().Err())
		case errors.Is(err, body.ErrUnknownEncoding):
			x.result = repair.Result{Skipped: unknownEncoding}
			return nil
		case err != nil:
			x.result = repair.Result{Skipped: corruptEncoding, Cause: err}
			return nil
		}
	}
	if x.proxy.retry {
		x.client = clientOf(r)
	}
	var tooDeep error
	_, err = x.rewrite(func(request repair.Request) (result repair.Result, ok bool) {
		result, tooDeep = x.proxy.repairer.Repair(request)
		return result, tooDeep == nil
	})
	return cmp.Or(err, tooDeep)
}

// rewrite runs one repair of the original body within the memory budgets. If it
// succeeds, its result is what the next send carries.
func (x *exchange) rewrite(mend func(repair.Request) (repair.Result, bool)) (ok bool, err error) {
	ctx, original := x.request.Context(), x.plain.Bytes()
	var result repair.Result
	var canceled error
	repaired, err := x.claim.Rewrite(ctx, len(original), func(alloc func(int) []byte) []byte {
		if len(original) > largeRepairSize {
			weight := min(int64(len(original))*indexPerByte, maxIndexSize)
			if canceled = indexMemory.Acquire(ctx, weight); canceled != nil {
				return nil
			}
			defer indexMemory.Release(weight)
			budget.LimitGarbage()
		}
		start := time.Now()
		result, ok = mend(repair.Request{Target: x.target, Body: original, Client: x.client, Buffer: alloc})
		x.spent += time.Since(start)
		if !ok || !result.Changed || x.proxy.mode != Repair {
			return nil
		}
		return result.Body
	})
	if !ok {
		return false, cmp.Or(err, canceled)
	}
	if x.outgoing != x.wire {
		x.outgoing.Release()
	}
	x.result, x.outgoing = result, cmp.Or(repaired, x.wire)
	return true, nil
}

// attachBody gives r its own reader of the outgoing body, and headers to match.
func (x *exchange) attachBody(r *http.Request) (err error) {
	if r.Body, err = x.outgoing.Open(); err != nil {
		return err
	}
	length := len(x.outgoing.Bytes())
	changed := x.outgoing != x.wire
	if changed || r.ContentLength != int64(length) || x.retries > 0 {
		r.Header = r.Header.Clone()
		r.Header["Content-Length"] = []string{strconv.Itoa(length)}
		if changed {
			for _, stale := range []string{"Content-Encoding", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest", "X-Amz-Content-Sha256"} {
				delete(r.Header, stale)
			}
		} else if x.sentAs != "" {
			r.Header["Content-Encoding"] = []string{x.sentAs}
		}
	}
	r.ContentLength, r.TransferEncoding = int64(length), nil
	r.GetBody = x.outgoing.Open
	if length == 0 {
		r.Body, r.GetBody = http.NoBody, func() (io.ReadCloser, error) { return http.NoBody, nil }
	}
	return nil
}

// settle ends the request's part, when the status of the reply is known: from
// here on nothing can be sent again, so the bodies go before the reply streams.
func (x *exchange) settle(status int) {
	if x.settled {
		return
	}
	x.settled = true
	if x.retries > 0 && isSuccess(status) {
		x.proxy.repairer.Remember(x.result)
	}
	x.report(status)
	if x.claim == nil {
		return
	}
	for _, buffer := range []*body.Buffer{x.wire, x.plain, x.outgoing} {
		if buffer != nil {
			buffer.Release()
		}
	}
	x.result, x.errorBody = repair.Result{}, nil
}

func (x *exchange) finish() {
	// With nothing written, net/http answers 200.
	x.settle(http.StatusOK)
	if x.claim != nil {
		x.claim.Close()
	}
}

func isSuccess(status int) bool {
	return status >= http.StatusOK && status < http.StatusMultipleChoices
}

func isSigV4(r *http.Request) bool {
	return strings.HasPrefix(first(r.Header, "Authorization"), "AWS4-") || strings.Contains(r.URL.RawQuery, "X-Amz-Signature=")
}

func isWebSocket(r *http.Request) bool {
	return strings.EqualFold(first(r.Header, "Upgrade"), "websocket") ||
		r.Method == http.MethodConnect && (r.Proto == "websocket" || first(r.Header, ":protocol") == "websocket")
}

func isOpenAISDK(r *http.Request) bool {
	// The Node SDK does not name itself here; what shows is the offer that its socket library makes.
	isNode := r.UserAgent() == "" && strings.Contains(first(r.Header, "Sec-Websocket-Extensions"), "client_max_window_bits")
	return isNode || strings.Contains(r.UserAgent(), "OpenAI/") || first(r.Header, "X-Stainless-Lang") != ""
}

// first is Header.Get for a name that is canonical already.
func first(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
