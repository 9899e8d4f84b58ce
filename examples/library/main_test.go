package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestPrintsWhatTheDocsSay(t *testing.T) {
	doc, err := os.ReadFile("../../docs/install.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, found := strings.Cut(strings.ReplaceAll(string(doc), "\r\n", "\n"), "$ go run ./examples/library\n")
	if !found {
		t.Fatal("the docs do not run this example")
	}
	want, _, _ := strings.Cut(rest, "```")
	var got strings.Builder
	if err := run(&got); err != nil || got.String() != want {
		t.Errorf("got %v and\n%swant\n%s", err, &got, want)
	}
}

func TestDoesNotDependOnCaddy(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "/llm-hygiene/repair\n") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for dependency := range strings.Lines(string(out)) {
		if strings.Contains(dependency, "caddy") {
			t.Errorf("depends on %s", dependency)
		}
	}
}
