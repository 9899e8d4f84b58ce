package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/llm-hygiene/llm-hygiene/internal/replay"
	"github.com/llm-hygiene/llm-hygiene/internal/replay/page"
)

// replayOutputs takes each result to wherever the flags ask for it.
type replayOutputs struct {
	*replayFlags
	tally replay.Tally
	// text is for people: standard output, unless data goes there.
	text, problems io.Writer
	colour         bool
	progress       *replay.Progress

	lines  io.Writer
	report *replay.JSONReport
	page   *page.Page
}

func (f *replayFlags) run(ctx context.Context, cmd *cobra.Command, paths []string, options replay.Options) error {
	var files replay.Files
	defer files.Discard()
	inputs, err := f.inputs(cmd, &files, paths)
	if err != nil {
		return err
	}
	outputs, err := f.outputs(cmd, &files)
	if err != nil {
		return err
	}
	if isTerminal(cmd.ErrOrStderr()) && f.out != "-" && f.html != "-" && (!f.json || !isTerminal(cmd.OutOrStdout())) {
		outputs.progress = replay.NewProgress(cmd.ErrOrStderr(), inputs)
	}
	err = replay.Run(ctx, inputs, options, outputs.add)
	outputs.progress.Clear()
	// What was sent has been paid for, so an interrupted replay keeps its results.
	if err != nil && ctx.Err() == nil {
		return err
	}
	summary := outputs.tally.Summary()
	if err := outputs.finish(summary, inputs); err != nil {
		return err
	}
	if summary.Requests == 0 && summary.Unreadable > 0 {
		return errors.New("no request could be read")
	}
	if err := files.Commit(); err != nil {
		return err
	}
	switch {
	case err != nil:
		return errors.New("interrupted: the results cover only the records above")
	case summary.Unreadable > 0 || summary.Unanswered > 0:
		return errReplayIncomplete
	}
	return nil
}

func (f *replayFlags) inputs(cmd *cobra.Command, files *replay.Files, paths []string) (inputs []replay.Input, err error) {
	if len(paths) == 0 {
		if isTerminal(cmd.InOrStdin()) {
			return nil, errors.New("name a capture, a HAR file or a batch file, or pipe one in")
		}
		paths = []string{"-"}
	}
	for _, path := range paths {
		var input replay.Input
		if path == "-" {
			input = files.Stream("stdin", cmd.InOrStdin())
		} else if input, err = files.Input(path); err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	if f.config != "" {
		_, err = files.Input(f.config) // so that no output replaces it
	}
	return inputs, cmp.Or(err, files.CheckStream("standard output", cmd.OutOrStdout()))
}

func (f *replayFlags) outputs(cmd *cobra.Command, files *replay.Files) (o *replayOutputs, err error) {
	o = &replayOutputs{replayFlags: f, text: cmd.OutOrStdout(), problems: cmd.ErrOrStderr()}
	create := func(path string) (io.Writer, error) {
		if path != "-" {
			return files.Output(path)
		}
		o.text = cmd.ErrOrStderr()
		return cmd.OutOrStdout(), nil
	}
	if f.json {
		o.report, o.text = replay.NewJSONReport(cmd.OutOrStdout()), io.Discard
	}
	if f.out != "" {
		if o.lines, err = create(f.out); err != nil {
			return nil, err
		}
	}
	if f.html != "" {
		file, err := create(f.html)
		if err != nil {
			return nil, err
		}
		if o.page, err = page.New(file); err != nil {
			return nil, err
		}
	}
	o.colour = isTerminal(o.text) && os.Getenv("NO_COLOR") == ""
	return o, nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (o *replayOutputs) add(r *replay.Result) (err error) {
	o.tally.Add(r)
	o.progress.Update(o.tally.Counts())
	show := func(to io.Writer, text string) {
		o.progress.Clear()
		_, failure := io.WriteString(to, text)
		err = cmp.Or(err, failure)
	}
	if r.Outcome == replay.Unreadable {
		show(o.problems, r.ProblemText())
	}
	if r.Sent != nil {
		show(o.text, r.SentText())
	}
	if o.diff && r.Outcome == replay.Repaired {
		show(o.text, r.DiffText(o.colour))
	}
	if err == nil && len(r.Line) > 0 {
		_, err = o.lines.Write(r.Line)
	}
	if err == nil && o.page != nil {
		err = o.page.Add(r)
	}
	listed := r.Outcome == replay.Repaired || r.Outcome == replay.Unreadable || !o.changed && r.Outcome != replay.Unrelated
	if err == nil && o.report != nil && listed {
		if !o.diff {
			r.Diff = nil
		}
		err = o.report.Add(r)
	}
	return err
}

func (o *replayOutputs) finish(summary replay.Summary, inputs []replay.Input) error {
	text := summary.Text()
	if len(summary.Sends) > 0 {
		text = "\n" + text
	}
	_, err := io.WriteString(o.text, text)
	if o.report != nil {
		err = cmp.Or(err, o.report.Finish(summary))
	}
	if o.page != nil {
		err = cmp.Or(err, o.page.Finish(summary, inputs))
	}
	return err
}
