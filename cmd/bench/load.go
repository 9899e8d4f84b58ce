//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/llm-hygiene/llm-hygiene/internal/workload"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

// load is a cell's request, and what the mock must get for it.
type load struct {
	cell
	path, upstreamURL string
	body              []byte
	repaired          receipt
	unchanged         receipt
	inFlight          int
}

func newLoad(c cell, upstreamURL string, inFlight int) (*load, error) {
	request := workload.Generate(c.Spec)
	l := &load{cell: c, path: "/" + request.Provider + request.Path, upstreamURL: upstreamURL, body: request.Body, inFlight: inFlight}
	if c.zstd {
		// As a stream, so that the frame does not declare its size: the harder case.
		var compressed bytes.Buffer
		encoder, err := zstd.NewWriter(&compressed, zstd.WithWindowSize(2<<20))
		if err != nil {
			return nil, err
		}
		if _, err := encoder.Write(l.body); err != nil {
			return nil, err
		}
		if err := encoder.Close(); err != nil {
			return nil, err
		}
		l.body = compressed.Bytes()
	}
	l.unchanged = receiptOf(l.body)
	l.repaired = l.unchanged
	if c.Damage == workload.Clean {
		return l, nil
	}
	repairer, err := repair.New(repair.Options{})
	if err != nil {
		return nil, err
	}
	result, err := repairer.Repair(repair.Request{Target: request.Target(), Body: request.Body})
	l.repaired = receiptOf(result.Body)
	return l, err
}

// burst has each of the connections send count requests, and returns their latencies.
func (l *load) burst(ctx context.Context, s *subject, count int) ([]time.Duration, error) {
	latencies := make([]time.Duration, count*l.inFlight)
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(latencies, count) {
		group.Go(func() error {
			for i := range share {
				start := time.Now()
				if err := l.send(ctx, s); err != nil {
					return fmt.Errorf("%s through %s: %w", l.name(), subjectNames[s.role], err)
				}
				share[i] = time.Since(start)
			}
			return nil
		})
	}
	return latencies, group.Wait()
}

func (l *load) send(ctx context.Context, s *subject) error {
	path := l.path
	header := http.Header{
		"Authorization": {"Bearer benchmark"}, "Content-Type": {"application/json"},
		"Accept": {"application/json"}, "Accept-Encoding": {"gzip"}, "User-Agent": {"bench"},
	}
	if l.zstd {
		header.Set("Content-Encoding", "zstd")
	}
	if s.role == portkey {
		path = "/v1/chat/completions"
		header.Del("Accept-Encoding") // or it would spend time on compressing its reply
		header.Set("X-Portkey-Provider", "openai")
		header.Set("X-Portkey-Custom-Host", l.upstreamURL+"/v1")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.address+path, bytes.NewReader(l.body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return l.verify(s.role, response.StatusCode, response.Header.Get("X-Llm-Hygiene"), reply)
}

// verify makes sure that a proxy is not fast for having skipped its work.
func (l *load) verify(role, status int, report string, reply []byte) error {
	var got receipt
	_, err := fmt.Fscanf(bytes.NewReader(bytes.TrimPrefix(reply, []byte("data: "))), receiptFormat, &got.length, &got.checksum)
	if status != http.StatusOK || err != nil {
		return fmt.Errorf("status %d: %.300q", status, reply)
	}
	want := l.unchanged
	switch role {
	case serve, llmProxy:
		if want = l.repaired; (report == "") != (l.Damage == workload.Clean) {
			return fmt.Errorf("the proxy reports %q", report)
		}
	case portkey:
		// It writes the JSON anew, in another order.
		if got.length >= want.length*99/100 {
			want = got
		}
	}
	if got != want {
		return fmt.Errorf("the mock got %+v, not %+v", got, want)
	}
	if events := bytes.Count(reply, []byte("\n\n")); l.stream && events != streamEvents {
		return fmt.Errorf("%d events arrived, not %d", events, streamEvents)
	}
	return nil
}
