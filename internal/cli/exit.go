package cli

import (
	"errors"
	"fmt"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/llm-hygiene/llm-hygiene/internal/plaintext"
)

// The exit statuses of our commands.
const (
	exitOK     = iota
	exitFound  // it ran, and found something wrong with the input
	exitFailed // it could not do what was asked
)

// exit ends the command with a status and prints nothing more. Caddy exits
// with 1 for any error, and only its own wrapper can carry a higher one.
func exit(cmd *cobra.Command, status int) error {
	cmd.SilenceErrors = true
	if status == exitFound {
		return errors.New("something was found")
	}
	return caddycmd.WrapCommandFuncForCobra(func(caddycmd.Flags) (int, error) { return status, nil })(cmd, nil)
}

func fail(cmd *cobra.Command, err error) error {
	cmd.PrintErrln("Error:", plaintext.Escape(err.Error()))
	return exit(cmd, exitFailed)
}

func usageError(cmd *cobra.Command, err error) error {
	failure := fail(cmd, err)
	cmd.PrintErrln("Usage:", cmd.UseLine())
	return failure
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
