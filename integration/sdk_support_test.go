package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// Every SDK sends the same broken transcript: a question, a remark, and a tool's
// output whose call is gone. node/clients.mjs has these values too.
const (
	sdkKey      = "dummy-key"
	sdkQuestion = "What is the weather?"
	sdkRemark   = "Let me look."
	sdkOutput   = "18 degrees"
	sdkFile     = "the bytes of a file"
)

// sdkEndpoint is where a provider expects a transcript.
type sdkEndpoint struct {
	route, origin string
	// streamURI is empty if it is the same as uri.
	uri, streamURI string
}

const (
	geminiModel  = "gemini-2.5-flash"
	bedrockModel = "us.amazon.nova-pro-v1:0"
)

var (
	chatEndpoint      = sdkEndpoint{"openai", "https://api.openai.com", "/v1/chat/completions", ""}
	responsesEndpoint = sdkEndpoint{"openai", "https://api.openai.com", "/v1/responses", ""}
	messagesEndpoint  = sdkEndpoint{"anthropic", "https://api.anthropic.com", "/v1/messages", ""}
	mistralEndpoint   = sdkEndpoint{"mistral", "https://api.mistral.ai", "/v1/chat/completions", ""}
	converseEndpoint  = sdkEndpoint{"bedrock", "https://bedrock-runtime.us-east-1.amazonaws.com",
		"/model/us.amazon.nova-pro-v1%3A0/converse", "/model/us.amazon.nova-pro-v1%3A0/converse-stream"}
)

// geminiEndpoint takes the API version, on which Google's SDKs differ.
func geminiEndpoint(version string) sdkEndpoint {
	model := version + "/models/" + geminiModel
	return sdkEndpoint{"gemini", "https://generativelanguage.googleapis.com", model + ":generateContent", model + ":streamGenerateContent?alt=sse"}
}

// sdkCall makes one call under a base URL, and returns the reply's text in the
// pieces in which the SDK handed it over.
type sdkCall func(t *testing.T, base string, stream bool) ([]string, error)

type sdkClient struct {
	name string
	sdkEndpoint
	keyHeader string
	// versions are what a base URL may end in: first the right one, then the
	// mistakes that the proxy mends.
	versions []string
	call     sdkCall
}

// unpairedFaults are the refusals of the transcript. Mistral only counts calls and results.
var unpairedFaults = []string{"orphan-result", "unanswered-call"}

// checkSDK holds a client to what docs/clients.md promises, plain and streaming.
func checkSDK(t *testing.T, c sdkClient) {
	mock := pt.Start(t, c.origin)
	proxy := startServe(t, "--upstream", c.route+"="+mock.URL)
	for mode, stream := range map[string]bool{"plain": false, "streaming": true} {
		t.Run(mode+"/refused without the proxy", func(t *testing.T) {
			_, err := c.call(t, mock.URL+c.versions[0], stream)
			got := mock.Take()
			if err == nil || len(got) != 1 || got[0].Refusal == nil || !slices.Contains(unpairedFaults, got[0].Refusal.Fault) {
				t.Fatalf("the SDK said %v, and the provider got %s", err, describeSends(got))
			}
		})
		for _, version := range c.versions {
			t.Run(mode+"/repaired at "+c.route+version, func(t *testing.T) {
				pieces, err := c.call(t, proxy.URL+"/"+c.route+version, stream)
				c.wantRepaired(t, stream, pieces, err, mock.Take())
			})
		}
		t.Run(mode+"/shows our error", func(t *testing.T) {
			_, err := c.call(t, proxy.URL+"/nowhere"+c.versions[0], stream)
			wantSDKError(t, err, "llm-hygiene: There is no route")
		})
	}
	if logs := proxy.Logs(); strings.Contains(logs, sdkKey) || strings.Contains(logs, sdkOutput) {
		t.Errorf("the log has the key or content:\n%s", logs)
	}
}

func (c sdkClient) wantRepaired(t *testing.T, stream bool, pieces []string, err error, sends []pt.Received) {
	t.Helper()
	if err != nil || len(sends) == 0 {
		t.Fatalf("the SDK said %v, and the provider got %s", err, describeSends(sends))
	}
	want, uri := []string{pt.DefaultReply}, c.uri
	if stream {
		want = strings.SplitAfter(pt.DefaultReply, " ")
		if c.streamURI != "" {
			uri = c.streamURI
		}
	}
	if pieces = slices.DeleteFunc(pieces, func(s string) bool { return s == "" }); !slices.Equal(pieces, want) {
		t.Errorf("the reply is %q, want %q", pieces, want)
	}
	last := sends[len(sends)-1]
	if len(sends) > 2 || last.Refusal != nil || last.URI != uri {
		t.Errorf("want %s accepted within two sends, got %s", uri, describeSends(sends))
	}
	if key := last.Header.Get(c.keyHeader); strings.TrimPrefix(key, "Bearer ") != sdkKey {
		t.Errorf("%s arrived as %q", c.keyHeader, key)
	}
	for _, text := range []string{sdkQuestion, sdkRemark, sdkOutput} {
		if strings.Count(string(last.Body), text) != 1 {
			t.Errorf("want %q once in %s", text, last.Body)
		}
	}
}

func describeSends(sends []pt.Received) string {
	text := fmt.Sprintf("%d requests", len(sends))
	for _, send := range sends {
		text += fmt.Sprintf("\n%s %s", send.URI, send.Body)
		if send.Refusal != nil {
			text += "\n\trefused as " + send.Refusal.Fault + ": " + send.Refusal.Message
		}
	}
	return text
}

func wantSDKError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("want an error that says %q, got %v", words, err)
	}
}

// checkSigV4 takes a Bedrock call that signs its request.
func checkSigV4(t *testing.T, signed sdkCall) {
	spy := newSpy(t, nil)
	proxy := startServe(t, "--upstream", "bedrock="+spy.URL)
	for _, stream := range []bool{false, true} {
		_, err := signed(t, proxy.URL+"/bedrock", stream)
		wantSDKError(t, err, "set AWS_BEARER_TOKEN_BEDROCK")
		wantSDKError(t, err, "400")
	}
	spy.take(t, 0)
}

// checkUpload takes a call that uploads sdkFile to Gemini and returns its name.
func checkUpload(t *testing.T, version string, upload sdkCall) {
	firstStep := "/upload" + version + "/files"
	secondStep := firstStep + "?upload_id=a-1&upload_protocol=resumable"
	spy := newSpy(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		w.Header().Set("Content-Type", "application/json")
		if r.Header.Get("X-Goog-Upload-Command") == "start" {
			// An SDK that goes past the proxy finds nothing there.
			w.Header().Set("X-Goog-Upload-Url", closedURL+secondStep)
			return
		}
		w.Header().Set("X-Goog-Upload-Status", "final")
		fmt.Fprint(w, `{"file":{"name":"files/mock"}}`)
	})
	proxy := startServe(t, "--upstream", "gemini="+spy.URL)
	if name, err := upload(t, proxy.URL+"/gemini", false); err != nil || !slices.Equal(name, []string{"files/mock"}) {
		t.Fatalf("got %q, %v", name, err)
	}
	if got := spy.take(t, 2); got[0].URI != firstStep || got[1].URI != secondStep || got[1].Body != sdkFile {
		t.Errorf("the provider got %v", got)
	}
}
