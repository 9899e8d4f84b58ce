//go:build linux

// Command bench measures llm-hygiene against plain Caddy, and against Portkey
// where it is installed, and prints Markdown tables. It talks only to its own
// mock on loopback. Run it inside the repository: go run ./cmd/bench
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// bench is one run: its settings, and where it writes.
type bench struct {
	binary, portkey, profiles string
	selected                  *regexp.Regexp
	everyDialect, list        bool
	cellTime                  time.Duration
	rounds, concurrency       int

	dir string
	out io.Writer
	// missed names the figures that fall short of their target.
	missed []string
}

func main() {
	b := &bench{out: os.Stdout, selected: regexp.MustCompile("")}
	flag.Func("cells", "measure only the cells whose names match this `regexp`", func(pattern string) (err error) {
		b.selected, err = regexp.Compile(pattern)
		return err
	})
	flag.BoolVar(&b.list, "list", false, "print the names of the cells, and measure nothing")
	flag.BoolVar(&b.everyDialect, "every-dialect", false, "measure the variations in all five dialects")
	flag.DurationVar(&b.cellTime, "time", 2*time.Second, "how long to measure each cell")
	flag.IntVar(&b.rounds, "rounds", 5, "the number of rounds in a cell, of which the median counts")
	flag.IntVar(&b.concurrency, "concurrency", 4, "requests in flight")
	flag.StringVar(&b.binary, "binary", "", "the llm-hygiene `file` to measure (default: build it)")
	flag.StringVar(&b.portkey, "portkey", "", "the `directory` in which npm installed @portkey-ai/gateway")
	flag.StringVar(&b.profiles, "profiles", "", "write CPU and allocation profiles of llm_proxy to this `directory`, which distorts its figures")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context) (err error) {
	if flag.NArg() > 0 || b.rounds < 1 || b.concurrency < 1 || b.cellTime <= 0 {
		return errors.New("there are no arguments but flags, and -rounds, -concurrency and -time must be positive")
	}
	sections, commands := b.sections(), b.commands()
	var names []string
	for _, s := range sections {
		for _, c := range s {
			names = append(names, c.name())
		}
	}
	for _, c := range commands {
		names = append(names, c.name)
	}
	if len(names) == 0 {
		return errors.New("no cell matches -cells; -list prints their names")
	}
	if b.list {
		for _, name := range names {
			fmt.Fprintln(b.out, name)
		}
		return nil
	}

	if b.dir, err = os.MkdirTemp("", "llm-hygiene-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.findBinary(ctx); err != nil {
		return err
	}
	if b.portkey != "" {
		if os.Getenv(isolatedVariable) == "" {
			return rerunIsolated(ctx, slices.Concat(os.Args[1:], []string{"-binary", b.binary}))
		}
		if err := raiseLoopback(); err != nil {
			return err
		}
	}

	start := time.Now()
	fmt.Fprintf(b.out, "%s on %d cores. Each figure of CPU is the median of %d rounds, with %d requests in flight.\n",
		runtime.Version(), runtime.NumCPU(), b.rounds, b.concurrency)
	for _, s := range sections {
		if err := b.runSection(ctx, s); err != nil {
			return err
		}
	}
	if err := b.runCommands(ctx, commands); err != nil {
		return err
	}
	fmt.Fprintf(b.out, "\nTook %s. Targets missed: %d.\n\n", time.Since(start).Round(time.Second), len(b.missed))
	for _, miss := range b.missed {
		fmt.Fprintln(b.out, "-", miss)
	}
	return nil
}

func (b *bench) findBinary(ctx context.Context) (err error) {
	if b.binary != "" {
		b.binary, err = filepath.Abs(b.binary)
		return err
	}
	b.binary = filepath.Join(b.dir, "llm-hygiene")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", b.binary, "github.com/llm-hygiene/llm-hygiene/cmd/llm-hygiene").CombinedOutput()
	if err != nil {
		return fmt.Errorf("building llm-hygiene (run this inside the repository, or give -binary): %w\n%s", err, output)
	}
	return nil
}
