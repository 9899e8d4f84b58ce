package providertest

import (
	"fmt"
	"net/url"
	"slices"
)

// Site is a model at an endpoint.
type Site struct{ Name, URL, Model string }

const (
	studio   = "https://generativelanguage.googleapis.com/v1beta/"
	vertex   = "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/"
	bedrock  = "https://bedrock-runtime.us-east-1.amazonaws.com/model/"
	router   = "https://openrouter.ai/api/v1/chat/completions"
	messages = "https://api.anthropic.com/v1/messages"
)

// Sites covers every row of the provider matrix in each dialect that it speaks.
var Sites = []Site{
	{"openai-chat", "https://api.openai.com/v1/chat/completions", "gpt-4o"},
	{"openai-o1-mini", "https://api.openai.com/v1/chat/completions", "o1-mini"},
	{"openai-responses", "https://api.openai.com/v1/responses", "gpt-5.4"},
	{"codex", "https://chatgpt.com/backend-api/codex/responses", "gpt-5.5"},
	{"azure-chat", "https://example.openai.azure.com/openai/deployments/shop/chat/completions", "gpt-4.1"},
	{"azure-responses", "https://example.openai.azure.com/openai/v1/responses", "gpt-5.2"},
	{"azure-mistral", "https://example.services.ai.azure.com/openai/v1/chat/completions", "Mistral-Large-3"},
	{"azure-claude", "https://example.services.ai.azure.com/anthropic/v1/messages", "claude-sonnet-4-6"},
	{"anthropic-3.7", messages, "claude-3-7-sonnet-latest"},
	{"anthropic-4.5", messages, "claude-sonnet-4-5"},
	{"anthropic-4.6", messages, "claude-opus-4-6"},
	{"anthropic-5.1", messages, "claude-fable-5-1"},
	{"minimax", "https://api.minimax.io/anthropic/v1/messages", "MiniMax-M3"},
	{"minimax-chat", "https://api.minimax.io/v1/chat/completions", "MiniMax-M3"},
	{"vertex-claude", vertex + "anthropic/models/claude-sonnet-4-5@20250929:rawPredict", ""},
	{"bedrock-claude", bedrock + "us.anthropic.claude-opus-4-6-v1/invoke", ""},
	{"converse-claude", bedrock + "us.anthropic.claude-sonnet-4-6/converse", ""},
	{"converse-nova", bedrock + "us.amazon.nova-pro-v1:0/converse", ""},
	{"converse-llama", bedrock + "us.meta.llama4-maverick-17b-instruct-v1:0/converse-stream", ""},
	{"converse-mistral", bedrock + "us.mistral.pixtral-large-2502-v1:0/converse", ""},
	{"gemini-2.5", studio + "models/gemini-2.5-flash:generateContent", ""},
	{"gemini-3.6", studio + "models/gemini-3.6-flash:streamGenerateContent?alt=sse", ""},
	{"gemini-chat", studio + "openai/chat/completions", "gemini-3.6-flash"},
	{"vertex-gemini-2.5", vertex + "google/models/gemini-2.5-pro:generateContent", ""},
	{"vertex-gemini-3.8", vertex + "google/models/gemini-3.8-flash:generateContent", ""},
	{"gemini-cli", "https://cloudcode-pa.googleapis.com/v1internal:generateContent", "gemini-3-pro-preview"},
	{"antigravity-gemini", "https://daily-cloudcode-pa.googleapis.com/v1internal:streamGenerateContent?alt=sse", "gemini-2.5-pro"},
	{"antigravity-claude", "https://daily-cloudcode-pa.googleapis.com/v1internal:generateContent", "claude-sonnet-4-5-thinking"},
	{"mistral", "https://api.mistral.ai/v1/chat/completions", "mistral-large-latest"},
	{"openrouter-gemini", router, "google/gemini-3-pro-preview"},
	{"openrouter-claude", router, "anthropic/claude-sonnet-4.6"},
	{"openrouter-openai", router, "openai/gpt-5"},
	{"openrouter-mistral", router, "mistralai/devstral-medium"},
	{"openrouter-deepseek", router, "deepseek/deepseek-v3.2"},
	{"deepseek", "https://api.deepseek.com/chat/completions", "deepseek-v4-pro"},
	{"deepseek-responses", "https://api.deepseek.com/responses", "deepseek-flash"},
	{"deepseek-anthropic", "https://api.deepseek.com/anthropic/v1/messages", "deepseek-flash"},
	{"moonshot", "https://api.moonshot.ai/v1/chat/completions", "kimi-k2.6"},
	{"xai", "https://api.x.ai/v1/chat/completions", "grok-4-1-fast"},
	{"xai-responses", "https://api.x.ai/v1/responses", "grok-4.3"},
	{"groq", "https://api.groq.com/openai/v1/chat/completions", "llama3-70b-8192"},
	{"cerebras", "https://api.cerebras.ai/v1/chat/completions", "gpt-oss-120b"},
	{"zai", "https://api.z.ai/api/paas/v4/chat/completions", "glm-5.2"},
	{"vllm-qwen", "http://localhost:8000/v1/chat/completions", "Qwen/Qwen3.6-27B"},
	{"vllm-gemma", "http://localhost:8000/v1/chat/completions", "google/gemma-3-27b-it"},
	{"vllm-llama", "http://localhost:8000/v1/chat/completions", "meta-llama/Llama-3.1-8B"},
	{"llamacpp-ministral", "http://localhost:8080/v1/chat/completions", "Ministral-3-14B"},
	{"llamacpp-messages", "http://localhost:8080/v1/messages", "Ministral-3-14B"},
	{"llamacpp-gemma", "http://localhost:8080/v1/messages", "gemma-3-12b-it"},
	{"llamacpp-responses", "http://localhost:8080/v1/responses", "Qwen3.6-27B"},
	{"ollama", "http://localhost:11434/v1/chat/completions", "llama3.3"},
	{"other", "https://gateway.example.com/v1/chat/completions", "house-model"},
}

// SiteNamed returns one of Sites.
func SiteNamed(name string) Site {
	at := slices.IndexFunc(Sites, func(s Site) bool { return s.Name == name })
	if at < 0 {
		panic(fmt.Sprintf("no site is named %q", name))
	}
	return Sites[at]
}

// SplitURL cuts a provider's URL into its origin and the path with its query.
func SplitURL(rawURL string) (origin, uri string) {
	u, err := url.Parse(rawURL)
	if err != nil {
		panic(err)
	}
	return u.Scheme + "://" + u.Host, u.RequestURI()
}
