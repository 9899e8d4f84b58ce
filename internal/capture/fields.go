package capture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
)

// A zone is what the values in one part of a body are.
type zone uint8

const (
	// settings are the provider's own fields, among which the credentials are.
	settings zone = iota
	// content is the user's: schemas, arguments and results, where any name may appear.
	content
	secret
	address
	// tools and dataSources are settings in which some names mean something else.
	tools
	dataSources
	envelope
	// encoded is a whole request in base64, as Bedrock takes one to count its tokens.
	encoded
)

// zoneOfName knows names in lower case and without separators.
func zoneOfName(name string) zone {
	switch name {
	case "headers", "extraheaders", "authorization", "authorizationtoken", "authentication", "authconfig",
		"apikey", "xapikey", "xgoogapikey", "apikeystring", "accesstoken", "azureadtoken", "clientsecret",
		"awsaccesskeyid", "awssecretaccesskey", "awssessiontoken", "vertexcredentials", "domainsecrets":
		return secret
	case "serverurl":
		return address
	case "parameters", "parametersjsonschema", "inputschema", "outputschema", "inputexamples", "schema", "properties",
		"jsonschema", "responseschema", "responsejsonschema", "responseformat", "guidedjson",
		"metadata", "args", "arguments", "input", "output", "response", "result", "json", "documents", "promptvariables", "variables":
		return content
	case "tools", "mcpservers":
		return tools
	case "datasources":
		return dataSources
	case "invokemodel":
		return encoded
	}
	return settings
}

// plainName makes one name of authorization_token, authorizationToken and their escaped forms.
func plainName(literal string) string {
	const longest = 256
	if len(literal) > longest {
		return ""
	}
	if strings.Contains(literal, `\`) {
		literal = gjson.Parse(`"` + literal + `"`).Str
	}
	return strings.Map(func(r rune) rune {
		if r |= 0x20; r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, literal)
}

// memberZone returns the zone of a member's value, given the value's first byte.
func memberZone(parent zone, key string, first byte) zone {
	if parent == content || parent == secret {
		return parent
	}
	name := plainName(key)
	own := zoneOfName(name)
	switch {
	case own == content && parent == dataSources:
		return dataSources
	// The input of the Responses API is a list of items, some of which declare
	// tools, and that of Bedrock's token counting is a whole request.
	case name == "input" && parent == envelope:
		return settings
	case name == "url" && parent == tools:
		return address
	case (name == "body" || name == "params") && parent == envelope, name == "requests" && first == '[':
		return envelope
	case own == settings && parent != envelope:
		return parent
	}
	return own
}

// editor copies a text with some spans replaced, and copies nothing until then.
type editor struct {
	src    string
	learn  func(secret string)
	out    []byte
	copied int
}

func (e *editor) replace(start, end int, text string) {
	if e.src[start:end] == text {
		return
	}
	if e.out == nil {
		e.out = make([]byte, 0, len(e.src)+len(text))
	}
	e.out = append(append(e.out, e.src[e.copied:start]...), text...)
	e.copied = end
}

func (e *editor) finish() []byte { return append(e.out, e.src[e.copied:]...) }

// redactFields replaces the values of the fields that carry credentials. It
// does not use an index, which would refuse some of the bodies that are captured.
func redactFields(body []byte, learn func(string)) []byte {
	e := editor{src: unsafe.String(unsafe.SliceData(body), len(body)), learn: learn}
	start := len(e.src) - len(strings.TrimLeft(e.src, "\ufeff \t\r\n"))
	end, err := jsontree.ValueEnd(e.src[start:])
	if syntax := (*jsontree.SyntaxError)(nil); errors.As(err, &syntax) {
		end = syntax.Offset
	}
	if strings.HasPrefix(e.src[start:], `"`) {
		end = 0 // JSON that was encoded twice
	}
	e.redactLoosely(e.redactByStructure(start, start+end, err == nil), false)
	if e.out == nil {
		return body
	}
	return e.finish()
}

// redactByStructure covers src[i:end], which is JSON or the beginning of it,
// and returns where the search has to go on without the help of structure.
func (e *editor) redactByStructure(i, end int, whole bool) (resume int) {
	var (
		src     = e.src[:end]
		open    []zone // one for each open container
		current = envelope
		key     string
		isValue bool // of key
	)
	// A stray quote shows only some tokens later, so the last member is read again.
	for resume = i; i < len(src); i++ {
		c := src[i]
		if c <= ' ' || c == ',' || c == ':' {
			continue
		}
		if c == '}' || c == ']' {
			current, open = open[len(open)-1], open[:len(open)-1]
			resume = i
			continue
		}
		start, next := i, i+1
		switch c {
		case '{', '[':
		case '"':
			next = closingQuote(src, i+1, '"') + 1
			if !isValue && next < len(src) && strings.HasPrefix(strings.TrimLeft(src[next:], " \t\r\n"), ":") {
				key, isValue, i = src[i+1:next-1], true, next-1
				if current != content {
					resume = start
				}
				continue
			}
		default:
			for next < len(src) && src[next] > ' ' && !strings.ContainsRune(",}]", rune(src[next])) {
				next++
			}
		}
		own := current
		if isValue {
			own = memberZone(current, key, c)
			// A missing brace leaves the rest of the body inside whatever was open.
			if !whole && own == content && c == '[' && zoneOfName(plainName(key)) == tools {
				own = tools
			}
		}
		if !whole && (own == secret || own == address) {
			return max(resume, e.copied)
		}
		switch {
		case c == '{' || c == '[':
			open, current = append(open, current), own
		case own == secret && next-start > len(`""`) && c != 'n' && c != 't' && c != 'f':
			e.learn(gjson.Parse(src[start:next]).String())
			e.replace(start, next, `"`+Redacted+`"`)
		case own == encoded && c == '"' && whole:
			// Base64 grows by a third each time, which bounds the recursion.
			plain, _ := base64.StdEncoding.DecodeString(gjson.Parse(src[start:next]).Str)
			if safe := redactFields(plain, e.learn); !bytes.Equal(safe, plain) {
				e.replace(start, next, `"`+base64.StdEncoding.EncodeToString(safe)+`"`)
			}
		case own == address && whole && c == '"':
			plain := gjson.Parse(src[start:next]).Str
			if safe := redactURL(plain, e.learn); safe != plain {
				e.replace(start, next, jsontree.Quote(safe))
			}
		}
		isValue, i = false, next-1
	}
	if whole {
		return end
	}
	return max(resume, e.copied)
}

// closingQuote returns the offset of the first quote from i on that is not
// escaped, or len(src).
func closingQuote(src string, i int, quote byte) int {
	for start := i; ; i++ {
		gap := strings.IndexByte(src[i:], quote)
		if gap < 0 {
			return len(src)
		}
		i += gap
		if backslashes := i - start - len(strings.TrimRight(src[start:i], `\`)); backslashes%2 == 0 {
			return i
		}
	}
}
