package send

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// anthropicVersion is sent where the file has none, as batch files do not.
const anthropicVersion = "2023-06-01"

// parseUpstreams files a URL that has no NAME= under nil.
func parseUpstreams(arguments []string) (map[*providers.Provider]*url.URL, error) {
	upstreams := map[*providers.Provider]*url.URL{}
	for _, argument := range arguments {
		var provider *providers.Provider
		if name, rest, ok := strings.Cut(argument, "="); ok && !strings.ContainsAny(name, ":/") {
			var err error
			if provider, err = repair.LookupProvider(name); err != nil {
				return nil, fmt.Errorf("--upstream: %w", err)
			}
			argument = rest
		}
		base, err := url.Parse(argument)
		switch {
		case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
			return nil, errors.New("--upstream takes URL or NAME=URL, where URL begins with http:// or https://")
		case base.User != nil || base.RawQuery != "":
			return nil, errors.New("--upstream takes no user, password or query: keys come from the environment")
		case upstreams[provider] != nil:
			return nil, errors.New("--upstream is given twice for the same requests")
		}
		upstreams[provider] = base
	}
	return upstreams, nil
}

// destination takes the path and query from the file, and never the host. Even
// one that the catalog's patterns match may be a stranger's, such as anybody's
// Azure resource. typed is true for the user's own --upstream.
func (s *Sender) destination(provider *providers.Provider, recorded *url.URL) (address string, typed bool, err error) {
	base, typed := s.upstreams[provider]
	if !typed {
		base, typed = s.upstreams[nil]
	}
	if !typed {
		base, _ = url.Parse(provider.Origin) // the catalog's parse
		// A conversation that went to a regional or private host must not stray to the public one.
		if base.Host == "" || recorded.Host != "" && !strings.EqualFold(strings.TrimSuffix(recorded.Host, ":443"), base.Host) {
			return "", false, fmt.Errorf("only the file says where this request goes; name the place with --upstream %s=URL", provider.Name)
		}
	}
	if slices.Contains(strings.Split(recorded.Path, "/"), "..") {
		return "", false, errors.New(`the path has a ".." segment`)
	}
	query := strings.Join(slices.DeleteFunc(strings.Split(recorded.RawQuery, "&"), func(parameter string) bool {
		return strings.HasSuffix(parameter, capture.Redacted) || strings.HasSuffix(parameter, "=")
	}), "&")
	address = base.Scheme + "://" + base.Host + provider.PathBelow(base.EscapedPath(), recorded.EscapedPath(), query)
	if query != "" {
		address += "?" + query
	}
	return address, typed, nil
}

// keyVariables names the environment variables that may hold a provider's key.
func keyVariables(provider *providers.Provider) []string {
	own := strings.ToUpper(strings.ReplaceAll(provider.Name, "-", "_"))
	switch provider.Name {
	case "gemini":
		return []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}
	case "azure":
		return []string{"AZURE_OPENAI_API_KEY"}
	case "bedrock":
		return []string{"AWS_BEARER_TOKEN_BEDROCK"}
	case "codex", "gemini-cli", "antigravity", "vertex":
		return []string{own + "_ACCESS_TOKEN"}
	}
	return []string{own + "_API_KEY"}
}

func (s *Sender) key(provider *providers.Provider) string {
	for _, name := range keyVariables(provider) {
		if key := strings.TrimSpace(s.getenv(name)); key != "" {
			return key
		}
	}
	return ""
}

func authorize(header http.Header, target providers.Target, key string) {
	switch name := target.Provider.Name; {
	case name == "anthropic", target.Dialect == providers.Anthropic && (name == "azure" || name == "minimax"):
		header.Set("X-Api-Key", key)
	case name == "gemini" && target.Dialect == providers.Gemini:
		header.Set("X-Goog-Api-Key", key)
	case name == "azure":
		header.Set("Api-Key", key)
	default:
		header.Set("Authorization", "Bearer "+key)
	}
}
