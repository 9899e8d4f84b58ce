package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	llmhygiene "github.com/llm-hygiene/llm-hygiene"
	"github.com/llm-hygiene/llm-hygiene/internal/proxy"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "serve",
		Usage: "[--listen ADDRESS] [--upstream NAME=URL]... [--mode repair|report] [--capture FILE]",
		Short: "Runs the proxy with no configuration file",
		Long: `
Runs the proxy, and prints the base URL to give each SDK. /NAME/REST goes to that
provider's origin plus /REST, with the client's own key. /healthz and /metrics
are answered by the proxy. There is no admin endpoint.

For TLS, client authentication or reject mode, write a Caddyfile with llm_proxy
and use the run command.`,
		CobraFunc: setUpServe,
	})
}

type serveOptions struct {
	listen           string
	upstreams, rules []string
	noRetry          bool
	handler          llmhygiene.Handler
	capture          llmhygiene.Capture
}

func setUpServe(cmd *cobra.Command) {
	o := new(serveOptions)
	h, flags := &o.handler, cmd.Flags()
	h.MaxBodySize, h.MaxInFlight, h.ImageCacheSize = proxy.DefaultMaxBodySize, proxy.DefaultMaxInFlight, proxy.DefaultImageCacheSize
	flags.SortFlags = false
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8787", "The `address` to listen on; :PORT means every interface")
	flags.StringArrayVar(&o.upstreams, "upstream", nil, "Repoint a built-in route or add one, as `NAME=URL`")
	flags.StringVar(&h.Mode, "mode", "repair", "repair, or report to forward the original and only record the findings")
	flags.BoolVar(&o.noRetry, "no-retry", false, "Never send a request again after the provider refused it")
	flags.StringArrayVar(&o.rules, "rule", nil, "Set when a rule runs, as `[PROVIDER:]RULE=always|on_rejection|off`")
	flags.StringVar(&o.capture.File, "capture", "", "Record requests in this `file`, for replay")
	flags.StringVar(&o.capture.Requests, "capture-requests", "all", "all, or changed for only the changed and refused ones")
	flags.Var(serveSize[int64]{&o.capture.RollSize}, "capture-roll-size", "Rotate the capture file at this size")
	flags.IntVar(&o.capture.RollKeep, "capture-roll-keep", 0, "How many rotated capture files to keep")
	flags.Var(serveSize[int64]{&h.MaxBodySize}, "max-body-size", "The largest request body, after decompression")
	flags.IntVar(&h.MaxDepth, "max-depth", repair.DefaultMaxDepth, "How deep a body's arrays and objects may nest")
	flags.Var(serveSize[int64]{&h.MaxInFlight}, "max-in-flight", "The memory for all request bodies together")
	flags.DurationVar((*time.Duration)(&h.InFlightWait), "in-flight-wait", proxy.DefaultInFlightWait, "How long a request waits for that memory")
	flags.IntVar(&h.MaxImageSide, "max-image-side", 0, "Shrink images to this many `pixels`, if the provider allows more")
	flags.Var(serveSize[int]{&h.MaxImageSize}, "max-image-size", "Shrink images to this size, if the provider allows more")
	flags.Var(serveSize[int64]{&h.ImageCacheSize}, "image-cache-size", "The memory for resized images")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cmd.SilenceUsage = true
		for _, name := range []string{"capture-requests", "capture-roll-size", "capture-roll-keep"} {
			if flags.Changed(name) && o.capture.File == "" {
				return fmt.Errorf("--%s needs --capture FILE", name)
			}
		}
		return o.run()
	}
}

func (o *serveOptions) run() error {
	if err := o.completeHandler(); err != nil {
		return err
	}
	address, err := claimAddress(o.listen)
	if err != nil {
		return err
	}
	config, err := serveConfig(address.String(), &o.handler)
	if err != nil {
		return err
	}
	paceCollector()
	limitMemory(&o.handler)
	caddy.TrapSignals()
	if err := caddy.Run(config); err != nil {
		// Caddy prefixes the path of modules that led to ours, which the user never wrote.
		if _, cause, ok := strings.Cut(err.Error(), "provision http.handlers.llm_hygiene: "); ok {
			return errors.New(cause)
		}
		return err
	}
	printBaseURLs(os.Stdout, address, &o.handler)
	select {} // a signal ends the process, once its requests are done
}

func (o *serveOptions) completeHandler() error {
	h := &o.handler
	if h.Mode != string(proxy.Repair) && h.Mode != string(proxy.Report) {
		return fmt.Errorf("--mode is repair or report, not %q; reject needs a Caddyfile", h.Mode)
	}
	h.Retry = new(!o.noRetry)
	if o.capture.File != "" {
		h.Capture = &o.capture
	}
	h.Routes = proxy.BuiltInRoutes()
	for _, upstream := range o.upstreams {
		name, url, ok := strings.Cut(upstream, "=")
		if !ok || strings.Contains(name, "://") {
			return errors.New("--upstream takes NAME=URL, as in local=http://127.0.0.1:11434")
		}
		if "/"+name == healthPath || "/"+name == metricsPath {
			return fmt.Errorf("--upstream: /%s is the proxy's own; choose another name", name)
		}
		if err := proxy.CheckRoute(name, url); err != nil {
			return fmt.Errorf("--upstream: %w", err)
		}
		h.Routes[name] = url
	}
	for _, setting := range o.rules {
		rule, when, ok := strings.Cut(setting, "=")
		if !ok {
			return fmt.Errorf("--rule takes [PROVIDER:]RULE=always|on_rejection|off, not %q", setting)
		}
		override := repair.Override{Rule: rule, When: repair.When(when)}
		if provider, rule, ok := strings.Cut(rule, ":"); ok {
			override.Provider, override.Rule = provider, rule
		}
		h.Rules = append(h.Rules, override)
	}
	return nil
}

// claimAddress checks that nobody listens there, and picks a port for port 0.
// Caddy would silently share the port with another Caddy.
func claimAddress(address string) (*net.TCPAddr, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --listen a free HOST:PORT", err)
	}
	claimed := listener.Addr().(*net.TCPAddr)
	if claimed.IP.IsUnspecified() {
		claimed.IP = nil
	}
	return claimed, listener.Close()
}

// serveSize is a flag that takes a size such as 20MB.
type serveSize[T int | int64] struct{ bytes *T }

func (s serveSize[T]) Set(text string) (err error) {
	*s.bytes, err = proxy.ParseSize[T](text)
	return err
}

func (s serveSize[T]) String() string {
	if *s.bytes == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s.bytes))
}

func (serveSize[T]) Type() string { return "size" }
