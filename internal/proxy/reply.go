package proxy

import (
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// replyWriter notices the start of the reply. It holds nothing back.
type replyWriter struct {
	caddyhttp.ResponseWriterWrapper
	exchange *exchange
}

func (w *replyWriter) WriteHeader(status int) {
	if x := w.exchange; !x.settled && (status >= http.StatusOK || status == http.StatusSwitchingProtocols) {
		if x.route != nil {
			dropOwnVia(w.Header())
		}
		x.keepUploadUnderPrefix(w.Header())
		x.settle(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *replyWriter) Write(p []byte) (int, error) {
	w.exchange.settle(http.StatusOK)
	return w.ResponseWriter.Write(p)
}

func (w *replyWriter) ReadFrom(r io.Reader) (int64, error) {
	w.exchange.settle(http.StatusOK)
	return w.ResponseWriterWrapper.ReadFrom(r)
}

// dropOwnVia removes the value that reverse_proxy puts before the provider's.
func dropOwnVia(header http.Header) {
	if via := header["Via"]; len(via) > 0 && strings.HasSuffix(via[0], " Caddy") {
		header["Via"] = via[1:]
	}
}

// keepUploadUnderPrefix points the second step of a Gemini upload at us. Google's
// SDKs put their base URL's host into that address, but not its path.
func (x *exchange) keepUploadUnderPrefix(header http.Header) {
	const name, marker = "X-Goog-Upload-Url", "/upload/"
	address := first(header, name)
	if address == "" {
		return
	}
	next, err := url.Parse(address)
	prefix, _, isUpload := strings.Cut(originalURL(x.request).EscapedPath(), marker)
	if err != nil || !isUpload || prefix == "" {
		return
	}
	if _, rest, ok := strings.Cut(next.RequestURI(), marker); ok {
		scheme := "http://"
		if x.request.TLS != nil || first(x.request.Header, "X-Forwarded-Proto") == "https" {
			scheme = "https://"
		}
		header[name] = []string{scheme + x.ownHost + prefix + marker + rest}
	}
}
