package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/llm-hygiene/llm-hygiene/internal/body"
)

// Transport is Caddy's HTTP transport, with the same settings, for the
// reverse_proxy behind a handler that routes. It takes the scheme from the route,
// and sends the headers as the client did.
type Transport struct {
	reverseproxy.HTTPTransport

	headersUnused bool
}

// CaddyModule returns the Caddy module information.
func (Transport) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{
		ID:  "http.reverse_proxy.transport.llm_hygiene",
		New: func() caddy.Module { return new(Transport) },
	}
}

// Provision sets up the transport.
func (t *Transport) Provision(ctx caddy.Context) error {
	for _, module := range ctx.Modules() {
		if forwarder, ok := module.(*reverseproxy.Handler); ok {
			t.headersUnused = forwarder.LoadBalancing == nil
		}
	}
	if t.Compression == nil {
		t.Compression = new(false) // or Accept-Encoding would be added
	}
	if t.KeepAlive == nil {
		// A few hosts take all the traffic.
		t.KeepAlive = &reverseproxy.KeepAlive{MaxIdleConnsPerHost: 256}
	}
	if t.WriteBufferSize == 0 {
		t.WriteBufferSize = 16 << 10
	}
	if err := t.HTTPTransport.Provision(ctx); err != nil {
		return err
	}
	dial := t.Transport.DialContext
	t.Transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		tcp, ok := conn.(*net.TCPConn)
		if !ok {
			return conn, err
		}
		// A dial may outlive its request, but the route never changes.
		if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok && x.route != nil && x.route.scheme == "https" {
			return newRecordConn(tcp), err
		}
		return directConn{tcp}, err
	}
	return nil
}

// RequestHeaderOps leaves the Host header to the handler, which omits a default port.
func (*Transport) RequestHeaderOps() *headers.HeaderOps { return nil }

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	x, _ := r.Context().Value(exchangeKey{}).(*exchange)
	if x == nil || x.route == nil {
		return nil, errors.New("the llm_hygiene transport needs an llm_hygiene handler with an upstream or routes before it")
	}
	r.URL.Scheme = x.route.scheme
	for _, added := range []string{"X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "Via"} {
		if sent := x.request.Header[added]; sent != nil && r.Header[added] != nil {
			r.Header[added] = sent
		} else {
			delete(r.Header, added)
		}
	}
	return x.send(&t.HTTPTransport, r, t.headersUnused)
}

// watchedTransport stands in for the transport of an operator's reverse_proxy.
// It must stay a struct of one pointer: an interface then holds the same data
// word for both, so a health check that reads it during the swap is unharmed.
type watchedTransport struct {
	*reverseproxy.HTTPTransport
}

func (t watchedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if x, ok := r.Context().Value(exchangeKey{}).(*exchange); ok {
		t.SetScheme(r)
		return x.send(t.HTTPTransport, r, false)
	}
	return t.HTTPTransport.RoundTrip(r)
}

// directConn writes a buffered body in one call, where net/http would copy it
// in pieces of 32 KiB.
type directConn struct{ *net.TCPConn }

func (c directConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if source, ok := limited.R.(*body.Reader); ok && int64(source.Len()) == limited.N {
			n, err := source.WriteTo(c.TCPConn)
			limited.N -= n
			return n, err
		}
	}
	return c.TCPConn.ReadFrom(r)
}

var (
	_ caddy.Provisioner                      = (*Transport)(nil)
	_ caddy.CleanerUpper                     = (*Transport)(nil)
	_ reverseproxy.RequestHeaderOpsTransport = (*Transport)(nil)
)
