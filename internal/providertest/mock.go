package providertest

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Mock is an http.Handler that answers as one provider would: with its refusal,
// or with Reply in the dialect of the path, streamed if the request asks for that.
// Set its fields before the first request.
type Mock struct {
	// Origin is the provider that is played, as in https://api.anthropic.com.
	// The mock never connects to it.
	Origin string
	// Judge replaces Check. It is given Origin plus the request's path and query.
	Judge func(url string, body []byte) *Refusal
	// Reply is the assistant's answer; DefaultReply if empty.
	Reply string
	// URL is where Start has the mock listen.
	URL string

	mu       sync.Mutex
	received []Received
}

// DefaultReply is what a Mock says unless told otherwise.
const DefaultReply = "Hello from the mock."

// Received is one request to a Mock.
type Received struct {
	Method string
	// URI is the path and query.
	URI    string
	Header http.Header
	Body   []byte
	// Refusal is nil if the request was accepted.
	Refusal *Refusal
}

// Start serves a mock of the provider at origin on loopback until the test ends.
func Start(t testing.TB, origin string) *Mock {
	return (&Mock{Origin: origin}).Start(t)
}

// Start serves the mock on loopback until the test ends, and returns it.
func (m *Mock) Start(t testing.TB) *Mock {
	server := httptest.NewUnstartedServer(m)
	// The AWS SDK for JavaScript speaks h2c.
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Received returns the requests so far, oldest first.
func (m *Mock) Received() []Received {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.received)
}

// Take returns the requests so far and forgets them.
func (m *Mock) Take() []Received {
	m.mu.Lock()
	defer m.mu.Unlock()
	received := m.received
	m.received = nil
	return received
}

func (m *Mock) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	judge := m.Judge
	if judge == nil {
		judge = Check
	}
	got := Received{Method: req.Method, URI: req.URL.RequestURI(), Header: req.Header.Clone(), Body: body}
	if req.Method == http.MethodPost {
		got.Refusal = judge(m.Origin+got.URI, body)
	}
	m.mu.Lock()
	m.received = append(m.received, got)
	m.mu.Unlock()

	r, _ := Read(m.Origin+got.URI, body)
	w.Header().Set("Content-Type", "application/json")
	if got.Refusal == nil {
		reply{w, r, cmp.Or(m.Reply, DefaultReply)}.write()
		return
	}
	if r.At("bedrock") {
		w.Header().Set("X-Amzn-Errortype", "ValidationException")
	}
	w.WriteHeader(got.Refusal.Status)
	_, _ = w.Write(got.Refusal.Body)
}
