//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// turnTime is how long one proxy works before the next takes over. Short turns
// give them all the same share of whatever else the machine is doing.
const turnTime = 10 * time.Millisecond

// figures are one subject's results in one cell.
type figures struct {
	// cpu has the microseconds per request of each round.
	cpu       []float64
	latencies []time.Duration
	peakMB    float64
}

func quantile[T cmp.Ordered](values []T, q float64) T {
	return slices.Sorted(slices.Values(values))[min(int(q*float64(len(values))), len(values)-1)]
}

func median[T cmp.Ordered](values []T) T { return quantile(values, 0.5) }

// timesCPUOf compares round by round, so that a drift in the machine's speed cancels out.
func (f figures) timesCPUOf(base figures) float64 {
	ratios := make([]float64, len(f.cpu))
	for i := range ratios {
		ratios[i] = f.cpu[i] / base.cpu[i]
	}
	return median(ratios)
}

func (b *bench) runSection(ctx context.Context, cells section) error {
	upstream, err := startMock(cells[0].tls, b.certificateFile())
	if err != nil {
		return err
	}
	defer upstream.Close()
	b.printHead(cells[0])
	for len(cells) > 0 {
		// Processes serve one size only, or they would keep the memory of another.
		n := 1
		for n < len(cells) && cells[n].Size == cells[0].Size && cells[n].kind != memoryKind {
			n++
		}
		if err := b.runOnFreshProcesses(ctx, upstream, cells[:n]); err != nil {
			return err
		}
		cells = cells[n:]
	}
	return nil
}

func (b *bench) runOnFreshProcesses(ctx context.Context, upstream *mock, cells []cell) error {
	roles, duration, inFlight := []int{plainCaddy, serve, llmProxy}, b.cellTime, b.concurrency
	// A heap has to reach its working size, and Node has to compile.
	warmUp := duration / 2
	switch cells[0].kind {
	case portkeyKind:
		roles, warmUp = append(roles, portkey), duration
	case memoryKind:
		inFlight = memoryInFlight
	}
	var subjects []*subject
	for _, role := range roles {
		s, err := b.start(ctx, role, upstream.URL)
		if err != nil {
			return err
		}
		defer s.stop()
		subjects = append(subjects, s)
	}
	for _, c := range cells {
		upstream.stream.Store(c.stream)
		upstream.gather.Store(c.kind == memoryKind)
		l, err := newLoad(c, upstream.URL, inFlight)
		if err != nil {
			return err
		}
		m := meter{l, subjects, slices.Repeat([]int{1}, len(subjects))}
		if err := m.warmUp(ctx, warmUp); err != nil {
			return err
		}
		var profiling errgroup.Group
		profiling.Go(func() error { return b.saveProfiles(c, subjects[llmProxy]) })
		results, err := m.measure(ctx, b.rounds, duration)
		if err := cmp.Or(err, profiling.Wait()); err != nil {
			return err
		}
		b.printRow(c, results)
		warmUp = duration / 10
	}
	return nil
}

// meter sends one load through several subjects in turn.
type meter struct {
	load     *load
	subjects []*subject
	// counts has the requests per connection in each subject's turn.
	counts []int
}

// warmUp also finds how many requests fill a turn.
func (m meter) warmUp(ctx context.Context, duration time.Duration) error {
	for range 2 {
		results := make([]figures, len(m.subjects))
		if err := m.round(ctx, duration/2, results); err != nil {
			return err
		}
		for i := range m.counts {
			// Those that are compared closely get turns of the same number of requests.
			pace := results[plainCaddy]
			if i == portkey {
				pace = results[portkey]
			}
			m.counts[i] = max(int(turnTime/median(pace.latencies)), 1)
		}
	}
	return nil
}

func (m meter) measure(ctx context.Context, rounds int, duration time.Duration) (_ []figures, err error) {
	for _, s := range m.subjects {
		// The memory cells count everything since the process started.
		if m.load.kind != memoryKind {
			if err := resetPeak(s.cmd.Process.Pid); err != nil {
				return nil, err
			}
		}
	}
	results := make([]figures, len(m.subjects))
	for range rounds {
		if err := m.round(ctx, duration/time.Duration(rounds), results); err != nil {
			return nil, err
		}
	}
	for i, s := range m.subjects {
		if results[i].peakMB, err = s.peakMB(); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// round adds one round to results. It reads the clocks only at its ends, so a
// garbage collection that runs on into another's turn is still paid for.
func (m meter) round(ctx context.Context, duration time.Duration, results []figures) (err error) {
	before, sent := make([]time.Duration, len(m.subjects)), make([]int, len(m.subjects))
	for i, s := range m.subjects {
		if before[i], err = s.cpu(); err != nil {
			return err
		}
	}
	order := slices.Clone(m.subjects)
	for end := time.Now().Add(duration); sent[0] == 0 || time.Now().Before(end); {
		for _, s := range order {
			latencies, err := m.load.burst(ctx, s, m.counts[s.role])
			if err != nil {
				return err
			}
			sent[s.role] += len(latencies)
			results[s.role].latencies = append(results[s.role].latencies, latencies...)
		}
		// None always follows the same other, and none follows itself into warm caches.
		order[0], order[1] = order[1], order[0]
	}
	for i, s := range m.subjects {
		after, err := s.cpu()
		if err != nil {
			return err
		}
		results[i].cpu = append(results[i].cpu, (after-before[i]).Seconds()*1e6/float64(sent[i]))
	}
	return nil
}

func (b *bench) saveProfiles(c cell, s *subject) error {
	if b.profiles == "" {
		return nil
	}
	if err := os.MkdirAll(b.profiles, 0o750); err != nil {
		return err
	}
	var group errgroup.Group
	for _, profile := range []string{"profile", "allocs"} {
		group.Go(func() error {
			response, err := s.client.Get(fmt.Sprintf("http://%s/debug/pprof/%s?seconds=%d", s.admin, profile, max(b.cellTime/time.Second, 1)))
			if err != nil {
				return err
			}
			defer response.Body.Close()
			data, err := io.ReadAll(response.Body)
			if err != nil || response.StatusCode != http.StatusOK {
				return cmp.Or(err, fmt.Errorf("profiling: %s", response.Status))
			}
			return os.WriteFile(filepath.Join(b.profiles, strings.ReplaceAll(c.name(), "/", "_")+"."+profile), data, 0o600)
		})
	}
	return group.Wait()
}
