package proxy

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/llm-hygiene/llm-hygiene/internal/body"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// maxErrorSize bounds a rejection that is held back, compressed or not. Some
// providers quote the whole message that they refuse.
const maxErrorSize = 1 << 20

// send does one round trip of reverse_proxy's. Retrying here, below the
// handlers, runs none of the operator's rewrites or authentication twice, and
// reverse_proxy sees only the final answer. headersUnused says that it has no
// retry matchers, which would read the request's headers afterwards.
func (x *exchange) send(transport http.RoundTripper, attempt *http.Request, headersUnused bool) (*http.Response, error) {
	out := new(*attempt)
	// reverse_proxy encodes attempt for its log lines, and does so only after we return.
	attempt.RequestURI = redactURI(attempt.RequestURI)
	if headersUnused && x.uninspected == "" {
		attempt.Header = nil
	} else {
		attempt.Header = withoutKeys(attempt.Header)
	}
	x.upstream = url.URL{Scheme: out.URL.Scheme, Host: out.URL.Host, Path: out.URL.Path, RawPath: out.URL.RawPath, RawQuery: out.URL.RawQuery}

	if !x.carriesOurBody(out) {
		if x.uninspected != "" {
			x.sends++
		}
		return transport.RoundTrip(out)
	}
	// A handler of the operator's may have wrapped the first reader. Any later
	// attempt, which is the load balancer's, would find that one used up.
	if x.sends > 0 || x.route != nil {
		if err := errors.Join(x.firstReader.Close(), x.attachBody(out)); err != nil {
			return nil, err
		}
	}
	x.sends++
	x.errorBody = nil
	response, err := transport.RoundTrip(out)
	for err == nil && x.holdsBack(response.StatusCode) {
		if x.errorBody = peekError(response); x.errorBody == nil || !x.cure(response.StatusCode) {
			break
		}
		out = new(*out)
		if x.attachBody(out) != nil {
			break
		}
		x.sends++
		retried, failed := transport.RoundTrip(out)
		if failed != nil {
			// The provider's refusal says more than our failure to reach it again.
			break
		}
		_ = response.Body.Close() // read to its end already
		response, x.errorBody = retried, nil
	}
	return response, err
}

// carriesOurBody tells the request that we prepared from another that is made
// on its behalf, such as forward_auth's, or whose body a later handler replaced.
func (x *exchange) carriesOurBody(r *http.Request) bool {
	return x.firstReader != nil && !x.settled && r.Method == http.MethodPost && r.Body != nil && r.ContentLength == x.firstLength
}

func (x *exchange) holdsBack(status int) bool {
	return x.proxy.retry && repair.MayCure(status) || x.proxy.capture != nil && status >= http.StatusBadRequest
}

// cure reports whether there is a new body to send after this refusal.
func (x *exchange) cure(status int) bool {
	if !x.proxy.retry || !repair.MayCure(status) || x.plain == nil {
		return false
	}
	// Without room for another body, the refusal goes to the client.
	ok, _ := x.rewrite(func(request repair.Request) (repair.Result, bool) {
		return x.proxy.repairer.Retry(request, x.result, status, x.errorBody)
	})
	if ok {
		x.retries++
	}
	return ok
}

// peekError returns the decompressed body of a response, or nil if it is too
// long or unreadable. The response can still be read from its start.
func peekError(response *http.Response) []byte {
	if response.ContentLength > maxErrorSize {
		return nil
	}
	raw, err := io.ReadAll(io.LimitReader(response.Body, maxErrorSize+1))
	var rest io.Reader = response.Body
	if err != nil {
		rest = failingReader{err}
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(raw), rest), response.Body}
	if err != nil || len(raw) > maxErrorSize {
		return nil
	}
	decoder, err := body.Decoder(first(response.Header, "Content-Encoding"), bytes.NewReader(raw))
	if err != nil {
		return nil
	}
	defer decoder.Close()
	plain, err := io.ReadAll(io.LimitReader(decoder, maxErrorSize+1))
	if err != nil || len(plain) > maxErrorSize {
		return nil
	}
	return plain
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
