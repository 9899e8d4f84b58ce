// Command library repairs requests with the repair package alone. It needs
// neither Caddy nor a network: a function stands in for the provider.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"

	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// interrupted is a conversation in which a tool call never got its result.
const interrupted = `{"model":"%s","messages":[
	{"role":"user","content":"Deploy the site."},
	{"role":"assistant","tool_calls":[{"id":"call_1","type":"function","function":{"name":"deploy","arguments":"{}"}}]},
	{"role":"user","content":"Stop! Is it live already?"}]}`

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	// One Repairer serves all requests and goroutines.
	repairer, err := repair.New(repair.Options{})
	if err != nil {
		return err
	}
	for _, to := range []struct{ url, model string }{
		{"https://api.anthropic.com/v1/chat/completions", "claude-sonnet-4-5"}, // repaired at once
		{"https://api.openai.com/v1/chat/completions", "gpt-5"},                // repaired only once refused
	} {
		if err := send(out, repairer, to.url, fmt.Appendf(nil, interrupted, to.model)); err != nil {
			return err
		}
	}
	return nil
}

// send repairs a body, and sends it again for as long as Retry has a cure.
func send(out io.Writer, repairer *repair.Repairer, address string, body []byte) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	target, ok := providers.ForURL(parsed)
	if !ok {
		return fmt.Errorf("%s takes no conversation", address)
	}
	request := repair.Request{Target: target, Body: body}
	result, err := repairer.Repair(request)
	if err != nil {
		return err
	}
	for {
		status, reply := post(result.Body)
		fmt.Fprintf(out, "%s: changed=%t, status %d\n", target.Provider.Name, result.Changed, status)
		for _, finding := range result.Findings {
			fmt.Fprintf(out, "  %s at %s\n", finding.Rule, finding.Path)
		}
		if status == http.StatusOK {
			return nil
		}
		if result, ok = repairer.Retry(request, result, status, reply); !ok {
			return fmt.Errorf("refused with %d: %s", status, reply)
		}
	}
}

// post stands in for your HTTP call. It refuses a tool call that has no result.
func post(body []byte) (status int, reply []byte) {
	if bytes.Contains(body, []byte(`"tool_call_id"`)) {
		return http.StatusOK, []byte(`{}`)
	}
	return http.StatusBadRequest, []byte(`{"error":{"message":"An assistant message with 'tool_calls' ` +
		`must be followed by tool messages responding to each 'tool_call_id'. ` +
		`The following tool_call_ids did not have response messages: call_1"}}`)
}
