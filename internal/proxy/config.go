package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
	"github.com/dustin/go-humanize"
)

// socketGrace is how long a WebSocket outlives the configuration that opened it.
const socketGrace = caddy.Duration(time.Hour)

// Forwarding returns the route that both llm_proxy and serve run: a handler that
// has an upstream or routes, and then one reverse_proxy for all of them.
func Forwarding(handler caddyhttp.MiddlewareHandler, forwarder reverseproxy.Handler) (caddyhttp.Route, error) {
	if len(forwarder.Upstreams) > 0 || forwarder.DynamicUpstreamsRaw != nil {
		return caddyhttp.Route{}, errors.New("to balance over several upstreams, put llm_hygiene before your own reverse_proxy")
	}
	var transport struct {
		Protocol string `json:"protocol"`
		Transport
	}
	if forwarder.TransportRaw != nil {
		if err := json.Unmarshal(forwarder.TransportRaw, &transport); err != nil || transport.Protocol != "http" {
			return caddyhttp.Route{}, errors.New("the transport must be http")
		}
	}
	transport.Protocol = "llm_hygiene"
	forwarder.TransportRaw = caddyconfig.JSON(transport, nil)
	forwarder.Upstreams = reverseproxy.UpstreamPool{{Dial: Dial}}
	forwarder.StreamCloseDelay = cmp.Or(forwarder.StreamCloseDelay, socketGrace)
	return caddyhttp.Route{HandlersRaw: []json.RawMessage{
		caddyconfig.JSONModuleObject(handler, "handler", "llm_hygiene", nil),
		caddyconfig.JSONModuleObject(forwarder, "handler", "reverse_proxy", nil),
	}}, nil
}

// ParseSize reads a positive number of bytes, such as 20MB or 1GiB.
func ParseSize[T int | int64](text string) (T, error) {
	size, err := humanize.ParseBytes(text)
	// JSON numbers pass through float64 in Caddy's configuration.
	if err != nil || size == 0 || size > min(1<<53, math.MaxInt) {
		return 0, fmt.Errorf("%q is not a size such as 20MB or 1GiB", text)
	}
	return T(size), nil
}
