package ruledoc

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/llm-hygiene/llm-hygiene/repair"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/rules.md"
	if *update {
		if err := os.WriteFile(path, []byte(Markdown()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(stored), "\r\n", "\n") != Markdown() {
		t.Error("docs/rules.md is out of date; run go test ./internal/ruledoc -update")
	}
}

func TestWhenFollowsThePolicies(t *testing.T) {
	for name, want := range map[string]string{
		"incomplete-tool-call":   "Always, for every provider.",
		"orphaned-reasoning":     "Always for openai, codex, azure. Elsewhere after one of its errors.",
		"consecutive-user-turns": "; not for anthropic (Claude 5.1 and later).",
		"refused-reasoning":      "After one of its errors, if gentler rules do not cure it.",
	} {
		rule, err := repair.LookupRule(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := when(rule); !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", name, got, want)
		}
	}
}
