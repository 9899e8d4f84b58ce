package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llm-hygiene/llm-hygiene/internal/capture"
	"github.com/llm-hygiene/llm-hygiene/providers"
	"github.com/llm-hygiene/llm-hygiene/repair"
)

const (
	mistralURL = "https://api.mistral.ai/v1/chat/completions"
	openAIURL  = "https://api.openai.com/v1/chat/completions"
)

// toolLoop has ids that only Mistral refuses.
func toolLoop(calls int) string {
	body := `{"model":"m","messages":[{"role":"user","content":"go"}`
	result, _ := json.Marshal(strings.Repeat("\tif err := step(\"next\"); err != nil {\n\t\treturn err // and then try once more\n\t}\n", 20))
	for i := range calls {
		body += fmt.Sprintf(`,{"role":"assistant","tool_calls":[{"id":"call_%d","type":"function","function":{"name":"f","arguments":"{}"}}]},`+
			`{"role":"tool","tool_call_id":"call_%[1]d","content":%s}`, i, result)
	}
	return body + "]}"
}

func line(url, provider, body string) string {
	text, _ := capture.Record{Version: capture.Version, URL: url, Provider: provider, Body: []byte(body)}.AppendLine(nil)
	return string(text)
}

func inputs(stream io.Reader) []Input { return []Input{new(Files).Stream("f", stream)} }

func policy(t testing.TB, handlers ...Handler) Policy {
	t.Helper()
	p, err := NewPolicy(handlers, false)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func results(t *testing.T, options Options, text string) (all []*Result, summary Summary) {
	t.Helper()
	var tally Tally
	err := Run(t.Context(), inputs(strings.NewReader(text)), options, func(r *Result) error {
		all = append(all, r)
		tally.Add(r)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all, tally.Summary()
}

func TestOutcomes(t *testing.T) {
	body := toolLoop(1)
	only := func(provider string, settings Settings) Options {
		return Options{Policy: policy(t, Handler{provider, settings})}
	}
	defaults := Options{Policy: policy(t)}
	for _, c := range []struct {
		options    Options
		line, want string
	}{
		{defaults, line(mistralURL, "", body), "mistral repaired"},
		{defaults, line(mistralURL, "openai", body), "openai clean"},
		{Options{Policy: policy(t), Provider: providers.Other}, line(mistralURL, "mistral", body), "other clean"},
		{defaults, line(mistralURL, "mistrall", body), "unreadable"},
		{defaults, line("https://api.mistral.ai/v1/embeddings", "", body), "mistral skipped not-a-chat-endpoint"},
		{defaults, line(openAIURL, "", toolLoop(100)[:100_000]+"\x01\"}]}"), "openai skipped invalid-json"},
		{defaults, line(openAIURL, "", strings.Repeat("[", 1_000_000)), "openai skipped too-deep"},
		{only("", Settings{MaxBodyBytes: 10}), line(mistralURL, "", body), "mistral skipped too-large"},
		{only("openai", Settings{MaxBodyBytes: 10}), line(mistralURL, "", body), "mistral repaired"},
		{only("mistral", Settings{}), line("http://gateway/v1/chat/completions", "", body), "mistral repaired"},
	} {
		all, _ := results(t, c.options, c.line)
		if got := strings.TrimSpace(fmt.Sprint(all[0].Provider, " ", all[0].Outcome, " ", all[0].Reason)); got != c.want {
			t.Errorf("%.90s: got %s, want %s", c.line, got, c.want)
		}
	}
}

func TestHandlersThatDisagreeAreRefused(t *testing.T) {
	strict := Settings{Repair: repair.Options{MaxDepth: 5}}
	if _, err := NewPolicy([]Handler{{"openai", strict}, {"openai", strict}, {"openai", Settings{}}}, false); err == nil || !strings.Contains(err.Error(), "handlers 1 and 3") {
		t.Errorf("got %v", err)
	}
}

func TestResultsKeepTheirOrderAndAddUp(t *testing.T) {
	text := strings.Repeat(line(mistralURL, "", toolLoop(3))+line(openAIURL, "", "{}")+"oops\n"+line(openAIURL, "", toolLoop(1)), 400)
	all, summary := results(t, Options{Policy: policy(t), Workers: 8, WantLine: true}, text)
	for i, r := range all {
		if r.Position.Line != i+1 {
			t.Fatalf("result %d is of line %d", i+1, r.Position.Line)
		}
	}
	if summary.Counts != (Counts{Requests: 1200, Clean: 400, Repaired: 400, Skipped: 400}) || summary.Unreadable != 400 ||
		len(summary.Rules) != 1 || summary.Rules[0].Requests != 400 || summary.Rules[0].Findings != 400*len(all[0].Findings) {
		t.Errorf("got %+v", summary)
	}
}

func TestRecordingsReplayAsTheyAre(t *testing.T) {
	for _, name := range []string{"corpus/accepted.jsonl.gz", "corpus/rejected.jsonl.gz", "reports/cases.jsonl"} {
		text, err := os.ReadFile("../../../shared/" + name)
		if err != nil {
			t.Skip("there is no corpus of recordings beside the repository")
		}
		if _, summary := results(t, Options{Policy: policy(t)}, string(text)); summary.Unreadable > 0 || summary.Clean == 0 {
			t.Errorf("%s: %+v, and %d unreadable", name, summary.Counts, summary.Unreadable)
		}
	}
}

// repeater gives a line again and again.
type repeater struct {
	line  string
	limit int64
	read  atomic.Int64
}

func (r *repeater) Read(p []byte) (int, error) {
	at := r.read.Load()
	if at >= r.limit {
		return 0, io.EOF
	}
	n := copy(p, r.line[at%int64(len(r.line)):])
	r.read.Add(int64(n))
	return n, nil
}

func TestReadingWaitsForASlowOutput(t *testing.T) {
	options := Options{Policy: policy(t)}
	synctest.Test(t, func(t *testing.T) {
		stream, full := &repeater{line: strings.Repeat("x", 1<<20) + "\n", limit: 1 << 30}, errors.New("full")
		err := Run(t.Context(), inputs(stream), options, func(*Result) error {
			synctest.Wait()
			return full
		})
		if read := stream.read.Load(); !errors.Is(err, full) || read > 2*maxWindowBytes {
			t.Errorf("%d bytes were read ahead, and then: %v", read, err)
		}
	})
}

func TestInterruptEndsAWaitForInput(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if err := Run(ctx, inputs(silent), Options{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal bytes.Buffer
		files := inputs(strings.NewReader("12345678"))
		files[0].Size = 8
		progress := NewProgress(&terminal, files)
		stream, _ := files[0].Open()
		_, _ = stream.Read(make([]byte, 2))
		progress.Update(Counts{Requests: 1})
		time.Sleep(progressInterval)
		progress.Update(Counts{Requests: 1200, Repaired: 3})
		progress.Clear()
		if want := "\r\x1b[K1,200 requests, 3 repaired, 2 B read (25%)\r\x1b[K"; terminal.String() != want {
			t.Errorf("got %q", terminal.String())
		}
	})
}

// BenchmarkReplay replays 1 GB in each iteration, from memory that it does not hold.
func BenchmarkReplay(b *testing.B) {
	for _, c := range []struct {
		name, url string
		calls     int
	}{{"clean-2KB", openAIURL, 1}, {"clean-100KB", openAIURL, 50}, {"clean-1MB", openAIURL, 500}, {"repaired-100KB", mistralURL, 50}} {
		b.Run(c.name, func(b *testing.B) {
			text, options := line(c.url, "", toolLoop(c.calls)), Options{Policy: policy(b)}
			lines := 1_000_000_000 / len(text)
			b.SetBytes(int64(lines * len(text)))
			for b.Loop() {
				var tally Tally
				stream := &repeater{line: text, limit: int64(lines * len(text))}
				err := Run(b.Context(), inputs(stream), options, func(r *Result) error { tally.Add(r); return nil })
				if counts := tally.Counts(); err != nil || counts.Clean+counts.Repaired != lines {
					b.Fatal(counts, err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}
