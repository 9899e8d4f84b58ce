package proxy

import (
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

const redacted = "REDACTED"

// keyHeaders hold credentials that Caddy would log. It hides Authorization itself.
var keyHeaders = []string{
	"X-Api-Key", "X-Goog-Api-Key", "Api-Key", "X-Amz-Security-Token", "Sec-Websocket-Protocol", "Sec-WebSocket-Protocol",
	"Ocp-Apim-Subscription-Key", "Cf-Aig-Authorization", "Helicone-Auth", "X-Portkey-Api-Key", "X-Litellm-Api-Key",
}

var keyParameter = regexp.MustCompile(`(?i)((?:^|[?&;])(?:key|api[-_]?key|access_token|authorization|subscription-key|x-amz-(?:security-token|credential|signature))=)([^&]*)`)

func redactURI(uri string) string {
	query := strings.IndexByte(uri, '?')
	if query < 0 || !keyParameter.MatchString(uri[query:]) {
		return uri
	}
	return uri[:query] + keyParameter.ReplaceAllString(uri[query:], "${1}"+redacted)
}

var redactedValue = []string{redacted}

// withoutKeys returns header, or a copy of it if there is something to hide.
func withoutKeys(header http.Header) http.Header {
	var hidden http.Header
	for _, name := range keyHeaders {
		if header[name] != nil {
			if hidden == nil {
				hidden = maps.Clone(header)
			}
			hidden[name] = redactedValue
		}
	}
	if hidden == nil {
		return header
	}
	return hidden
}

// clientOf says whose request this is: its credentials, or else its address, at this host.
func clientOf(r *http.Request) string {
	h := r.Header
	credentials := first(h, "Authorization") + first(h, "X-Api-Key") + first(h, "X-Goog-Api-Key") + first(h, "Api-Key")
	if r.URL.RawQuery != "" {
		for _, parameter := range keyParameter.FindAllStringSubmatch(r.URL.RawQuery, -1) {
			credentials += parameter[2]
		}
	}
	if credentials == "" {
		return r.Host + " from " + clientAddress(r)
	}
	return r.Host + " with " + credentials
}

// clientAddress honours the server's trusted_proxies.
func clientAddress(r *http.Request) string {
	address, _ := caddyhttp.GetVar(r.Context(), caddyhttp.ClientIPVarKey).(string)
	return address
}
