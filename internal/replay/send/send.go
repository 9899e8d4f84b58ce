// Package send posts replayed requests as the proxy would, with the user's keys.
package send

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const maxErrorBytes = 64 << 10

// Options configures a Sender.
type Options struct {
	// Upstreams are each NAME=URL for one provider, or URL for all the others.
	Upstreams []string
	// Rate is in sends a second, retries included; 0 is no limit.
	Rate float64
	// Timeout is for one send and its whole reply; 0 is no limit.
	Timeout time.Duration
	Getenv  func(name string) string
	// Transport is http.DefaultTransport if nil.
	Transport http.RoundTripper
}

// Sender is safe for concurrent use.
type Sender struct {
	upstreams map[*providers.Provider]*url.URL
	getenv    func(string) string
	limiter   *rate.Limiter
	client    *http.Client
}

// New checks the options.
func New(options Options) (*Sender, error) {
	upstreams, err := parseUpstreams(options.Upstreams)
	if err != nil {
		return nil, err
	}
	limit := rate.Inf
	if options.Rate > 0 {
		limit = rate.Limit(options.Rate)
	}
	return &Sender{
		upstreams: upstreams,
		getenv:    options.Getenv,
		limiter:   rate.NewLimiter(limit, 1),
		client: &http.Client{
			Transport: options.Transport,
			Timeout:   options.Timeout,
			// A redirect would carry the key to a host that nobody chose.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Request is a recorded request, ready for its first send.
type Request struct {
	repair.Request
	Repairer *repair.Repairer
	First    repair.Result
	NoRetry  bool
	// Recorded knows the recorded URL and headers, and keeps the credentials
	// that the file held out of what is sent.
	Recorded *capture.Redactor
}

// Reply is how a request ended. Its texts hold no credential.
type Reply struct {
	// Status is 0 if there was no reply.
	Status int `json:"status,omitempty"`
	// Sends is 0 if the request was held back.
	Sends int `json:"sends"`
	// Error is the body of a refusal.
	Error string `json:"error,omitempty"`
	// Failure says why there was no reply, or no whole one.
	Failure string `json:"failure,omitempty"`
	// Last is the last body that was sent, with its findings.
	Last repair.Result `json:"-"`
}

// Send posts the request, and again while the repairer knows a cure for the refusal.
func (s *Sender) Send(ctx context.Context, request Request) Reply {
	reply := Reply{Last: request.First}
	address, header, err := s.prepare(request)
	ours := capture.NewRedactor("", header)
	for next, ok := request.First, err == nil; ok; {
		if err = s.limiter.Wait(ctx); err != nil {
			break
		}
		var refusal []byte
		reply.Last, reply.Sends = next, reply.Sends+1
		reply.Status, refusal, err = s.post(ctx, address, header, request.Recorded.Body(next.Body))
		reply.Error = request.Recorded.Message(ours.Message(string(refusal)))
		if ok = err == nil && !request.NoRetry && repair.MayCure(reply.Status) && reply.Sends < repair.MaxSends; ok {
			next, ok = request.Repairer.Retry(request.Request, next, reply.Status, refusal)
		}
	}
	if err != nil {
		reply.Failure = ours.Message(err.Error())
	}
	return reply
}

func (s *Sender) prepare(request Request) (address string, header http.Header, err error) {
	recorded, err := url.Parse(request.Recorded.URL())
	if err != nil {
		return "", nil, err
	}
	provider := request.Target.Provider
	address, typed, err := s.destination(provider, recorded)
	if err != nil {
		return "", nil, err
	}
	header = http.Header{"Content-Type": {"application/json"}}
	// Vertex and Bedrock take the version in the body.
	if request.Target.Dialect == providers.Anthropic && strings.Contains(recorded.Path, "/messages") {
		header.Set("Anthropic-Version", anthropicVersion)
	}
	for name, value := range request.Recorded.Headers() {
		header.Set(name, value)
	}
	if key := s.key(provider); key != "" {
		authorize(header, request.Target, key)
	} else if !typed {
		return "", nil, fmt.Errorf("no key: set %s", strings.Join(keyVariables(provider), " or "))
	}
	return address, header, nil
}

func (s *Sender) post(ctx context.Context, address string, header http.Header, body []byte) (status int, refusal []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	response, err := s.client.Do(request)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the URL, so that like failures are counted together
	}
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		refusal, err = io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	} else {
		_, err = io.Copy(io.Discard, response.Body)
	}
	return response.StatusCode, refusal, err
}
