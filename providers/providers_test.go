package providers

import (
	"net/url"
	"testing"
)

func TestForURL(t *testing.T) {
	const bedrock = "https://bedrock-runtime.eu-west-1.amazonaws.com/model/"
	for _, c := range []struct {
		url, provider string
		want          Endpoint
	}{
		{"https://API.OpenAI.com:443/v1/chat/completions/", "openai", Endpoint{Dialect: Chat}},
		{"https://chatgpt.com/backend-api/codex/responses/compact", "codex", Endpoint{Dialect: Responses}},
		{"https://a.openai.azure.com/openai/deployments/Mistral-large/chat/completions?api-version=1", "azure", Endpoint{Chat, Single, "Mistral-large"}},
		{"https://api.anthropic.com/v1/messages/batches", "anthropic", Endpoint{Anthropic, Batch, ""}},
		{"https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro%3AcountTokens", "gemini", Endpoint{Gemini, Single, "gemini-3-pro"}},
		{"https://daily-cloudcode-pa.googleapis.com/v1internal:streamGenerateContent", "antigravity", Endpoint{Dialect: Gemini}},
		{"https://us-east5-aiplatform.googleapis.com/v1/publishers/anthropic/models/count-tokens:rawPredict", "vertex", Endpoint{Dialect: Anthropic}},
		{bedrock + "arn:aws:bedrock:eu:1:profile%2Fabc/converse-stream", "bedrock", Endpoint{Converse, Single, "arn:aws:bedrock:eu:1:profile/abc"}},
		{bedrock + "eu.anthropic.claude-haiku-4-5-v1%3A0/invoke", "bedrock", Endpoint{Anthropic, Single, "eu.anthropic.claude-haiku-4-5-v1:0"}},
		{bedrock + "amazon.titan-embed-text-v2/invoke", "bedrock", Endpoint{}},
		{"https://api.openai.com/v1/threads/t/messages", "openai", Endpoint{}},
		{"https://api.openai.com/v1/embeddings", "openai", Endpoint{}},
		{"https://api.openai.com.example/v1/responses", "other", Endpoint{Dialect: Responses}},
	} {
		u, err := url.Parse(c.url)
		if err != nil {
			t.Fatal(err)
		}
		got, ok := ForURL(u)
		if got.Provider.Name != c.provider || got.Endpoint != c.want || ok != (c.want != Endpoint{}) {
			t.Errorf("%s: %s %+v %v", c.url, got.Provider.Name, got.Endpoint, ok)
		}
	}
}

func TestMendPath(t *testing.T) {
	for _, c := range []struct{ provider, path, query, want string }{
		{"anthropic", "/messages", "", "/v1/messages"},
		{"anthropic", "/v1/v1/messages", "", "/v1/messages"},
		{"anthropic", "/api/oauth/profile", "", ""},
		{"gemini", "/models/m:generateContent", "", "/v1beta/models/m:generateContent"},
		{"gemini", "/v1beta/v1/models/m:generateContent", "", "/v1/models/m:generateContent"},
		{"gemini", "/upload/v1beta/files", "", ""},
		{"gemini-cli", "/v1internal:generateContent", "", ""},
		{"azure", "/openai/responses", "", "/openai/v1/responses"},
		{"azure", "/openai/responses", "api-version=2025", ""},
		{"deepseek", "/chat/completions", "", ""},
		{"deepseek", "/anthropic/messages", "", "/anthropic/v1/messages"},
		{"groq", "/v1/chat/completions", "", "/openai/v1/chat/completions"},
		{"zai", "/api/paas/v4/v1/chat/completions", "", "/api/paas/v4/chat/completions"},
		{"other", "/chat/completions", "", ""},
	} {
		provider, _ := ByName(c.provider)
		if c.want == "" {
			c.want = c.path
		}
		if got := provider.MendPath(c.path, c.query); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.provider, c.path, got, c.want)
		}
	}
}

func TestTheModelRefinesThePolicy(t *testing.T) {
	for _, c := range []struct {
		provider string
		dialect  Dialect
		model    string
		demand   Demand
		want     bool
	}{
		{"anthropic", Anthropic, "claude-opus-5", MergedUserTurns, true},
		{"anthropic", Anthropic, "claude-opus-5-20270101", MergedUserTurns, true},
		{"anthropic", Anthropic, "claude-3-5-sonnet-20240620", MergedUserTurns, true},
		{"anthropic", Anthropic, "claude-fable-5-1", MergedUserTurns, false},
		{"vertex", Anthropic, "claude-sonnet-6@20270101", MergedUserTurns, false},
		{"bedrock", Converse, "us.anthropic.claude-opus-5-5-v1:0", MergedUserTurns, true},
		{"gemini", Gemini, "gemini-2.5-pro", SignedCalls, false},
		{"gemini", Gemini, "gemini-flash-latest", SignedCalls, false},
		{"gemini", Gemini, "gemini-exp-1206", SignedCalls, false},
		{"gemini", Gemini, "gemini-3-flash-preview", SignedCalls, true},
		{"gemini", Gemini, "gemini-3.6-flash", UnmixedResults, false},
		{"vertex", Gemini, "gemini-3.5-flash", UnmixedResults, false},
		{"vertex", Gemini, "gemini-3.10-flash", UnmixedResults, true},
		{"azure", Chat, "Codestral-2501", FittingIDs, true},
		{"openai", Chat, "mistral-large", FittingIDs, false},
		{"gemini-cli", Gemini, "claude-sonnet-4-5", SignedThoughts, true},
	} {
		provider, _ := ByName(c.provider)
		if got := provider.Policy(c.dialect, c.model).Certain&c.demand != 0; got != c.want {
			t.Errorf("%s %s: demand %b is certain: %v", c.provider, c.model, c.demand, got)
		}
	}
}
