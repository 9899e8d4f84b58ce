package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/llm-hygiene/llm-hygiene/internal/session"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "repair-session",
		Usage: "[--dry-run] [--json] FILE|DIR...",
		Short: "Mends damaged JSONL session files",
		Long: `
Mends the session files of pi, OpenClaw, Claude Code and Codex, and any other
JSON Lines, after a crash or a full disk. What is not valid JSON is dropped,
whole records in a damaged line are recovered, and entries whose parent was lost
are linked again. Every other byte stays as it is.

The original is kept beside the file as FILE.bak-TIME. A healthy file is not
written. A directory stands for every .jsonl file below it. Stop the agent first.

Exit status: 0 if every file is healthy or was repaired, 1 if --dry-run found
damage, 2 if a file could not be read or repaired.`,
		CobraFunc: setUpRepairSession,
	})
}

// The exit statuses of repair-session. The highest of all files counts.
const (
	sessionExitOK = iota
	sessionExitDamaged
	sessionExitFailed
)

func setUpRepairSession(cmd *cobra.Command) {
	var (
		opts   session.Options
		asJSON bool
	)
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "Report what would be done and write nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print one JSON object for each file")
	cmd.SetFlagErrorFunc(sessionUsageError)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return sessionUsageError(cmd, errors.New("name a session file or a directory"))
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		status := sessionExitOK
		for report := range session.RepairAll(ctx, paths, opts) {
			out := cmd.OutOrStdout()
			switch report.Status {
			case session.Damaged:
				status = max(status, sessionExitDamaged)
			case session.Failed:
				status = sessionExitFailed
				if !asJSON {
					out = cmd.ErrOrStderr()
				}
			}
			if err := printSessionReport(out, report, asJSON); err != nil {
				cmd.PrintErrln("Error: writing the report:", err)
				return sessionExit(cmd, sessionExitFailed)
			}
		}
		if ctx.Err() != nil {
			status = sessionExitFailed
		}
		return sessionExit(cmd, status)
	}
}

func sessionUsageError(cmd *cobra.Command, err error) error {
	cmd.PrintErrf("Error: %s\nUsage: %s\n", sessionText(err.Error()), cmd.UseLine())
	return sessionExit(cmd, sessionExitFailed)
}

// sessionExit ends the command with a status and prints nothing more. Caddy
// exits with 1 for any error, and only its own wrapper can carry a higher one.
func sessionExit(cmd *cobra.Command, status int) error {
	cmd.SilenceErrors = true
	if status == sessionExitDamaged {
		return errors.New("damage found")
	}
	return caddycmd.WrapCommandFuncForCobra(func(caddycmd.Flags) (int, error) { return status, nil })(cmd, nil)
}

var sessionBases = map[session.Basis]string{
	session.LostParent:      "the lost entry's parent",
	session.PreviousEntry:   "the previous entry",
	session.NoPreviousEntry: "there is no previous entry",
	session.NextEntry:       "the next entry",
	session.OwnEntry:        "no other entry fits",
}

func printSessionReport(w io.Writer, r session.Report, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(w).Encode(r)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: ", sessionText(r.Path))
	switch r.Status {
	case session.Failed:
		fmt.Fprintf(&b, "left alone: %s\n", sessionText(r.Reason))
	case session.Skipped:
		fmt.Fprintf(&b, "skipped: %s\n", r.Reason)
	default:
		fmt.Fprintf(&b, "%s (%s, %s)\n", r.Status, r.Format, sessionCount(r.Records, "record"))
	}
	for _, d := range r.Dropped {
		fmt.Fprintf(&b, "  line %d: dropped %s (%s)\n", d.Line, sessionCount(d.Bytes, "byte"), d.Reason)
	}
	for _, found := range r.Recovered {
		fmt.Fprintf(&b, "  line %d: recovered %s\n", found.Line, sessionCount(found.Records, "record"))
	}
	for _, l := range r.Relinked {
		to := "null"
		if l.To != nil {
			to = strconv.Quote(*l.To)
		}
		fmt.Fprintf(&b, "  line %d: relinked %s from %q to %s (%s)\n", l.Line, l.Field, l.From, to, sessionBases[l.Basis])
	}
	if r.NewlineAdded {
		b.WriteString("  added the final newline\n")
	}
	if r.Backup != "" {
		fmt.Fprintf(&b, "  backup: %s\n", sessionText(r.Backup))
	}
	if r.Status == session.Damaged {
		b.WriteString("  dry run: nothing was written\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func sessionCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// sessionText quotes a name that a terminal would not show as plain text.
func sessionText(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
		return strconv.Quote(text)
	}
	return text
}
