// Package proxy is what happens to a request inside the llm_hygiene handler and
// the transport behind it: routing, repair, retry and reporting.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"

	"github.com/llm-hygiene/llm-hygiene/internal/body"
	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// Mode says what becomes of a request that needs repair.
type Mode string

// The modes.
const (
	Repair Mode = "repair"
	Report Mode = "report"
	Reject Mode = "reject"
)

// The limits that apply where Settings gives none.
const (
	DefaultMaxBodySize    = repair.DefaultMaxBodySize
	DefaultMaxInFlight    = 1 << 30
	DefaultInFlightWait   = 30 * time.Second
	DefaultImageCacheSize = 128 << 20
)

// Settings configures a Proxy. The handler's fields document them.
type Settings struct {
	Provider, Upstream string
	Routes             map[string]string
	Mode               Mode
	Retry              bool
	Repair             repair.Options
	Limits             body.Limits
	ImageCacheSize     int64
	Capture            capture.Options
	CaptureAll         bool
}

// Proxy handles the requests of one configured handler.
type Proxy struct {
	mode       Mode
	retry      bool
	limits     body.Limits
	captureAll bool

	// provider is nil if it is to be detected.
	provider *providers.Provider
	// router is nil if the operator's own reverse_proxy chooses the upstream.
	router *router
	// following is the provider that the operator's reverse_proxy leads to, if known.
	following *providers.Provider

	repairer *repair.Repairer
	capture  *captureFile
	logger   *zap.Logger
	hooks    *serverHooks
	leases   leases
}

// New checks the settings. self is the Caddy module that will call the Proxy.
func New(ctx caddy.Context, self caddyhttp.MiddlewareHandler, s Settings) (_ *Proxy, err error) {
	p := &Proxy{mode: cmp.Or(s.Mode, Repair), captureAll: s.CaptureAll, logger: ctx.Logger()}
	if p.mode != Repair && p.mode != Report && p.mode != Reject {
		return nil, fmt.Errorf("unknown mode %q: use repair, report or reject", p.mode)
	}
	p.retry = s.Retry && p.mode == Repair
	p.limits = body.Limits{
		InFlight: cmp.Or(s.Limits.InFlight, DefaultMaxInFlight),
		Wait:     cmp.Or(s.Limits.Wait, DefaultInFlightWait),
	}
	p.limits.Body = min(cmp.Or(s.Limits.Body, DefaultMaxBodySize), p.limits.InFlight, maxBodyLimit)

	if s.Provider != "" {
		if p.provider, err = repair.LookupProvider(s.Provider); err != nil {
			return nil, err
		}
	}
	if p.router, err = newRouter(p.provider, s.Upstream, s.Routes); err != nil {
		return nil, err
	}

	defer func() {
		if err != nil {
			err = errors.Join(err, p.Close())
		}
	}()
	s.Repair.Images = p.leases.imageCache(cmp.Or(s.ImageCacheSize, DefaultImageCacheSize))
	if p.retry {
		s.Repair.Memory = memory()
	}
	if p.repairer, err = repair.New(s.Repair); err != nil {
		return nil, err
	}
	if s.Capture.Path != "" {
		if p.capture, err = p.leases.captureFile(s.Capture); err != nil {
			return nil, err
		}
	}
	if server, ok := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server); ok {
		p.hooks = p.leases.hooksFor(server)
		p.hooks.proxies[self] = p
	}
	body.SpaceCollections()
	return p, registerMetrics(ctx.GetMetricsRegistry())
}

// maxBodyLimit keeps sizes within an int on every platform.
const maxBodyLimit = 1<<31 - 1<<28

// Close gives back what the Proxy shares with others. Its requests may go on.
func (p *Proxy) Close() error { return p.leases.release() }

// ServeHTTP passes the request, repaired, to next.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	if p.hooks != nil {
		p.hooks.watchProxies() // HTTP/3 has no connection that would have done it
	}
	x := &exchange{proxy: p, ownHost: r.Host, target: providers.Target{Provider: providers.Other}}
	x.reply = replyWriter{caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, x}
	// Handlers before us, and Caddy's logs, keep the request as it came.
	x.request = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	x.request.URL = new(*r.URL)
	// Deferred, because a broken stream panics through here.
	defer x.finish()

	replacer := r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer)
	replacer.Map(x.placeholder)
	if failure := x.prepare(); failure != nil {
		x.turnAway(failure)
		return nil
	}
	if x.route != nil {
		replacer.Set(dialKey, x.route.dial)
	}
	if err := next.ServeHTTP(&x.reply, x.request); err != nil {
		return x.handleError(err)
	}
	if !x.settled && x.wire != nil && caddyhttp.GetVar(r.Context(), "unhandled") == true {
		// SDKs take Caddy's empty 200 for an empty answer.
		x.fail(nothingForwards)
	}
	return nil
}
