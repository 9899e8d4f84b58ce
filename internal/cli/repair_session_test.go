package cli

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/llm-hygiene/llm-hygiene/internal/session"
)

const damagedSession = `{"type":"session","version":3,"id":"s"}
{"type":"message","id":"a","parentId":null}
{"type":"message","id":"b\u001b","parentId":"a","text":"cut{"type":"message","id":"c","parentId":"b\u001b"}`

// runRepairSession returns the output, and the error that Caddy turns into the exit status.
func runRepairSession(t *testing.T, args ...string) (stdout, stderr, exit string) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := &cobra.Command{Use: "repair-session", SilenceUsage: true}
	setUpRepairSession(cmd)
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		exit = err.Error()
	}
	return out.String(), errOut.String(), exit
}

func TestRepairSessionCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("s.jsonl", []byte(damagedSession), 0o600); err != nil {
		t.Fatal(err)
	}
	const (
		findings = ` (pi, 3 records)
  line 3: dropped 59 bytes (cut off)
  line 3: recovered 1 record
  line 3: relinked parentId from "b\x1b" to "a" (the lost entry's parent)
  added the final newline
`
		failed = "exiting with status 2"
	)
	stamp := regexp.MustCompile(`\d{8}T\d{6}Z`)
	for _, step := range []struct {
		args                 []string
		stdout, stderr, exit string
	}{
		{[]string{"--dry-run", "s.jsonl"}, "s.jsonl: damaged" + findings + "  dry run: nothing was written\n", "", "something was found"},
		{[]string{"."}, "s.jsonl: repaired" + findings + "  backup: s.jsonl.bak-TIME\n", "", ""},
		{[]string{"no\x1bfile", "s.jsonl"}, "s.jsonl: healthy (pi, 3 records)\n", `no\x1bfile: left alone: `, failed},
		{nil, "", "Error: name a session file or a directory\n", failed},
		{[]string{"--force", "s.jsonl"}, "", "Error: unknown flag: --force\n", failed},
	} {
		stdout, stderr, exit := runRepairSession(t, step.args...)
		if stamp.ReplaceAllString(stdout, "TIME") != step.stdout || exit != step.exit ||
			!strings.HasPrefix(stderr, step.stderr) || step.stderr == "" && stderr != "" {
			t.Errorf("%q: got %q, %q, %q", step.args, stdout, stderr, exit)
		}
	}
}

func TestRepairSessionJSON(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("s.jsonl", []byte(damagedSession), 0o600); err != nil {
		t.Fatal(err)
	}
	stdout, stderr, _ := runRepairSession(t, "--json", "-n", "s.jsonl", "absent")
	first, second, _ := strings.Cut(stdout, "\n")
	const want = `{"path":"s.jsonl","status":"damaged","format":"pi","records":3,` +
		`"dropped":[{"line":3,"bytes":59,"reason":"cut off"}],"recovered":[{"line":3,"records":1}],` +
		`"relinked":[{"line":3,"field":"parentId","from":"b\u001b","to":"a","basis":"lost-entry-parent"}],"newline_added":true}`
	if first != want || stderr != "" {
		t.Errorf("got %s and %q", first, stderr)
	}
	var absent session.Report
	if err := json.Unmarshal([]byte(second), &absent); err != nil || absent.Status != session.Failed || absent.Reason == "" {
		t.Errorf("got %s, %v", second, err)
	}
}
