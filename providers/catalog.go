package providers

var gemini3 = Variant{"Gemini 3 and later", Gemini, "gemini-3"}

var catalog = []*Provider{
	{
		Name: "openai", Origin: "https://api.openai.com", Hosts: []string{"*.api.openai.com"},
		Roots: []string{"/v1"}, Dialect: Chat, demand: demandOfOpenAI,
	},
	{
		Name: "codex", Origin: "https://chatgpt.com",
		Roots: []string{"/backend-api/codex"}, Dialect: Responses, demand: demandOfCodex,
	},
	{
		Name:  "azure",
		Hosts: []string{"*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com", "*.openai.azure.us"},
		Roots: []string{"/openai/v1", "/anthropic/v1"}, Dialect: Chat, demand: demandOfAzure,
	},
	{
		Name: "anthropic", Origin: "https://api.anthropic.com",
		Roots: []string{"/v1"}, Dialect: Anthropic, demand: demandOfAnthropic,
		Variants: []Variant{{"Claude 5.1 and later", Anthropic, "claude-opus-5-1"}},
	},
	{
		Name: "minimax", Origin: "https://api.minimax.io", Hosts: []string{"api.minimaxi.com", "api.minimax.chat"},
		Roots: []string{"/v1", "/anthropic/v1"}, Dialect: Anthropic, demand: demandOfMiniMax,
	},
	{
		Name: "gemini", Origin: "https://generativelanguage.googleapis.com",
		Roots: []string{"/v1beta", "/v1", "/v1alpha"}, Dialect: Gemini, demand: demandOfGemini,
		Variants: []Variant{gemini3},
	},
	{
		Name: "gemini-cli", Origin: "https://cloudcode-pa.googleapis.com",
		Dialect: Gemini, demand: demandOfCodeAssist,
		Variants: []Variant{gemini3, {"Claude", Gemini, "claude"}},
	},
	{
		Name: "antigravity", Origin: "https://daily-cloudcode-pa.googleapis.com", Hosts: []string{"*-cloudcode-pa.sandbox.googleapis.com"},
		Dialect: Gemini, demand: demandOfCodeAssist,
		Variants: []Variant{gemini3, {"Claude", Gemini, "claude"}},
	},
	{
		Name:  "vertex",
		Hosts: []string{"aiplatform.googleapis.com", "*-aiplatform.googleapis.com", "aiplatform.*.rep.googleapis.com"},
		Roots: []string{"/v1", "/v1beta1"}, Dialect: Gemini, demand: demandOfVertex,
		Variants: []Variant{gemini3, {"Gemini 3.6 and later", Gemini, "gemini-3.6"}, {"Claude", Anthropic, "claude"}},
	},
	{
		Name:    "bedrock",
		Hosts:   []string{"bedrock-runtime*.amazonaws.com", "*.bedrock-runtime*.vpce.amazonaws.com", "bedrock-runtime*.api.aws", "bedrock-mantle.*.api.aws"},
		Dialect: Converse, demand: demandOfBedrock,
		Variants: []Variant{{"Claude", Converse, "claude"}},
	},
	{
		Name: "mistral", Origin: "https://api.mistral.ai", Hosts: []string{"codestral.mistral.ai"},
		Roots: []string{"/v1"}, Dialect: Chat, demand: demandOfMistral,
	},
	{
		Name: "openrouter", Origin: "https://openrouter.ai", Hosts: []string{"*.openrouter.ai"},
		Roots: []string{"/api/v1"}, Dialect: Chat, demand: demandOfOpenRouter,
		Variants: []Variant{{"Gemini", Chat, "gemini"}},
	},
	{
		Name: "deepseek", Origin: "https://api.deepseek.com",
		Roots: []string{"/v1", "/beta", "/anthropic/v1", ""}, Dialect: Chat, demand: demandOfDeepSeek,
	},
	{
		Name: "moonshot", Origin: "https://api.moonshot.ai", Hosts: []string{"api.moonshot.cn", "api.kimi.com"},
		Roots: []string{"/v1", "/anthropic/v1", "/coding/v1"}, Dialect: Chat, demand: demandOfMoonshot,
	},
	{
		Name: "xai", Origin: "https://api.x.ai", Hosts: []string{"*.api.x.ai"},
		Roots: []string{"/v1"}, Dialect: Chat, demand: demandOfXAI,
	},
	{
		Name: "groq", Origin: "https://api.groq.com",
		Roots: []string{"/openai/v1"}, Dialect: Chat, demand: demandOfGroq,
	},
	{
		Name: "cerebras", Origin: "https://api.cerebras.ai",
		Roots: []string{"/v1"}, Dialect: Chat, demand: demandOfCerebras,
	},
	{
		Name: "zai", Origin: "https://api.z.ai", Hosts: []string{"open.bigmodel.cn"},
		Roots: []string{"/api/paas/v4", "/api/coding/paas/v4", "/api/anthropic/v1"}, Dialect: Chat, demand: demandOfZAI,
	},
}
