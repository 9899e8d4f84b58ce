package llmhygiene

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"

	"github.com/llm-hygiene/llm-hygiene/internal/proxy"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func init() {
	httpcaddyfile.RegisterHandlerDirective("llm_hygiene", func(helper httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
		h := new(Handler)
		return h, h.UnmarshalCaddyfile(helper.Dispenser)
	})
	// Any later, and a reverse_proxy inside a handle block would run first.
	httpcaddyfile.RegisterDirectiveOrder("llm_hygiene", httpcaddyfile.Before, "invoke")

	httpcaddyfile.RegisterDirective("llm_proxy", parseLLMProxy)
	httpcaddyfile.RegisterDirectiveOrder("llm_proxy", httpcaddyfile.After, "reverse_proxy")
}

// UnmarshalCaddyfile reads:
//
//	llm_hygiene [<matcher>] [<provider>] {
//		provider         <name>
//		mode             repair|report|reject
//		retry            on|off
//		rule             <name> always|on_rejection|off [<provider>...]
//		max_body_size    <size>
//		max_depth        <levels>
//		max_in_flight    <size>
//		in_flight_wait   <duration>
//		max_image_side   <pixels>
//		max_image_size   <size>
//		image_cache_size <size>
//		capture <file> {
//			requests  all|changed
//			roll_size <size>
//			roll_keep <files>
//		}
//	}
func (h *Handler) UnmarshalCaddyfile(d *caddyfile.Dispenser) error {
	d.Next()
	if d.Args(&h.Provider); d.NextArg() {
		return d.ArgErr()
	}
	for d.NextBlock(0) {
		if known, err := h.unmarshalSetting(d); err != nil {
			return err
		} else if !known {
			return d.Errf("unrecognized subdirective %s", d.Val())
		}
	}
	return h.checkNames(d)
}

// parseLLMProxy expands to the handler and a reverse_proxy:
//
//	llm_proxy [<matcher>] [<upstream>] {
//		upstream <name> <url>
//		<any subdirective of llm_hygiene>
//		<any subdirective of reverse_proxy but to and dynamic>
//	}
func parseLLMProxy(helper httpcaddyfile.Helper) ([]httpcaddyfile.ConfigValue, error) {
	helper.Next()
	matchers, err := helper.ExtractMatcherSet()
	if err != nil {
		return nil, err
	}
	d, h, routes := helper.Dispenser, new(Handler), map[string]string{}
	d.Next()
	directive := d.Token()
	if d.Args(&h.Upstream); d.NextArg() {
		return nil, d.Err("llm_proxy takes one upstream; to balance over several, put llm_hygiene before your own reverse_proxy")
	}
	h.Upstream = withScheme(h.Upstream)
	var forwarderTokens []caddyfile.Token
	for d.NextBlock(0) {
		if d.Val() == "upstream" {
			var name, url string
			if !d.AllArgs(&name, &url) {
				return nil, d.Err("expected: upstream <name> <url>")
			}
			routes[name] = withScheme(url)
		} else if known, err := h.unmarshalSetting(d); err != nil {
			return nil, err
		} else if !known {
			forwarderTokens = append(forwarderTokens, d.NextSegment()...)
		}
	}
	if h.Routes = routes; h.Upstream == "" {
		h.Routes = proxy.BuiltInRoutes()
		maps.Copy(h.Routes, routes)
	}
	if err := h.checkNames(d); err != nil {
		return nil, err
	}

	var forwarder reverseproxy.Handler
	if len(forwarderTokens) > 0 {
		opening, closing := directive, d.Token()
		opening.Text = "{"
		block := append(append([]caddyfile.Token{directive, opening}, forwarderTokens...), closing)
		if err := forwarder.UnmarshalCaddyfile(caddyfile.NewDispenser(block)); err != nil {
			return nil, err
		}
		if err := forwarder.FinalizeUnmarshalCaddyfile(helper); err != nil {
			return nil, err
		}
	}
	route, err := proxy.Forwarding(h, forwarder)
	if err != nil {
		return nil, d.WrapErr(err)
	}
	if matchers != nil {
		route.MatcherSetsRaw = caddyhttp.RawMatcherSets{matchers}
	}
	return []httpcaddyfile.ConfigValue{{Class: "route", Value: route}}, nil
}

// withScheme reads a bare address as reverse_proxy does, but a host alone means HTTPS.
func withScheme(upstream string) string {
	if upstream == "" || strings.Contains(upstream, "://") || strings.HasPrefix(upstream, "{") {
		return upstream
	}
	address, _, _ := strings.Cut(upstream, "/")
	if _, port, err := net.SplitHostPort(address); err == nil && port != "443" {
		return "http://" + upstream
	}
	return "https://" + upstream
}

// checkNames makes a mistyped rule or provider fail in adapt, and not only at load.
func (h *Handler) checkNames(d *caddyfile.Dispenser) error {
	_, err := repair.New(h.RepairOptions())
	if err == nil && h.Provider != "" {
		_, err = repair.LookupProvider(h.Provider)
	}
	if err != nil {
		return d.WrapErr(err)
	}
	return nil
}

// unmarshalSetting reads the subdirective at the cursor, if both directives have it.
func (h *Handler) unmarshalSetting(d *caddyfile.Dispenser) (known bool, err error) {
	switch d.Val() {
	case "provider":
		err = argument(d, &h.Provider, func(name string) (string, error) { return name, nil })
	case "mode":
		err = argument(d, &h.Mode, oneOf("repair", "report", "reject"))
	case "retry":
		var setting string
		err = argument(d, &setting, oneOf("on", "off"))
		h.Retry = new(setting == "on")
	case "rule":
		err = h.unmarshalRule(d)
	case "max_body_size":
		err = argument(d, &h.MaxBodySize, proxy.ParseSize)
	case "max_depth":
		err = argument(d, &h.MaxDepth, parseCount)
	case "max_in_flight":
		err = argument(d, &h.MaxInFlight, proxy.ParseSize)
	case "in_flight_wait":
		err = argument(d, &h.InFlightWait, parseDuration)
	case "max_image_side":
		err = argument(d, &h.MaxImageSide, parseCount)
	case "max_image_size":
		err = argument(d, &h.MaxImageSize, proxy.ParseSize)
	case "image_cache_size":
		err = argument(d, &h.ImageCacheSize, proxy.ParseSize)
	case "capture":
		err = h.unmarshalCapture(d)
	default:
		return false, nil
	}
	return true, err
}

func (h *Handler) unmarshalRule(d *caddyfile.Dispenser) error {
	var rule, when string
	if !d.Args(&rule, &when) {
		return d.Err("expected: rule <name> always|on_rejection|off [<provider>...]")
	}
	names := d.RemainingArgs()
	if len(names) == 0 {
		names = []string{""}
	}
	for _, provider := range names {
		h.Rules = append(h.Rules, repair.Override{Rule: rule, When: repair.When(when), Provider: provider})
	}
	return nil
}

func (h *Handler) unmarshalCapture(d *caddyfile.Dispenser) (err error) {
	h.Capture = new(Capture)
	if !d.AllArgs(&h.Capture.File) {
		return d.Err("expected: capture <file>")
	}
	for nesting := d.Nesting(); err == nil && d.NextBlock(nesting); {
		switch d.Val() {
		case "requests":
			err = argument(d, &h.Capture.Requests, oneOf("all", "changed"))
		case "roll_size":
			err = argument(d, &h.Capture.RollSize, proxy.ParseSize)
		case "roll_keep":
			err = argument(d, &h.Capture.RollKeep, parseCount)
		default:
			err = d.Errf("unrecognized subdirective %s", d.Val())
		}
	}
	return err
}

// argument parses the single argument of the subdirective at the cursor.
func argument[T any](d *caddyfile.Dispenser, into *T, parse func(string) (T, error)) (err error) {
	name, text := d.Val(), ""
	if !d.AllArgs(&text) {
		return d.Errf("%s takes one argument", name)
	}
	if *into, err = parse(text); err != nil {
		return d.Errf("%s: %v", name, err)
	}
	return nil
}

func oneOf(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !slices.Contains(words, text) {
			return "", fmt.Errorf("%q is not one of %s", text, strings.Join(words, ", "))
		}
		return text, nil
	}
}

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count <= 0 {
		return 0, fmt.Errorf("%q is not a positive whole number", text)
	}
	return count, nil
}

func parseDuration(text string) (caddy.Duration, error) {
	duration, err := caddy.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a duration such as 30s", text)
	}
	return caddy.Duration(duration), nil
}

var _ caddyfile.Unmarshaler = (*Handler)(nil)
