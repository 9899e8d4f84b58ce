//go:build sdk

package integration

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go/auth/bearer"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	pt "github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

func TestGoSDKWithSigV4IsToldWhatToDo(t *testing.T) {
	checkSigV4(t, goBedrock(func(o *bedrockruntime.Options) {
		o.BearerAuthTokenProvider, o.AuthSchemePreference = nil, nil
		o.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "dummy-id", SecretAccessKey: sdkKey}, nil
		})
	}).call)
}

// With its own signer, the SDK sends a bearer key over HTTPS only.
func TestGoSDKReachesBedrockOverTLS(t *testing.T) {
	mock, storage := pt.Start(t, converseEndpoint.origin), t.TempDir()
	proxy := startCaddyfile(t, `{
		default_bind 127.0.0.1
		auto_https disable_redirects
		skip_install_trust
		storage file_system "`+filepath.ToSlash(storage)+`"
	}
	https://127.0.0.1:{$PORT} {
		tls internal
		handle_path /bedrock/* {
			llm_proxy `+mock.URL+` {
				provider bedrock
			}
		}
	}`)
	address := strings.TrimPrefix(proxy.URL, "http://")
	root, err := os.ReadFile(filepath.Join(storage, "pki", "authorities", "local", "root.crt"))
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	if err != nil || !trust.RootCAs.AppendCertsFromPEM(root) {
		t.Fatalf("reading Caddy's root certificate: %v", err)
	}
	eventually(t, "the site's certificate", func() bool {
		conn, err := tls.Dial("tcp", address, trust)
		return err == nil && conn.Close() == nil
	})
	c := goBedrock(func(o *bedrockruntime.Options) {
		o.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: dialLoopback, TLSClientConfig: trust, ForceAttemptHTTP2: true}}
	})
	_, err = c.call(t, proxy.URL+"/bedrock", false)
	wantSDKError(t, err, "requires HTTPS")
	for _, stream := range []bool{false, true} {
		pieces, err := c.call(t, "https://"+address+"/bedrock", stream)
		c.wantRepaired(t, stream, pieces, err, mock.Take())
	}
}

// plainBearer is the signer that docs/clients.md gives for a proxy on loopback.
type plainBearer struct{}

func (plainBearer) SignWithBearerToken(_ context.Context, token bearer.Token, m bearer.Message) (bearer.Message, error) {
	m.(*smithyhttp.Request).Header.Set("Authorization", "Bearer "+token.Value)
	return m, nil
}

func withBearerOverHTTP(o *bedrockruntime.Options) { o.BearerAuthSigner = plainBearer{} }

// goBedrock loads no shared configuration, so it reads no file and asks no metadata service.
func goBedrock(option func(*bedrockruntime.Options)) sdkClient {
	return sdkClient{"bedrock", converseEndpoint, "Authorization", []string{""}, func(t *testing.T, base string, stream bool) ([]string, error) {
		t.Setenv("AWS_BEARER_TOKEN_BEDROCK", sdkKey)
		client := bedrockruntime.New(bedrockruntime.Options{Region: "us-east-1", BaseEndpoint: &base, HTTPClient: loopbackClient}, option)
		if stream {
			return goConverseStream(t.Context(), client)
		}
		reply, err := client.Converse(t.Context(), converseInput())
		if err != nil {
			return nil, err
		}
		message := reply.Output.(*types.ConverseOutputMemberMessage).Value
		return []string{message.Content[0].(*types.ContentBlockMemberText).Value}, nil
	}}
}

func converseInput() *bedrockruntime.ConverseInput {
	result := types.ToolResultBlock{
		ToolUseId: new("call12345"),
		Content:   []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: sdkOutput}},
	}
	tool := types.ToolSpecification{
		Name:        new("weather"),
		InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(map[string]string{"type": "object"})},
	}
	return &bedrockruntime.ConverseInput{
		ModelId: new(bedrockModel),
		Messages: []types.Message{
			{Role: "user", Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: sdkQuestion}}},
			{Role: "assistant", Content: []types.ContentBlock{&types.ContentBlockMemberText{Value: sdkRemark}}},
			{Role: "user", Content: []types.ContentBlock{&types.ContentBlockMemberToolResult{Value: result}}},
		},
		ToolConfig: &types.ToolConfiguration{Tools: []types.Tool{&types.ToolMemberToolSpec{Value: tool}}},
	}
}

func goConverseStream(ctx context.Context, client *bedrockruntime.Client) (pieces []string, err error) {
	in := converseInput()
	reply, err := client.ConverseStream(ctx, &bedrockruntime.ConverseStreamInput{ModelId: in.ModelId, Messages: in.Messages, ToolConfig: in.ToolConfig})
	if err != nil {
		return nil, err
	}
	stream := reply.GetStream()
	defer stream.Close()
	for event := range stream.Events() {
		if delta, ok := event.(*types.ConverseStreamOutputMemberContentBlockDelta); ok {
			pieces = append(pieces, delta.Value.Delta.(*types.ContentBlockDeltaMemberText).Value)
		}
	}
	return pieces, stream.Err()
}
