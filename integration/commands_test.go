package integration

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestFixAndCheck(t *testing.T) {
	const (
		anthropic = "https://api.anthropic.com/v1/messages"
		clean     = `{"model":"claude-sonnet-4-5","messages":[{"role":"user","content":"hi"}]}`
		broken    = `{"model":"m","messages":[{"role":"user","content":"hi"},{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}]}`
	)
	for _, c := range []struct {
		name, stdin, args string
		exit              int
		stdout, stderr    string // patterns
	}{
		{"clean", clean, "check --url " + anthropic, 0, "^$", "^$"},
		{"a BOM is not part of the body", "\uFEFF" + clean + "\r\n", "fix --url " + anthropic, 0, "^" + regexp.QuoteMeta(clean) + "\r\n$", "^$"},
		{"findings", broken, "check --provider mistral", 1, `^tool-id: messages\.1\.tool_calls\.0: `, "^$"},
		{"findings as JSON", broken, "check --json --url http://127.0.0.1:8787/mistral/v1/chat/completions", 1, `^\{"rule":"tool-id",`, "^$"},
		{"OpenAI is not touched", broken, "check --provider openai", 0, "^$", "^$"},
		{"unless asked", broken, "fix --all --provider openai", 0, `"tool_call_id":"a"`, "^missing-tool-result: "},
		{"invalid JSON is kept", "{\n\"a\": 1,}", "fix --url " + anthropic, 2, `^\{\n"a": 1,\}$`, "line 2, column 8"},
		{"UTF-16", "\xff\xfe{\x00}\x00", "check --url " + anthropic, 2, "^$", "UTF-16"},
		{"empty", "", "check --url " + anthropic, 2, "^$", "empty"},
		{"too deep", strings.Repeat("[", 2000), "fix --url " + anthropic, 2, "^$", "more than 1000 levels"},
		{"too large", strings.Repeat(" ", 1<<20+1), "fix --max-body-mib 1 --url " + anthropic, 2, "^$", "larger than 1 MiB"},
		{"another endpoint passes", clean, "fix --url https://api.openai.com/v1/embeddings", 0, regexp.QuoteMeta(clean), "not that of a chat endpoint"},
		{"but is not called clean", clean, "check --url https://api.openai.com/v1/embeddings", 2, "^$", "not that of a chat endpoint"},
		{"no target", clean, "check", 2, "^$", "--url or --provider"},
		{"mistyped provider", clean, "check --provider antropic", 2, "^$", `did you mean "anthropic"`},
		{"missing file", "", "check --provider openai no-such-file", 2, "^$", "no-such-file"},
		{"a rule", "", "rules tool-id", 0, "with a length of 9", "^$"},
		{"a provider's rules", "", "rules codex", 0, `codex\n +orphaned-reasoning\n`, "^$"},
		{"a mistyped rule", "", "rules toolid", 2, "^$", `did you mean "tool-id"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			stdout, stderr, exit := runBinary(t, c.stdin, strings.Fields(c.args)...)
			if exit != c.exit || !regexp.MustCompile(c.stdout).MatchString(stdout) || !regexp.MustCompile(c.stderr).MatchString(stderr) {
				t.Errorf("exit %d\nstdout: %s\nstderr: %s", exit, stdout, stderr)
			}
		})
	}
}

// A console block of the README holds offline commands, each followed by what it prints.
func TestReadmeCommandsPrintWhatItShows(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	ran := 0
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		for _, session := range strings.Split(block[1], "$ go run ./cmd/llm-hygiene ")[1:] {
			command, want, _ := strings.Cut(session, "\n")
			stdout, stderr, _ := runBinary(t, "", strings.Fields(strings.ReplaceAll(command, "examples/", "../examples/"))...)
			if got := stdout + stderr; strings.TrimSpace(got) != strings.TrimSpace(want) {
				t.Errorf("%s prints:\n%s\nbut the README shows:\n%s", command, got, want)
			}
			ran++
		}
	}
	if ran == 0 {
		t.Error("the README has no console block")
	}
}
