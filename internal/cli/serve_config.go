package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/reverseproxy"
	"github.com/caddyserver/caddy/v2/modules/caddytls"
	"golang.org/x/term"

	llmhygiene "github.com/llm-hygiene/llm-hygiene"
	"github.com/llm-hygiene/llm-hygiene/internal/proxy"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

const (
	healthPath  = "/healthz"
	metricsPath = "/metrics"
)

// serveConfig is llm_proxy with all routes, on one cleartext listener.
func serveConfig(address string, handler *llmhygiene.Handler) (*caddy.Config, error) {
	forwarding, err := proxy.Forwarding(handler, reverseproxy.Handler{})
	if err != nil {
		return nil, err
	}
	own := func(path, handler string) caddyhttp.Route {
		return caddyhttp.Route{
			MatcherSetsRaw: caddyhttp.RawMatcherSets{{"path": caddyconfig.JSON([]string{path}, nil)}},
			HandlersRaw:    []json.RawMessage{json.RawMessage(handler)},
		}
	}
	server := &caddyhttp.Server{
		Listen:         []string{address},
		Protocols:      []string{"h1", "h2c"}, // the AWS SDKs speak h2c
		AutoHTTPS:      &caddyhttp.AutoHTTPSConfig{Disabled: true},
		MaxHeaderBytes: 256 << 10, // some logins' tokens outgrow Caddy's 16 KiB
		Routes: caddyhttp.RouteList{
			own(healthPath, `{"handler":"static_response","body":"ok\n"}`),
			own(metricsPath, `{"handler":"metrics"}`),
			forwarding,
		},
	}

	var encoder json.RawMessage
	if term.IsTerminal(int(os.Stderr.Fd())) {
		encoder = json.RawMessage(`{"format":"llm_hygiene"}`)
	}
	ours := []string{string(handler.CaddyModule().ID)}
	return &caddy.Config{
		Admin: &caddy.AdminConfig{Disabled: true, Config: &caddy.ConfigSettings{Persist: new(false)}},
		Logging: &caddy.Logging{Logs: map[string]*caddy.CustomLog{
			// Caddy's own notes are about an admin endpoint and certificates that we do not have.
			"default":  {BaseLog: caddy.BaseLog{Level: "WARN", EncoderRaw: encoder}, Exclude: append([]string{"admin"}, ours...)},
			"requests": {BaseLog: caddy.BaseLog{EncoderRaw: encoder}, Include: ours},
		}},
		AppsRaw: caddy.ModuleMap{
			"http": caddyconfig.JSON(caddyhttp.App{Servers: map[string]*caddyhttp.Server{"llm": server}}, nil),
			"tls":  caddyconfig.JSON(caddytls.TLS{DisableStorageCheck: true, DisableStorageClean: true}, nil),
		},
	}, nil
}

// sdkSettings are the base URLs that SDKs take from the environment.
var sdkSettings = []struct{ sdk, variable, route, path string }{
	{"OpenAI", "OPENAI_BASE_URL", "openai", "/v1"},
	{"Anthropic, Claude Code", "ANTHROPIC_BASE_URL", "anthropic", ""},
	{"Google GenAI, Gemini CLI", "GOOGLE_GEMINI_BASE_URL", "gemini", ""},
	{"Azure OpenAI", "AZURE_OPENAI_ENDPOINT", "azure", ""},
	{"Vertex AI", "GOOGLE_VERTEX_BASE_URL", "vertex", ""},
	{"Bedrock", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "bedrock", ""},
}

func printBaseURLs(w io.Writer, address *net.TCPAddr, handler *llmhygiene.Handler) {
	base := "http://" + address.String()
	if address.IP == nil {
		base = fmt.Sprintf("http://127.0.0.1:%d", address.Port)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "llm-hygiene is listening on %s in %s mode.\n", address, handler.Mode)
	if !address.IP.IsLoopback() {
		fmt.Fprintln(table, "Other machines can reach it, and keys travel to it unencrypted.")
	}
	fmt.Fprint(table, "\nGive your SDK its base URL, and keep your key as it is:\n\n")
	others := maps.Clone(handler.Routes)
	for _, s := range sdkSettings {
		if _, routed := others[s.route]; routed {
			fmt.Fprintf(table, "  %s\t%s=%s/%s%s\n", s.sdk, s.variable, base, s.route, s.path)
			delete(others, s.route)
		}
	}
	fmt.Fprint(table, "\nOther routes:\n\n")
	for _, name := range slices.Sorted(maps.Keys(others)) {
		root := ""
		if provider, _ := providers.ByName(name); len(provider.Roots) > 0 && strings.Count(others[name], "/") == 2 {
			root = provider.Roots[0]
		}
		fmt.Fprintf(table, "  %s/%s%s\t-> %s%s\n", base, name, root, others[name], root)
	}
	_ = table.Flush() // into memory
	fmt.Fprintln(w, text.String())
}
