package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/llm-hygiene/llm-hygiene/internal/replay"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/send"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "replay",
		Usage: "[--diff] [--json] [--out FILE] [--html FILE] [--config FILE] [--send] [FILE...]",
		Short: "Runs recorded requests through the rules",
		Long: `
Runs recorded requests through the rules, and ends with a table by provider and
rule. It reads captures, HAR files, and the batch files of OpenAI and Anthropic,
gzipped or not. No FILE, or -, means standard input. Inputs are never changed,
and no output holds a credential.

Nothing is sent without --send. With it, each request goes to its provider with
the key from the environment (OPENAI_API_KEY, ANTHROPIC_API_KEY and so on) or to
--upstream, and never to a host that only the file names. Providers bill for it.

Exit status: 0 if all was replayed, 1 if some record could not be read or sent,
2 if the replay could not be done.`,
		CobraFunc: setUpReplay,
	})
}

type replayFlags struct {
	out, html, config, provider    string
	diff, json, all, changed, send bool
	handler, concurrency           int
	sending                        send.Options
}

// errReplayIncomplete ends a replay whose troubles have been reported one by one.
var errReplayIncomplete = errors.New("some records could not be read or sent")

func setUpReplay(cmd *cobra.Command) {
	var f replayFlags
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.diff, "diff", false, "Show each change")
	flags.BoolVar(&f.json, "json", false, "Print one JSON object with every record and the totals")
	flags.StringVarP(&f.out, "out", "o", "", "Write the requests, repaired, to `FILE` as a capture; - is standard output")
	flags.StringVar(&f.html, "html", "", "Write a report to `FILE` as one self-contained page")
	flags.BoolVar(&f.changed, "changed", false, "Leave requests that need no repair out of --out, --json and --send")
	flags.StringVarP(&f.config, "config", "c", "", "Use the rules of a Caddyfile or Caddy JSON `FILE`")
	flags.IntVar(&f.handler, "handler", 0, "Use only the `N`th llm_hygiene handler of --config")
	flags.StringVar(&f.provider, "provider", "", "Treat every request as one for the provider `NAME`")
	flags.BoolVar(&f.all, "all", false, "Add the on_rejection rules that need no error text")
	flags.BoolVar(&f.send, "send", false, "Really send each request, and show the new status beside the recorded one")
	flags.StringArrayVar(&f.sending.Upstreams, "upstream", nil, "Send to `[NAME=]URL`: one provider's requests and key, or without NAME all of them")
	flags.IntVar(&f.concurrency, "concurrency", 4, "Requests in flight at most")
	flags.Float64Var(&f.sending.Rate, "rate", 5, "Sends a second at most; 0 is no limit")
	flags.DurationVar(&f.sending.Timeout, "timeout", 5*time.Minute, "Time for one send and its whole reply")
	cmd.SetFlagErrorFunc(usageError)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		if f.out != "" && f.out != "-" || f.html != "" && f.html != "-" {
			signal.Ignore(syscall.SIGPIPE) // which would leave the unfinished files behind
		}
		options, err := f.options(cmd)
		if err == nil {
			err = f.run(ctx, cmd, paths, options)
		}
		if errors.Is(err, errReplayIncomplete) {
			return exit(cmd, exitFound)
		} else if err != nil {
			return fail(cmd, err)
		}
		return nil
	}
}

func (f *replayFlags) check(cmd *cobra.Command) error {
	for _, name := range []string{"upstream", "concurrency", "rate", "timeout"} {
		if cmd.Flags().Changed(name) && !f.send {
			return fmt.Errorf("--%s needs --send", name)
		}
	}
	switch {
	case cmd.Flags().Changed("handler") && f.config == "":
		return errors.New("--handler needs --config")
	case f.concurrency < 1 || f.concurrency > replay.MaxWorkers:
		return fmt.Errorf("--concurrency must be from 1 to %d", replay.MaxWorkers)
	case !(f.sending.Rate >= 0) || f.sending.Timeout < 0:
		return errors.New("--rate and --timeout cannot be negative")
	case f.out == "-" && f.html == "-", f.json && (f.out == "-" || f.html == "-"):
		return errors.New("only one of --json, --out and --html can have standard output")
	}
	return nil
}

func (f *replayFlags) options(cmd *cobra.Command) (options replay.Options, err error) {
	if err := f.check(cmd); err != nil {
		return options, err
	}
	options = replay.Options{ChangedOnly: f.changed, WantLine: f.out != "", WantDiff: f.diff || f.html != ""}
	if f.provider != "" {
		if options.Provider, err = repair.LookupProvider(f.provider); err != nil {
			return options, fmt.Errorf("--provider: %w", err)
		}
	}
	if options.Policy, err = f.policy(); err != nil {
		return options, err
	}
	if f.send {
		f.sending.Getenv, options.Workers = os.Getenv, f.concurrency
		options.Sender, err = send.New(f.sending)
	}
	return options, err
}
