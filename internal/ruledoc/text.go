package ruledoc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/llm-hygiene/llm-hygiene/fixups"
	"github.com/llm-hygiene/llm-hygiene/providers"
)

func byName() []*fixups.Rule {
	return slices.SortedFunc(slices.Values(fixups.All()), func(a, b *fixups.Rule) int { return strings.Compare(a.Name, b.Name) })
}

// List shows what runs before the first send to these providers, then every rule.
func List(list []*providers.Provider) string {
	var b strings.Builder
	b.WriteString("Before the first send:\n\n  every provider\n" + wrap(namesMeeting(everywhere(), "%s"), "      "))
	for _, row := range rowsOf(list) {
		b.WriteString("  " + row.label() + "\n")
		if names := row.always("%s"); names != "" {
			b.WriteString(wrap(names, "      "))
		} else {
			b.WriteString("      nothing more\n")
		}
	}
	b.WriteString("\nAll rules. Any of them runs after an error that it cures; \"rules NAME\" explains one.\n\n")
	for _, rule := range byName() {
		fmt.Fprintf(&b, "  %-28s %s\n", rule.Name, rule.Summary)
	}
	return b.String()
}

// Explain shows one rule.
func Explain(rule *fixups.Rule) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n%s\n%s\nRuns:\n%s\nCures:\n", rule.Name, wrap(rule.Summary, "  "), wrap(describe(rule), "  "), wrap(when(rule), "  "))
	for _, text := range rule.ErrorTexts() {
		b.WriteString("  - " + text + "\n")
	}
	return b.String()
}

func wrap(text, indent string) string {
	const width = 100
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// Markdown is the rule reference.
func Markdown() string {
	var b strings.Builder
	b.WriteString("# Rules\n\n<!-- Generated from fixups/ and providers/: go test ./internal/ruledoc -update -->\n\n" +
		"Search this page for your provider's error. `llm-hygiene rules NAME` prints the same text. " +
		"[How repairs work](repairs.md) covers what all rules promise, and what is left alone.\n\n" +
		"## Before the first send\n\n| Provider | Rules |\n|---|---|\n")
	const link = "[%[1]s](#%[1]s)"
	fmt.Fprintf(&b, "| every provider | %s |\n", namesMeeting(everywhere(), link))
	for _, row := range allRows() {
		if names := row.always(link); names != "" {
			fmt.Fprintf(&b, "| %s | %s |\n", row.label(), names)
		}
	}
	b.WriteString("\nEvery other rule waits for a rejection, on any route.\n")
	for _, rule := range byName() {
		fmt.Fprintf(&b, "\n## %s\n\n%s %s\n\n**Runs:** %s\n\n```text\n%s\n```\n",
			rule.Name, rule.Summary, describe(rule), when(rule), strings.Join(rule.ErrorTexts(), "\n"))
	}
	return b.String()
}
