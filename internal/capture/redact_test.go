package capture

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf16"
)

const token = "t0ps3cret/Value+123456"

// Each @ stands for a credential.
var bodiesWithCredentials = map[string]string{
	"responses":       `{"tools":[{"type":"mcp","headers":{"X-Key":"@", "B":"@"},"authorization":"@"}],"input":"hi"}`,
	"type comes last": `{"tools":[{"authorization":"@","type":"mcp"}]}`,
	"tools in input":  `{"input":[{"type":"additional_tools","tools":[{"type":"mcp","authorization":"@"}]}]}`,
	"anthropic":       "{\n \"mcp_servers\" : [ {\"authorization_token\"\t:\r\n\"@\" , \"name\":\"a\"} ]\n}",
	"anthropic batch": `{"requests":[{"custom_id":"a","params":{"mcp_servers":[{"authorization_token":"@"}]}}]}`,
	"openai batch":    `{"url":"/v1/responses","body":{"input":[{"tools":[{"headers":{"a":"@"}}]}]}}`,
	"gemini":          `{"request":{"tools":[{"mcpServers":[{"streamableHttpTransport":{"headers":{"a":"@"}}}]}]}}`,
	"mistral":         `{"tools":[{"type":"connector","authorization":{"value":"@"}}]}`,
	"azure":           `{"data_sources":[{"parameters":{"index_name":"a","authentication":{"key":"@"}}}]}`,
	"bedrock count":   `{"input":{"converse":{"additionalModelRequestFields":{"mcp_servers":[{"authorization_token":"@"}]}}}}`,
	"litellm":         `{"api_key":"@","extra_headers":{"a":"@"}}`,
	"duplicate keys":  `{"tools":[{"authorization":"@","authorization":"@"}],"tools":[{"headers":{"a":"@","a":"@"}}]}`,
	"escaped keys":    `{"t\u006fols":[{"\u0061uthorization\u005ftoken":"@","he\u0061ders":{"a":["@"]}}]}`,
	"after a schema":  `{"tools":[{"parameters":{"properties":{"a":{}}}},{"authorization":"@"}]}`,
	"server URL":      `{"tools":[{"server_url":"https://mcp.example/?api_key=@"}],"mcp_servers":[{"url":"https://mcp.example/?token=@"}]}`,
	"byte order mark": "\ufeff" + `{"tools":[{"authorization":"@"}]}`,
	"invalid UTF-8":   "{\"a\":\"\xff\",\"tools\":[{\"authorization\":\"@\"}]}",
	"very deep":       `{"tools":` + strings.Repeat("[", 2000) + `{"authorization":"@"}` + strings.Repeat("]", 2000) + `}`,
}

var lookAlikes = []string{
	`{"tools":[{"type":"function","function":{"parameters":{"properties":{"headers":{"type":"object"},"authorization":{"type":"string"}}}}}]}`,
	`{"tools":[{"name":"headers","input_schema":{"$defs":{"headers":{"type":"object"}}},"input_examples":[{"headers":{"a":"b"}}]}]}`,
	`{"messages":[{"content":[{"type":"tool_use","input":{"headers":{"Accept":"a"},"tools":[{"authorization":"b"}]}}]}]}`,
	`{"messages":[{"tool_calls":[{"function":{"arguments":"{\"headers\":{\"Accept\":\"a\"}}"}}]}]}`,
	`{"contents":[{"parts":[{"functionCall":{"args":{"headers":["a"]}}},{"functionResponse":{"response":{"headers":{"a":"b"}}}}]}]}`,
	`{"messages":[{"content":[{"toolResult":{"content":[{"json":{"headers":{"a":"b"}}}]}}]}]}`,
	`{"response_format":{"json_schema":{"schema":{"properties":{"api_key":{"type":"string"}}}}}}`,
	`{"metadata":{"headers":"three","authorization":"pending"}}`,
	`{"messages":[{"content":"\"authorization\": \"why?\" and headers: {a}"}],"tools":[{"headers":null,"authorization":""}]}`,
	`{"messages":[{"content":[{"image_url":{"url":"https://example.com/a.png?version=0123456789abcdef01"}}]}]}`,
	`{"tools":[{"parameters":{"properties":{"headers":{"type":"object"}}}}],"messages":[{"content":"cut o`,
	"", "not JSON \xff\x00", `[1,]`,
}

func redactBody(body string) string { return string(NewRedactor("", nil).Body([]byte(body))) }

func TestBodyLosesItsCredentialsAndNothingElse(t *testing.T) {
	for name, template := range bodiesWithCredentials {
		got := redactBody(strings.ReplaceAll(template, "@", token))
		if want := strings.ReplaceAll(template, "@", Redacted); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestLookAlikesAreKept(t *testing.T) {
	for _, body := range lookAlikes {
		if got := redactBody(body); got != body {
			t.Errorf("\n got %s\nwant %s", got, body)
		}
	}
}

// Damage is a cut, or the loss or addition of one piece of punctuation, anywhere.
func TestDamagedBodiesDoNotLeak(t *testing.T) {
	for name, template := range bodiesWithCredentials {
		if len(template) > 500 {
			continue
		}
		for i := range len(template) {
			damaged := []string{template[:i]}
			if strings.ContainsRune(`{}[]":,`, rune(template[i])) {
				damaged = append(damaged, template[:i]+template[i+1:], template[:i]+template[i:i+1]+template[i:])
			}
			for _, body := range damaged {
				if got := redactBody(strings.ReplaceAll(body, "@", token)); strings.Contains(got, token[:8]) {
					t.Errorf("%s leaks: %s", name, got)
				}
			}
		}
	}
}

func TestBodiesInOtherFormsDoNotLeak(t *testing.T) {
	body := strings.ReplaceAll(bodiesWithCredentials["responses"], "@", token)
	twice, _ := json.Marshal(body)
	var wide []byte
	for _, unit := range utf16.Encode([]rune(body)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, body := range []string{
		string(twice), string(wide), strings.ReplaceAll(body, `"`, `'`), "junk" + body, "{}" + body, "\x1f\x8b" + token,
		`{"tools":[{"authorization":"` + token[:12], `{tools:[{authorization:"` + token + `"}]}`,
	} {
		if got := redactBody(body); strings.Contains(strings.ReplaceAll(got, "\x00", ""), token[:8]) {
			t.Errorf("leaks: %q", got)
		}
	}
}

func TestBedrockBodyInBase64(t *testing.T) {
	wrap := func(credential string) string {
		inner := strings.ReplaceAll(bodiesWithCredentials["anthropic"], "@", credential)
		return `{"input":{"invokeModel":{"body":"` + base64.StdEncoding.EncodeToString([]byte(inner)) + `"}}}`
	}
	if got := redactBody(wrap(token)); got != wrap(Redacted) {
		t.Errorf("got %s", got)
	}
}

func TestURL(t *testing.T) {
	for given, want := range map[string]string{
		"https://h/v1/m:generateContent?alt=sse&key=abc":   "https://h/v1/m:generateContent?alt=sse&key=REDACTED",
		"https://h/p?api-version=2025-01-01-preview&n=1":   "https://h/p?api-version=2025-01-01-preview&n=1",
		"https://h/p?%6Bey=abc&X-Amz-Signature=a&key=":     "https://h/p?%6Bey=REDACTED&X-Amz-Signature=REDACTED&key=",
		"https://h/p?x=0123456789abcdef&a=1;key=b#token=c": "https://h/p?x=REDACTED&a=REDACTED",
		"https://user:p@ss@h:8/v1/claude@2025":             "https://h:8/v1/claude@2025",
		"https://user:pa/ss@h/v1":                          "https://h/v1",
		"https://h/v1/claude@2025:rawPredict":              "https://h/v1/claude@2025:rawPredict",
	} {
		if got := NewRedactor(given, nil).URL(); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func TestEchoedCredentials(t *testing.T) {
	echo := "Bad key " + token + ", or " + strings.ReplaceAll(token, "/", `\/`)
	for name, entry := range map[string]Entry{
		"bearer":   {Header: http.Header{"Authorization": {"Bearer " + token}}},
		"basic":    {Header: http.Header{"Proxy-Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+token))}}},
		"key":      {Header: http.Header{"X-Goog-Api-Key": {token}, "User-Agent": {"app " + token}}, Body: []byte(`{"input":"` + token + `"}`)},
		"cookie":   {Header: http.Header{"Cookie": {"a=1; session=" + token}}},
		"query":    {URL: "https://h/?key=" + strings.ReplaceAll(token, "+", "%2B")},
		"userinfo": {URL: "https://me:" + strings.ReplaceAll(token, "/", "%2F") + "@h/"},
		"body":     {Body: []byte(`{"tools":[{"headers":{"Authorization":"Bearer ` + token + `"}}]}`)},
		"cut body": {Body: []byte(`{"tools":[{"headers":{"Authorization":"Bearer ` + token + `"`)},
	} {
		entry.Error = []byte(echo)
		record := entry.Record()
		if line, _ := record.AppendLine(nil); bytes.Contains(line, []byte(token[:8])) || record.Error != "Bad key REDACTED, or REDACTED" {
			t.Errorf("%s: %s", name, line)
		}
	}
}

func TestMessage(t *testing.T) {
	for given, want := range map[string]string{
		"Incorrect API key provided: sk-proj-ab********wxyz.":     "Incorrect API key provided: REDACTED.",
		`{"detail":[{"input":{"authorization":"abc"}}]}`:          `{"detail":[{"input":{"authorization":"REDACTED"}}]}`,
		`input_value={'headers': {'a': 'b'}, 'type': 'mcp'}`:      `input_value={'headers': {REDACTED}, 'type': 'mcp'}`,
		"Missing authorization: see tools.0.headers: is required": "Missing authorization: see tools.0.headers: is required",
	} {
		if got := NewRedactor("", nil).Message(given); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func TestPlaceholderKeysAndSessionsLeaveTheBodyAlone(t *testing.T) {
	body := `{"input":"how do I run ollama?","prompt_cache_key":"0198c1de-5a7b-7c11-9d2e"}`
	header := http.Header{"Authorization": {"Bearer ollama"}, "Session_id": {"0198c1de-5a7b-7c11-9d2e"}}
	if got := NewRedactor("", header).Body([]byte(body)); string(got) != body {
		t.Errorf("got %s", got)
	}
}

func FuzzRedaction(f *testing.F) {
	for _, body := range bodiesWithCredentials {
		f.Add(body[:min(len(body), 300)])
	}
	for _, body := range lookAlikes {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, text string) {
		body := []byte(text)
		record := Entry{URL: text, Body: body, Error: body}.Record()
		if string(body) != text {
			t.Fatal("the caller's body was written to")
		}
		if json.Valid(body) && text[0] == '{' && !json.Valid(redactFields(body, func(string) {})) {
			t.Fatalf("valid JSON became %q", record.Body)
		}
		if got := readBack(t, record); !bytes.Equal(got, record.Body) {
			t.Fatalf("the line holds %q, want %q", got, record.Body)
		}
		// Whatever surrounds it, a credential in a request that is not JSON goes.
		broken := `{"tools":[,` + text + "\n" + `{"authorization_token":"` + token + `"}`
		if got := redactBody(broken); strings.Contains(got, token) && !strings.Contains(text, token) {
			t.Fatalf("leaks: %q", got)
		}
	})
}

func readBack(t *testing.T, record Record) []byte {
	t.Helper()
	line, err := record.AppendLine(nil)
	var read struct {
		Body     string
		Encoding string `json:"body_encoding"`
	}
	if err != nil || json.Unmarshal(line, &read) != nil || bytes.IndexByte(line, '\n') != len(line)-1 {
		t.Fatalf("not one line of JSON: %q, %v", line, err)
	}
	if read.Encoding == "base64" {
		plain, _ := base64.StdEncoding.DecodeString(read.Body)
		return plain
	}
	return []byte(read.Body)
}
