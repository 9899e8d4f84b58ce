//go:build sdk

package integration

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"
)

func TestGoSDKs(t *testing.T) {
	for _, c := range []sdkClient{
		{"openai chat", chatEndpoint, "Authorization", []string{"/v1", ""}, withOpenAIMessage(goChat)},
		{"openai responses", responsesEndpoint, "Authorization", []string{"/v1", ""}, withOpenAIMessage(goResponses)},
		{"anthropic", messagesEndpoint, "Authorization", []string{"", "/v1"}, goMessages},
		{"genai", geminiEndpoint("/v1"), "X-Goog-Api-Key", []string{"", "/v1", "/v1beta"}, goGemini},
		goBedrock(withBearerOverHTTP),
	} {
		t.Run(c.name, func(t *testing.T) { checkSDK(t, c) })
	}
}

func TestGoSDKUploadsToGemini(t *testing.T) {
	checkUpload(t, "/v1", func(t *testing.T, base string, _ bool) ([]string, error) {
		file, err := goGenAI(t, base).Files.Upload(t.Context(), strings.NewReader(sdkFile), &genai.UploadFileConfig{MIMEType: "text/plain"})
		if err != nil {
			return nil, err
		}
		return []string{file.Name}, nil
	})
}

// dialLoopback keeps an SDK that ignores its base URL from reaching a provider.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasPrefix(address, "127.0.0.1:") {
		return nil, fmt.Errorf("%s is not on loopback", address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

var loopbackClient = &http.Client{Transport: &http.Transport{DialContext: dialLoopback}}

// sdkStream is the iterator of OpenAI's and Anthropic's SDKs.
type sdkStream[Event any] interface {
	Next() bool
	Current() Event
	Err() error
	Close() error
}

func piecesOf[Event any](stream sdkStream[Event], text func(Event) string) (pieces []string, err error) {
	defer stream.Close()
	for stream.Next() {
		pieces = append(pieces, text(stream.Current()))
	}
	return pieces, stream.Err()
}

func goOpenAI(t *testing.T, base string) *openai.Client {
	t.Setenv("OPENAI_BASE_URL", base)
	return new(openai.NewClient(openaioption.WithAPIKey(sdkKey), openaioption.WithHTTPClient(loopbackClient)))
}

// withOpenAIMessage reads an error's Message field, which its Error method leaves out.
func withOpenAIMessage(call sdkCall) sdkCall {
	return func(t *testing.T, base string, stream bool) ([]string, error) {
		pieces, err := call(t, base, stream)
		if apiErr, ok := errors.AsType[*openai.Error](err); ok {
			err = fmt.Errorf("%w: %s", err, apiErr.Message)
		}
		return pieces, err
	}
}

func goChat(t *testing.T, base string, stream bool) ([]string, error) {
	chat := goOpenAI(t, base).Chat.Completions
	params := openai.ChatCompletionNewParams{Model: "gpt-4o", Messages: []openai.ChatCompletionMessageParamUnion{
		openai.UserMessage(sdkQuestion), openai.AssistantMessage(sdkRemark), openai.ToolMessage(sdkOutput, "call12345"),
	}}
	if stream {
		return piecesOf(chat.NewStreaming(t.Context(), params), func(chunk openai.ChatCompletionChunk) string {
			return chunk.Choices[0].Delta.Content
		})
	}
	reply, err := chat.New(t.Context(), params)
	if err != nil {
		return nil, err
	}
	return []string{reply.Choices[0].Message.Content}, nil
}

func goResponses(t *testing.T, base string, stream bool) ([]string, error) {
	service := goOpenAI(t, base).Responses
	output := new(responses.ResponseInputItemFunctionCallOutputParam)
	if err := output.UnmarshalJSON(fmt.Appendf(nil, `{"type":"function_call_output","call_id":"call12345","output":%q}`, sdkOutput)); err != nil {
		t.Fatal(err)
	}
	params := responses.ResponseNewParams{Model: "gpt-4o"}
	params.Input.OfInputItemList = responses.ResponseInputParam{
		responses.ResponseInputItemParamOfMessage(sdkQuestion, responses.EasyInputMessageRoleUser),
		responses.ResponseInputItemParamOfMessage(sdkRemark, responses.EasyInputMessageRoleAssistant),
		{OfFunctionCallOutput: output},
	}
	if stream {
		return piecesOf(service.NewStreaming(t.Context(), params), func(event responses.ResponseStreamEventUnion) string {
			return event.Delta
		})
	}
	reply, err := service.New(t.Context(), params)
	if err != nil {
		return nil, err
	}
	return []string{reply.OutputText()}, nil
}

func goMessages(t *testing.T, base string, stream bool) ([]string, error) {
	t.Setenv("ANTHROPIC_BASE_URL", base)
	// An explicit key turns off the search for profiles.
	client := anthropic.NewClient(anthropicoption.WithAPIKey(sdkKey), anthropicoption.WithHTTPClient(loopbackClient))
	params := anthropic.MessageNewParams{Model: "claude-opus-4-6", MaxTokens: 64, Messages: []anthropic.MessageParam{
		anthropic.NewUserMessage(anthropic.NewTextBlock(sdkQuestion)),
		anthropic.NewAssistantMessage(anthropic.NewTextBlock(sdkRemark)),
		anthropic.NewUserMessage(anthropic.NewToolResultBlock("call12345", sdkOutput, false)),
	}}
	if stream {
		return piecesOf(client.Messages.NewStreaming(t.Context(), params), func(event anthropic.MessageStreamEventUnion) string {
			return event.Delta.Text
		})
	}
	reply, err := client.Messages.New(t.Context(), params)
	if err != nil {
		return nil, err
	}
	return []string{reply.Content[0].Text}, nil
}

func goGenAI(t *testing.T, base string) *genai.Client {
	t.Setenv("GOOGLE_GEMINI_BASE_URL", base)
	// This backend never looks for Google Cloud's credentials.
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{APIKey: sdkKey, Backend: genai.BackendGeminiAPI, HTTPClient: loopbackClient})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func goGemini(t *testing.T, base string, stream bool) (pieces []string, err error) {
	models := goGenAI(t, base).Models
	contents := []*genai.Content{
		genai.NewContentFromText(sdkQuestion, genai.RoleUser),
		genai.NewContentFromText(sdkRemark, genai.RoleModel),
		genai.NewContentFromFunctionResponse("weather", map[string]any{"output": sdkOutput}, genai.RoleUser),
	}
	if !stream {
		reply, err := models.GenerateContent(t.Context(), geminiModel, contents, nil)
		if err != nil {
			return nil, err
		}
		return []string{reply.Text()}, nil
	}
	for chunk, err := range models.GenerateContentStream(t.Context(), geminiModel, contents, nil) {
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, chunk.Text())
	}
	return pieces, nil
}
