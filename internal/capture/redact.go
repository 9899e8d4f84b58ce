package capture

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Redacted stands where a credential was.
const Redacted = "REDACTED"

const (
	// Local servers take keys such as "ollama". Removing those from a
	// conversation would damage it and protect nothing.
	shortestInBody    = 16
	shortestInMessage = 6
	// Each key costs a pass over the body.
	maxKeysInBody = 16
	maxOthers     = 1000
)

// keptHeaders change how a provider reads a request, or tell which client sent it.
var keptHeaders = []string{
	"accept", "anthropic-beta", "anthropic-version", "content-type", "openai-beta",
	"originator", "user-agent", "x-anthropic-beta", "x-goog-api-client", "x-title",
}

// Redactor removes the credentials of one request from whatever is shown of it.
type Redactor struct {
	url    string
	header http.Header
	// keys authenticate the request itself; others came from cookies and the body.
	keys, others []string
}

// NewRedactor learns the credentials in a request's URL and headers.
func NewRedactor(rawURL string, header http.Header) *Redactor {
	r := &Redactor{header: header}
	r.url = redactURL(rawURL, r.learnKey)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if strings.EqualFold(name, "cookie") {
				for cookie := range strings.SplitSeq(value, ";") {
					_, content, _ := strings.Cut(cookie, "=")
					r.learnOther(content)
				}
			} else if namesCredential(name) {
				r.learnKey(value)
			}
		}
	}
	return r
}

func (r *Redactor) learnKey(value string) { r.keys = appendSecrets(r.keys, value) }

func (r *Redactor) learnOther(value string) {
	if len(r.others) < maxOthers {
		r.others = appendSecrets(r.others, value)
	}
}

// appendSecrets takes the secrets out of values such as "Bearer x" and
// "AWS4-HMAC-SHA256 Credential=x, Signature=y".
func appendSecrets(secrets []string, value string) []string {
	scheme, parameters, ok := strings.Cut(strings.TrimSpace(value), " ")
	if !ok {
		parameters = scheme
	}
	if strings.EqualFold(scheme, "basic") {
		if plain, err := base64.StdEncoding.DecodeString(parameters); err == nil {
			user, password, _ := strings.Cut(string(plain), ":")
			parameters += " " + cmp.Or(password, user)
		}
	}
	for secret := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`,"\`, r) }) {
		if name, content, _ := strings.Cut(secret, "="); name == "Credential" || name == "Signature" {
			secret, _, _ = strings.Cut(content, "/")
		}
		if len(secret) >= shortestInMessage && secret != Redacted {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// namesCredential judges the name of a header or of a query parameter.
func namesCredential(name string) bool {
	name = strings.ToLower(name)
	contains := func(word string) bool { return strings.Contains(name, word) }
	if slices.ContainsFunc([]string{"idempotency", "cache", "authority"}, contains) {
		return false
	}
	return name == "sig" || name == "code" || name == "pwd" ||
		slices.ContainsFunc([]string{"auth", "key", "token", "secret", "pass", "credential", "signature", "jwt", "bearer"}, contains)
}

// URL returns the request's URL.
func (r *Redactor) URL() string { return r.Text(r.url) }

// redactURL works on the text, so that a URL that does not parse is safe too.
func redactURL(rawURL string, learn func(string)) string {
	learnEscaped := func(value string) {
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		learn(value)
	}
	rawURL, _, _ = strings.Cut(rawURL, "#")
	address, query, hasQuery := strings.Cut(rawURL, "?")
	if scheme, rest, ok := strings.Cut(address, "//"); ok {
		authority, _, _ := strings.Cut(rest, "/")
		if _, err := url.Parse("//" + authority); err != nil {
			authority = rest // a password with a slash in it
		}
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			user, password, _ := strings.Cut(rest[:at], ":")
			learnEscaped(cmp.Or(password, user))
			address = scheme + "//" + rest[at+1:]
		}
	}
	if !hasQuery {
		return address
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		rawName, value, hasValue := strings.Cut(parameter, "=")
		name, err := url.QueryUnescape(rawName)
		switch {
		case !hasValue && len(rawName) >= shortestInBody:
			parameters[i] = Redacted
		case value == "":
		case err != nil || namesCredential(name):
			learnEscaped(value)
			fallthrough
		// Whatever a gateway calls its key, the value is long.
		case len(value) >= shortestInBody && name != "api-version", strings.Contains(value, ";"):
			parameters[i] = rawName + "=" + Redacted
		}
	}
	return address + "?" + strings.Join(parameters, "&")
}

// Headers returns the headers that matter to a replay, by their lower-case names.
func (r *Redactor) Headers() map[string]string {
	kept := map[string]string{}
	for name, values := range r.header {
		if name = strings.ToLower(name); slices.Contains(keptHeaders, name) {
			kept[name] = r.Text(strings.Join(values, ","))
		}
	}
	return kept
}

// Text returns any other part of the request, such as its model.
func (r *Redactor) Text(text string) string { return string(r.removeKeys([]byte(text))) }

func (r *Redactor) removeKeys(text []byte) []byte {
	sought := 0
	for _, key := range r.keys {
		if len(key) < shortestInBody {
			continue
		}
		if sought++; sought > maxKeysInBody {
			break
		}
		for _, spelling := range spellings(key) {
			if bytes.Contains(text, []byte(spelling)) {
				text = bytes.ReplaceAll(text, []byte(spelling), []byte(Redacted))
			}
		}
	}
	return text
}

// spellings lists how JSON encoders and URLs write a secret.
func spellings(secret string) []string {
	return slices.Compact([]string{
		secret,
		url.QueryEscape(secret),
		strings.ReplaceAll(secret, "/", `\/`),
		strings.ReplaceAll(secret, "=", `\u003d`),
		strings.ReplaceAll(secret, "+", `\u002B`),
	})
}

// Body returns a request body, which need not be JSON. If it holds no
// credential, that is the same slice.
func (r *Redactor) Body(body []byte) []byte {
	// There is no telling what a body holds that could not be decompressed.
	if bytes.HasPrefix(body, []byte("\x1f\x8b")) || bytes.HasPrefix(body, []byte("\x28\xb5\x2f\xfd")) {
		return []byte(Redacted)
	}
	return r.removeKeys(redactFields(body, r.learnOther))
}

// keyShapes finds the keys that a message shows in part, or that the file which
// it came from no longer has.
var keyShapes = regexp.MustCompile(`\b(?:(?:sk|csk|xai)-[\w*-]{12,}|gsk_[\w*]{12,}|AIza[\w-]{20,}|ya29\.[\w.-]{20,}|` +
	`A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+|Bearer [\w.~+/=-]{16,})`)

// Message returns a provider's error or ours. Call it after Body: an error may
// echo any part of the request.
func (r *Redactor) Message(message string) string {
	if message == "" {
		return ""
	}
	fields := editor{src: message, learn: r.learnOther}
	fields.redactLoosely(0, true)
	if fields.out != nil {
		message = string(fields.finish())
	}
	secrets := slices.Concat(r.keys, r.others)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may begin another
	var pairs []string
	for _, secret := range secrets {
		for _, spelling := range spellings(secret) {
			pairs = append(pairs, spelling, Redacted)
		}
	}
	return keyShapes.ReplaceAllLiteralString(strings.NewReplacer(pairs...).Replace(message), Redacted)
}
