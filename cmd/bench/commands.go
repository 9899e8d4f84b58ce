//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/llm-hygiene/llm-hygiene/internal/workload"
)

const inputName = "input.jsonl"

// command is one of the binary's commands on one input.
type command struct {
	name  string
	args  []string
	input func() []byte
	// status and says are how the command shows that it did its work.
	status int
	says   string
}

func (b *bench) commands() []command {
	commands := []command{{name: "command/version", args: []string{"version"}}}
	for _, size := range []workload.Size{2 * workload.KB, workload.MB, 10 * workload.MB} {
		body := func(damage workload.Damage) func() []byte {
			return func() []byte { return workload.Generate(agent(size, damage)).Body }
		}
		const url = "--url=https://api.anthropic.com/v1/messages" // only names the rules; nothing is sent
		commands = append(commands,
			command{"command/check/clean/" + size.String(), []string{"check", url}, body(workload.Clean), 0, ""},
			command{"command/check/foreign-ids/" + size.String(), []string{"check", url}, body(workload.ForeignIDs), 1, "tool-id"},
			command{"command/fix/foreign-ids/" + size.String(), []string{"fix", url}, body(workload.ForeignIDs), 0, "tool-id"})
	}
	for _, capture := range []struct {
		records int
		size    workload.Size
	}{{15, 2 * workload.KB}, {15_000, 2 * workload.KB}, {90, workload.MB}} {
		commands = append(commands, command{
			fmt.Sprintf("command/replay/%dx%s", capture.records, capture.size), []string{"replay"},
			func() []byte { return captureOf(capture.records, capture.size) }, 0, "tool-id",
		})
	}
	for _, size := range []workload.Size{100 * workload.KB, 100 * workload.MB} {
		commands = append(commands, command{"command/repair-session/" + size.String(), []string{"repair-session"},
			func() []byte { return damagedSession(size) }, 0, "relinked"})
	}
	return slices.DeleteFunc(commands, func(c command) bool { return !b.selected.MatchString(c.name) })
}

// captureOf has every dialect with every kind of damage, over and over.
func captureOf(records int, size workload.Size) []byte {
	var lines bytes.Buffer
	for _, dialect := range workload.Dialects {
		for _, damage := range workload.Damages {
			request := workload.Generate(workload.Spec{Dialect: dialect, Size: size, Shape: workload.Agent, Damage: damage})
			record := map[string]string{"url": "http://127.0.0.1" + request.Path, "provider": request.Provider, "body": string(request.Body)}
			_ = json.NewEncoder(&lines).Encode(record) // strings, into memory
		}
	}
	return bytes.Repeat(lines.Bytes(), records/(len(workload.Dialects)*len(workload.Damages)))
}

// damagedSession is a session of pi's in which one entry was cut off.
func damagedSession(size workload.Size) []byte {
	var request struct{ Messages []json.RawMessage }
	_ = json.Unmarshal(workload.Generate(agent(workload.MB, workload.Clean)).Body, &request) // generated, so valid
	session := []byte(`{"type":"session","version":3,"id":"s","timestamp":"2026-01-01T00:00:00Z","cwd":"/"}` + "\n")
	for i, parent := 0, "null"; len(session) < int(size); i++ {
		id := fmt.Sprintf(`"%08x"`, i)
		session = fmt.Appendf(session, `{"type":"message","id":%s,"parentId":%s,"message":%s}`+"\n", id, parent, request.Messages[i%len(request.Messages)])
		if parent = id; i == 10 {
			session = session[:len(session)-20]
		}
	}
	return session
}

func (b *bench) runCommands(ctx context.Context, commands []command) error {
	if len(commands) > 0 {
		b.printTableHead("Commands", "Whole runs of the binary, so each includes the start that `version` shows.",
			"Command", "Input MB", "CPU ms", "Wall ms", "Peak MB")
	}
	for _, c := range commands {
		var input []byte
		if c.input != nil {
			input = c.input()
		}
		original, size := filepath.Join(b.dir, "input"), len(input)
		if err := errors.Join(os.MkdirAll(original, 0o700), os.WriteFile(filepath.Join(original, inputName), input, 0o600)); err != nil {
			return err
		}
		var cpu, wall, peak []float64
		for range b.rounds {
			state, elapsed, err := b.runCommand(ctx, c, original)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			cpu = append(cpu, (state.UserTime()+state.SystemTime()).Seconds()*1e3)
			wall = append(wall, elapsed.Seconds()*1e3)
			peak = append(peak, megabytes(int64(state.SysUsage().(*syscall.Rusage).Maxrss))) //nolint:unconvert // int32 on some platforms
		}
		b.printCells(c.name, fmt.Sprintf("%.3f", float64(size)/1e6),
			fmt.Sprintf("%.0f", median(cpu)), fmt.Sprintf("%.0f", median(wall)), fmt.Sprintf("%.0f", median(peak)))
	}
	return nil
}

func (b *bench) runCommand(ctx context.Context, c command, original string) (*os.ProcessState, time.Duration, error) {
	// repair-session replaces its file, so each run gets a copy.
	dir, err := os.MkdirTemp(b.dir, "run")
	if err != nil {
		return nil, 0, err
	}
	defer os.RemoveAll(dir)
	cmd := b.command(ctx, b.binary, c.args...)
	if c.input != nil {
		if err := os.CopyFS(dir, os.DirFS(original)); err != nil {
			return nil, 0, err
		}
		cmd.Args = append(cmd.Args, filepath.Join(dir, inputName))
	}
	log, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	// A child's peak starts from that of its parent.
	debug.FreeOSMemory()
	if err := resetPeak(os.Getpid()); err != nil {
		return nil, 0, err
	}
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return nil, 0, err
	}
	elapsed := time.Since(start)
	output, err := os.ReadFile(log.Name())
	if status := cmd.ProcessState.ExitCode(); err == nil && (status != c.status || !bytes.Contains(output, []byte(c.says))) {
		err = fmt.Errorf("status %d: %.300q", status, output)
	}
	return cmd.ProcessState, elapsed, err
}
