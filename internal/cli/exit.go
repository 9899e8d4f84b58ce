package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"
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
	cmd.PrintErrln("Error:", printable(err.Error()))
	return exit(cmd, exitFailed)
}

func usageError(cmd *cobra.Command, err error) error {
	failure := fail(cmd, err)
	cmd.PrintErrln("Usage:", cmd.UseLine())
	return failure
}

// printable quotes text that a terminal would not show as it is.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		return strconv.Quote(text)
	}
	return text
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
