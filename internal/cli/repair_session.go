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

	"github.com/llm-hygiene/llm-hygiene/internal/plaintext"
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

func setUpRepairSession(cmd *cobra.Command) {
	var (
		opts   session.Options
		asJSON bool
	)
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "Report what would be done and write nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print one JSON object for each file")
	cmd.SetFlagErrorFunc(usageError)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return usageError(cmd, errors.New("name a session file or a directory"))
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		status := exitOK
		for report := range session.RepairAll(ctx, paths, opts) {
			out := cmd.OutOrStdout()
			switch report.Status {
			case session.Damaged:
				status = max(status, exitFound)
			case session.Failed:
				status = exitFailed
				if !asJSON {
					out = cmd.ErrOrStderr()
				}
			}
			if err := printSessionReport(out, report, asJSON); err != nil {
				cmd.PrintErrln("Error: writing the report:", err)
				return exit(cmd, exitFailed)
			}
		}
		if ctx.Err() != nil {
			status = exitFailed
		}
		return exit(cmd, status)
	}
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
	fmt.Fprintf(&b, "%s: ", plaintext.Escape(r.Path))
	switch r.Status {
	case session.Failed:
		fmt.Fprintf(&b, "left alone: %s\n", plaintext.Escape(r.Reason))
	case session.Skipped:
		fmt.Fprintf(&b, "skipped: %s\n", r.Reason)
	default:
		fmt.Fprintf(&b, "%s (%s, %s)\n", r.Status, r.Format, count(r.Records, "record"))
	}
	for _, d := range r.Dropped {
		fmt.Fprintf(&b, "  line %d: dropped %s (%s)\n", d.Line, count(d.Bytes, "byte"), d.Reason)
	}
	for _, found := range r.Recovered {
		fmt.Fprintf(&b, "  line %d: recovered %s\n", found.Line, count(found.Records, "record"))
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
		fmt.Fprintf(&b, "  backup: %s\n", plaintext.Escape(r.Backup))
	}
	if r.Status == session.Damaged {
		b.WriteString("  dry run: nothing was written\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}
