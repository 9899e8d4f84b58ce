package cli

import (
	"errors"
	"io"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/llm-hygiene/llm-hygiene/internal/ruledoc"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "rules",
		Usage: "[NAME]",
		Short: "Lists the rules by provider, or explains one",
		Long: `
Lists the rules that run before the first send, by provider, and then all rules.
NAME is a rule to explain, with the errors that it cures, or a provider to list.`,
		CobraFunc: func(cmd *cobra.Command) {
			cmd.SetFlagErrorFunc(usageError)
			cmd.RunE = runRules
		},
	})
}

func runRules(cmd *cobra.Command, names []string) error {
	var text string
	if len(names) > 1 {
		return usageError(cmd, errors.New("give one name"))
	} else if len(names) == 0 {
		text = ruledoc.List(append(providers.All(), providers.Other))
	} else if provider, ok := providers.ByName(names[0]); ok {
		text = ruledoc.List([]*providers.Provider{provider})
	} else if rule, err := repair.LookupRule(names[0]); err != nil {
		return fail(cmd, err)
	} else {
		text = ruledoc.Explain(rule)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return err
}
