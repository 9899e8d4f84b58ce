// Package providertest stands in for the providers in tests: it refuses what they
// refuse, in their words, and generates and damages conversations to send them.
//
// It shares no code with the rules, so that it can judge them. What it knows
// comes from public reports and recordings, not from live providers.
package providertest

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Dialect is one way of spelling a transcript.
type Dialect string

// The dialects, named as in the recordings.
const (
	Chat      Dialect = "chat"
	Responses Dialect = "responses"
	Anthropic Dialect = "anthropic"
	Gemini    Dialect = "gemini"
	Converse  Dialect = "converse"
)

// Request is a body as its provider sees it.
type Request struct {
	URL string
	// Provider is a built-in route's name; vllm, llama.cpp or ollama for a
	// server on their usual port; gateway for one behind a small body limit; or "other".
	Provider string
	// Dialect is empty for an endpoint that takes no transcript.
	Dialect Dialect
	// Model is in lower case.
	Model string
	// Body is the whole body, and Root the part of it that holds the transcript.
	Body, Root *Value
}

var hosts = []struct{ part, provider string }{
	{"api.openai.com", "openai"}, {"chatgpt.com", "codex"}, {".azure.com", "azure"},
	{"api.anthropic.com", "anthropic"}, {"api.minimax.io", "minimax"},
	{"generativelanguage.", "gemini"}, {"daily-cloudcode-pa.", "antigravity"}, {"cloudcode-pa.", "gemini-cli"},
	{"aiplatform.", "vertex"}, {"bedrock-", "bedrock"}, {"api.mistral.ai", "mistral"},
	{"openrouter.ai", "openrouter"}, {"api.deepseek.com", "deepseek"},
	{"api.moonshot.", "moonshot"}, {"api.kimi.com", "moonshot"}, {"api.x.ai", "xai"},
	{"api.groq.com", "groq"}, {"api.cerebras.ai", "cerebras"}, {"api.z.ai", "zai"},
	{"localhost:8000", "vllm"}, {"localhost:8080", "llama.cpp"}, {"localhost:11434", "ollama"},
	{"gateway.example.com", "gateway"},
}

var paths = []struct {
	pattern *regexp.Regexp
	dialect Dialect
}{
	{regexp.MustCompile(`/chat/completions$`), Chat},
	{regexp.MustCompile(`/responses(/compact|/input_tokens)?$`), Responses},
	{regexp.MustCompile(`/messages(/count_tokens)?$|(claude|count-tokens).*([rR]awPredict|/invoke(-with-response-stream)?)$`), Anthropic},
	{regexp.MustCompile(`[gG]enerateContent$|:countTokens$`), Gemini},
	{regexp.MustCompile(`/converse(-stream)?$`), Converse},
}

var modelInPath = regexp.MustCompile(`/models/([^/]+):\w+$|/model/(.+)/[\w-]+$`)

// Read finds out who a body is for. With an error, Body and Root are nil.
func Read(rawURL string, body []byte) (*Request, error) {
	r := &Request{URL: rawURL, Provider: "other"}
	u, err := url.Parse(rawURL)
	if err != nil {
		return r, err
	}
	for _, host := range slices.Backward(hosts) {
		if strings.Contains(u.Host, host.part) {
			r.Provider = host.provider
		}
	}
	for _, path := range paths {
		if path.pattern.MatchString(u.Path) {
			r.Dialect = path.dialect
		}
	}
	r.Body, err = Parse(body)
	r.Root = r.Body
	if r.Dialect == Gemini {
		r.Root = cmp.Or(r.Body.Get("request"), r.Body.Get("generateContentRequest"), r.Body)
	}
	r.Model = r.Body.Str("model")
	if match := modelInPath.FindStringSubmatch(u.Path); match != nil && match[1] != "count-tokens" {
		r.Model = match[1] + match[2]
	}
	r.Model = strings.ToLower(r.Model)
	return r, err
}

// MustRead is Read for a body that is known to be JSON.
func MustRead(rawURL string, body []byte) *Request {
	r, err := Read(rawURL, body)
	if err != nil {
		panic(fmt.Sprintf("%v: %s", err, body))
	}
	return r
}

// At reports whether the request goes to one of these providers.
func (r *Request) At(providers ...string) bool { return slices.Contains(providers, r.Provider) }

// ModelIs reports whether the model's id contains one of these words.
func (r *Request) ModelIs(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(r.Model, word) })
}

func (r *Request) isClaude() bool {
	return r.ModelIs("claude") && r.At("anthropic", "vertex", "bedrock", "azure", "openrouter", "antigravity", "gemini-cli")
}

func (r *Request) isGoogle() bool {
	return r.At("gemini", "gemini-cli", "antigravity") || r.At("vertex") && r.ModelIs("gemini")
}

func (r *Request) isOpenAI() bool { return r.At("openai", "codex", "azure") }

// IsMistral reports whether Mistral's tokenizer reads the request, whoever hosts it.
func (r *Request) IsMistral() bool {
	return r.At("mistral") || !r.At("openai", "codex") &&
		r.ModelIs("mistral", "mixtral", "codestral", "pixtral", "devstral", "ministral", "magistral", "voxtral")
}

var versionInModel = regexp.MustCompile(`(claude|gemini|qwen)\D*(\d)(?:[.-](\d)\b)?`)

// version is 46 for claude-opus-4-6, and 0 for another family or an alias.
func (r *Request) version(family string) int {
	match := versionInModel.FindStringSubmatch(r.Model)
	if match == nil || match[1] != family {
		return 0
	}
	version, _ := strconv.Atoi(match[2] + cmp.Or(match[3], "0"))
	return version
}

// Open reports whether the provider holds a part of the history.
func (r *Request) Open() bool {
	for _, key := range []string{"previous_response_id", "conversation", "cachedContent", "thread"} {
		if !r.Root.Get(key).Missing() {
			return true
		}
	}
	return slices.ContainsFunc(r.Messages().List(), func(item *Value) bool { return item.Str("type") == "item_reference" })
}

// Tools returns the declared functions: the objects that hold name and schema.
func (r *Request) Tools() []*Value {
	var tools []*Value
	for _, tool := range cmp.Or(r.Root.Get("toolConfig.tools"), r.Root.Get("tools")).List() {
		tools = append(tools, tool.Get("functionDeclarations").List()...)
		if tool = cmp.Or(tool.Get("function"), tool.Get("toolSpec"), tool); tool.Get("name") != nil {
			tools = append(tools, tool)
		}
	}
	return tools
}

func schemaOf(tool *Value) *Value {
	return cmp.Or(tool.Get("inputSchema.json"), tool.Get("input_schema"), tool.Get("parameters"))
}
