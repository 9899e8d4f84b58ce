package integration

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/coder/websocket"
)

func TestNodeSDKs(t *testing.T) {
	node := startNodeClients(t)
	const azure = "https://example.openai.azure.com"
	azureChat := sdkEndpoint{"azure", azure, "/openai/deployments/gpt-4o/chat/completions?api-version=2024-10-21", ""}
	azureResponses := sdkEndpoint{"azure", azure, "/openai/v1/responses", ""}
	for _, c := range []sdkClient{
		{"openai chat", chatEndpoint, "Authorization", []string{"/v1", "", "/v1/v1"}, nil},
		{"openai responses", responsesEndpoint, "Authorization", []string{"/v1", ""}, nil},
		{"openai azure", azureChat, "Api-Key", []string{""}, nil},
		{"anthropic", messagesEndpoint, "Authorization", []string{"", "/v1"}, nil},
		{"genai", geminiEndpoint("/v1beta"), "X-Goog-Api-Key", []string{"", "/v1beta", "/v1"}, nil},
		{"mistral", mistralEndpoint, "Authorization", []string{"", "/v1"}, nil},
		{"bedrock", converseEndpoint, "Authorization", []string{""}, nil},
		{"ai openai chat", chatEndpoint, "Authorization", []string{"/v1", ""}, nil},
		{"ai openai responses", responsesEndpoint, "Authorization", []string{"/v1", ""}, nil},
		{"ai azure", azureResponses, "Api-Key", []string{"/openai/v1", "/openai"}, nil},
		{"ai anthropic", messagesEndpoint, "X-Api-Key", []string{"/v1", ""}, nil},
		{"ai google", geminiEndpoint("/v1beta"), "X-Goog-Api-Key", []string{"/v1beta", ""}, nil},
		{"ai mistral", mistralEndpoint, "Authorization", []string{"/v1", ""}, nil},
		{"ai bedrock", converseEndpoint, "Authorization", []string{""}, nil},
	} {
		c.call = node(c.name)
		t.Run(c.name, func(t *testing.T) { checkSDK(t, c) })
	}
	for _, name := range []string{"bedrock sigv4", "ai bedrock sigv4"} {
		t.Run(name, func(t *testing.T) { checkSigV4(t, node(name)) })
	}
	t.Run("genai upload", func(t *testing.T) { checkUpload(t, "/v1beta", node("genai upload")) })
	t.Run("openai websocket", func(t *testing.T) { checkSocket(t, node("openai websocket")) })
}

// checkSocket takes a call that sends one frame and returns the delta of the first event.
func checkSocket(t *testing.T, call sdkCall) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != responsesEndpoint.uri || r.Header.Get("Authorization") != "Bearer "+sdkKey {
			t.Errorf("the provider got %s with %v", r.RequestURI, r.Header)
		}
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		// The client fails if any of this does.
		_, frame, _ := conn.Read(r.Context())
		echo, _ := json.Marshal(map[string]string{"type": "response.output_text.delta", "delta": string(frame)})
		_ = conn.Write(r.Context(), websocket.MessageText, echo)
		_ = conn.Close(websocket.StatusNormalClosure, "")
	}))
	defer upstream.Close()
	proxy := startServe(t, "--upstream", "openai="+upstream.URL)
	echoed, err := call(t, proxy.URL+"/openai/v1", true)
	if want := `{"type":"response.create","model":"gpt-4o","input":"` + sdkQuestion + `"}`; err != nil || !slices.Equal(echoed, []string{want}) {
		t.Fatalf("got %q, %v", echoed, err)
	}
	if n := metricOf(t, proxy, "llm_hygiene_requests_total", `outcome="uninspected"`, `reason="websocket"`); n != 1 {
		t.Errorf("counted %v uninspected sockets, want 1", n)
	}
}

// startNodeClients runs node/clients.mjs until the test ends, and returns its clients by name.
func startNodeClients(t *testing.T) func(name string) sdkCall {
	if _, err := os.Stat("node/node_modules"); err != nil {
		const cure = "run npm ci --ignore-scripts in integration/node"
		if os.Getenv("CI") == "true" {
			t.Fatal(cure)
		}
		t.Skip(cure)
	}
	// Reading the script makes go test's cache depend on it.
	if _, err := os.ReadFile("node/clients.mjs"); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "node", "--no-warnings", "node/clients.mjs")
	cmd.Env, cmd.Stderr = append(os.Environ(), "EMPTY_HOME="+t.TempDir()), t.Output()
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	orders, answers := json.NewEncoder(stdin), json.NewDecoder(stdout)
	return func(name string) sdkCall {
		return func(t *testing.T, base string, stream bool) ([]string, error) {
			order := struct {
				Name, Base string
				Stream     bool
			}{name, base, stream}
			var answer struct {
				Pieces []string
				Error  *string
			}
			if err := errors.Join(orders.Encode(order), answers.Decode(&answer)); err != nil {
				t.Fatalf("clients.mjs stopped: %v", err)
			}
			if answer.Error != nil {
				return nil, errors.New(*answer.Error)
			}
			return answer.Pieces, nil
		}
	}
}
