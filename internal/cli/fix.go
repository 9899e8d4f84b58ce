package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"

	"github.com/llm-hygiene/llm-hygiene/internal/jsontree"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const bodyCommandUsage = "(--url URL | --provider NAME) [--model ID] [--all] [--json] [FILE]"

func init() {
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "fix",
		Usage: bodyCommandUsage,
		Short: "Repairs one request body",
		Long: `
Writes a request body to standard output as the proxy would first send it, and
the findings to standard error. No FILE, or -, means standard input. Nothing is
sent anywhere.

Exit status: 0, or 2 if the input is unusable. A body that cannot be repaired
safely, such as invalid JSON, is still written as it is.`,
		CobraFunc: func(cmd *cobra.Command) { setUpBodyCommand(cmd, fix) },
	})
	caddycmd.RegisterCommand(caddycmd.Command{
		Name:  "check",
		Usage: bodyCommandUsage,
		Short: "Lists what would be repaired in one request body",
		Long: `
Prints what fix would change. No FILE, or -, means standard input.

Exit status: 0 if the body is clean, 1 if there are findings, 2 if the input is
unusable.`,
		CobraFunc: func(cmd *cobra.Command) { setUpBodyCommand(cmd, check) },
	})
}

type bodyFlags struct {
	url, provider, model string
	all, json            bool
	maxBodyMiB, maxDepth int
}

func setUpBodyCommand(cmd *cobra.Command, report func(*cobra.Command, repair.Result, bool) error) {
	var f bodyFlags
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.url, "url", "", "The provider's `URL` that the body would be posted to")
	flags.StringVar(&f.provider, "provider", "", "The provider's `NAME`, in place of --url or of its host")
	flags.StringVar(&f.model, "model", "", "The model's `ID`, where neither the URL nor the body gives it")
	flags.BoolVar(&f.all, "all", false, "Add the on_rejection rules that need no error text")
	flags.BoolVar(&f.json, "json", false, "Print each finding as a line of JSON")
	flags.IntVar(&f.maxBodyMiB, "max-body-mib", repair.DefaultMaxBodySize>>20, "Refuse a larger body")
	flags.IntVar(&f.maxDepth, "max-depth", repair.DefaultMaxDepth, "Refuse deeper nesting")
	cmd.SetFlagErrorFunc(usageError)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) > 1 {
			return usageError(cmd, errors.New("give one file; replay takes many"))
		}
		target, hasTranscript, err := f.target()
		if err != nil {
			return usageError(cmd, err)
		}
		repairer, err := repair.New(repair.Options{All: f.all, Strict: true, MaxDepth: f.maxDepth})
		if err != nil {
			return usageError(cmd, err)
		}
		body, err := readBody(cmd.InOrStdin(), append(paths, "-")[0], int64(f.maxBodyMiB)<<20)
		if err != nil {
			return fail(cmd, err)
		}
		result := repair.Result{Body: body, Skipped: repair.NoTranscript, Cause: errNoEndpoint}
		if hasTranscript {
			if result, err = repairer.Repair(repair.Request{Target: target, Body: body}); err != nil {
				return fail(cmd, err)
			}
		}
		return report(cmd, result, f.json)
	}
}

var errNoEndpoint = errors.New("the URL's path is not that of a chat endpoint, such as /v1/messages or /v1/chat/completions")

func (f bodyFlags) target() (target providers.Target, hasTranscript bool, err error) {
	switch {
	case f.url != "":
		raw := f.url
		if !strings.Contains(raw, "://") && !strings.HasPrefix(raw, "/") {
			raw = "https://" + raw
		}
		u, err := url.Parse(raw)
		if err != nil {
			return target, false, fmt.Errorf("--url: %w", errors.Unwrap(err)) // the URL itself may hold a key
		}
		target, hasTranscript = providers.ForURL(u)
		// People paste the URL that their client has, which is the proxy's.
		if route, _, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/"); u.Host == "" || u.Port() == "8787" {
			target.Provider, _ = providers.ByName(route)
		}
	case f.provider != "":
		hasTranscript = true
	default:
		return target, false, errors.New("say where the body is going, with --url or --provider")
	}
	if f.model != "" {
		target.Model = f.model
	}
	if f.provider != "" {
		target.Provider, err = repair.LookupProvider(f.provider)
	}
	return target, hasTranscript, err
}

func readBody(stdin io.Reader, path string, limit int64) ([]byte, error) {
	var body bytes.Buffer
	tooLarge := fmt.Errorf("the body is larger than %d MiB; --max-body-mib raises the limit", limit>>20)
	input := stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge
		} else if err == nil {
			body.Grow(int(info.Size()) + bytes.MinRead)
		}
		input = file
	}
	if n, err := body.ReadFrom(io.LimitReader(input, limit+1)); err != nil {
		return nil, err
	} else if n > limit {
		return nil, tooLarge
	}
	// A byte order mark belongs to the file, not to the request.
	return bytes.TrimPrefix(body.Bytes(), []byte("\uFEFF")), nil
}

func fix(cmd *cobra.Command, result repair.Result, asJSON bool) error {
	if _, err := cmd.OutOrStdout().Write(result.Body); err != nil {
		return fail(cmd, err)
	}
	switch result.Skipped {
	case "":
		return printFindings(cmd.ErrOrStderr(), result.Findings, asJSON)
	case repair.NoTranscript:
		cmd.PrintErrln("Left unchanged:", result.Cause)
		return nil
	}
	return fail(cmd, skipError(result))
}

func check(cmd *cobra.Command, result repair.Result, asJSON bool) error {
	if result.Skipped != "" {
		return fail(cmd, skipError(result))
	}
	if err := printFindings(cmd.OutOrStdout(), result.Findings, asJSON); err != nil {
		return fail(cmd, err)
	}
	if len(result.Findings) > 0 {
		return exit(cmd, exitFound)
	}
	return nil
}

// skipError puts the cause in the terms of someone who has the file open.
func skipError(result repair.Result) error {
	body := result.Body
	cause := result.Cause.Error()
	if syntax, ok := errors.AsType[*jsontree.SyntaxError](result.Cause); ok {
		before := body[:min(syntax.Offset, len(body))]
		cause = fmt.Sprintf("invalid JSON at line %d, column %d: %s",
			bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n'), syntax.Reason)
		if len(bytes.TrimSpace(body)) == 0 {
			cause = "the input is empty"
		} else if bytes.IndexByte(body[:min(len(body), 4)], 0) >= 0 {
			cause = "the input is UTF-16 or binary, and JSON must be UTF-8"
		}
	}
	return fmt.Errorf("%s (%s)", cause, result.Skipped)
}

func printFindings(w io.Writer, findings []repair.Finding, asJSON bool) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	for _, finding := range findings {
		if asJSON {
			_ = encoder.Encode(finding) // Flush reports a failed write
		} else {
			fmt.Fprintf(out, "%s: %s: %s\n", finding.Rule, finding.Path, finding.Message)
		}
	}
	return out.Flush()
}
