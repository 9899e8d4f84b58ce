// Package llmhygiene is the Caddy module that repairs chat requests on their way
// to LLM providers. Package repair does the same without Caddy.
package llmhygiene

import (
	"errors"
	"net/http"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/llm-hygiene/llm-hygiene/internal/body"
	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/internal/proxy"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func init() {
	caddy.RegisterModule(Handler{})
	caddy.RegisterModule(proxy.Transport{})
}

// Handler repairs the transcript of a chat request for the reverse_proxy after
// it, and sends it again if the provider refuses it for a reason that a rule cures.
type Handler struct {
	// Whose rules apply. By default the provider is found from the upstream's
	// host, the request's host, or the first segment of the path.
	Provider string `json:"provider,omitempty"`

	// The URL that every request goes to. With this or routes, the next handler
	// must be the reverse_proxy that the llm_proxy directive writes.
	Upstream string `json:"upstream,omitempty"`

	// Upstream URLs by name: /NAME/REST goes to that URL plus /REST.
	Routes map[string]string `json:"routes,omitempty"`

	// "repair" (the default); "report", which forwards the original and records
	// what would change; or "reject", which refuses a request that needs repair.
	Mode string `json:"mode,omitempty"`

	// Whether a request that the provider refuses is repaired and sent again. Default: true.
	Retry *bool `json:"retry,omitempty"`

	// Changes to when rules run, for all providers or for one.
	Rules []repair.Override `json:"rules,omitempty"`

	// The largest body in bytes, after decompression. Default: 128 MiB.
	MaxBodySize int64 `json:"max_body_size,omitempty"`

	// How deep arrays and objects may nest. Default: 1000.
	MaxDepth int `json:"max_depth,omitempty"`

	// How many bytes of bodies the process may hold at once. Default: 1 GiB.
	MaxInFlight int64 `json:"max_in_flight,omitempty"`

	// How long a request waits for room before it gets 503. Default: 30s.
	InFlightWait caddy.Duration `json:"in_flight_wait,omitempty"`

	// The longest side of an image in pixels, where that is below the provider's limit.
	MaxImageSide int `json:"max_image_side,omitempty"`

	// The size of an image in bytes, where that is below the provider's limit.
	MaxImageSize int `json:"max_image_size,omitempty"`

	// The size in bytes of the cache of resized images. Default: 128 MiB.
	ImageCacheSize int64 `json:"image_cache_size,omitempty"`

	// Records requests for replay. Off by default.
	Capture *Capture `json:"capture,omitempty"`

	proxy *proxy.Proxy
}

// Capture says where requests are recorded. Records hold conversations, but no credentials.
type Capture struct {
	// The JSON Lines file to append to.
	File string `json:"file"`

	// "all" requests (the default), or only those "changed" or refused.
	Requests string `json:"requests,omitempty"`

	// The size in bytes at which the file is rotated.
	RollSize int64 `json:"roll_size,omitempty"`

	// How many rotated files are kept.
	RollKeep int `json:"roll_keep,omitempty"`
}

// CaddyModule returns the Caddy module information.
func (Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{
		ID:  "http.handlers.llm_hygiene",
		New: func() caddy.Module { return new(Handler) },
	}
}

// RepairOptions returns the handler's policy. It needs no provisioning.
func (h *Handler) RepairOptions() repair.Options {
	return repair.Options{Overrides: h.Rules, MaxDepth: h.MaxDepth, MaxImageSide: h.MaxImageSide, MaxImageBytes: h.MaxImageSize}
}

// Provision checks the configuration and sets up the handler.
func (h *Handler) Provision(ctx caddy.Context) (err error) {
	if min(h.MaxBodySize, h.MaxInFlight, h.ImageCacheSize, int64(h.InFlightWait), int64(min(h.MaxDepth, h.MaxImageSide, h.MaxImageSize))) < 0 {
		return errors.New("a limit cannot be negative")
	}
	settings := proxy.Settings{
		Provider: h.Provider, Upstream: h.Upstream, Routes: h.Routes,
		Mode: proxy.Mode(h.Mode), Retry: h.Retry == nil || *h.Retry, Repair: h.RepairOptions(),
		Limits:         body.Limits{Body: h.MaxBodySize, InFlight: h.MaxInFlight, Wait: time.Duration(h.InFlightWait)},
		ImageCacheSize: h.ImageCacheSize,
	}
	if c := h.Capture; c != nil {
		settings.Capture = capture.Options{Path: caddy.NewReplacer().ReplaceKnown(c.File, ""), MaxBytes: c.RollSize, Keep: c.RollKeep}
		settings.CaptureAll = c.Requests != "changed"
		switch {
		case settings.Capture.Path == "":
			return errors.New("capture needs a file")
		case c.Requests != "" && c.Requests != "all" && c.Requests != "changed":
			return errors.New(`the requests to capture are "all" or "changed"`)
		case c.RollSize < 0 || c.RollKeep < 0:
			return errors.New("capture's roll size and count cannot be negative")
		}
	}
	h.proxy, err = proxy.New(ctx, h, settings)
	return err
}

// Cleanup flushes the capture file, unless the next configuration uses it too.
func (h *Handler) Cleanup() error {
	if h.proxy == nil {
		return nil
	}
	return h.proxy.Close()
}

// ServeHTTP implements caddyhttp.MiddlewareHandler.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return h.proxy.ServeHTTP(w, r, next)
}

var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddy.CleanerUpper          = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
