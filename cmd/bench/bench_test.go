//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/llm-hygiene/llm-hygiene/internal/workload"
)

func TestOnlyTheWholeWorkPasses(t *testing.T) {
	upstream, err := startMock(false, filepath.Join(t.TempDir(), "unused"))
	if err != nil {
		t.Fatal(err)
	}
	defer upstream.Close()
	l, err := newLoad(cell{Spec: agent(2*workload.KB, workload.ForeignIDs)}, upstream.URL, 1)
	if err != nil {
		t.Fatal(err)
	}
	replyTo := func(body []byte) []byte {
		response, err := http.Post(upstream.URL, "application/json", bytes.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		if err != nil {
			t.Fatal(err)
		}
		return reply
	}
	whole, half := replyTo(l.body), replyTo(l.body[:len(l.body)/2])
	repaired := fmt.Appendf(nil, receiptFormat, l.repaired.length, l.repaired.checksum)
	for name, c := range map[string]struct {
		role, status int
		report       string
		reply        []byte
		ok           bool
	}{
		"forwarded":         {plainCaddy, 200, "", whole, true},
		"repaired":          {serve, 200, "tool-id=2", repaired, true},
		"not repaired":      {serve, 200, "tool-id=2", whole, false},
		"not reported":      {llmProxy, 200, "", repaired, false},
		"cut short":         {plainCaddy, 200, "", half, false},
		"cut short by node": {portkey, 200, "", half, false},
		"altered":           {plainCaddy, 200, "", replyTo(bytes.ToUpper(l.body)), false},
		"refused":           {plainCaddy, 502, "", whole, false},
		"not from the mock": {plainCaddy, 200, "", nil, false},
	} {
		if err := l.verify(c.role, c.status, c.report, c.reply); (err == nil) != c.ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARowNamesWhoMissesTheTarget(t *testing.T) {
	var out strings.Builder
	b := bench{out: &out}
	var results []figures
	for _, cpu := range [][]float64{{100, 200, 100}, {105, 210, 900}, {120, 240, 120}} {
		results = append(results, figures{cpu: cpu, latencies: []time.Duration{time.Millisecond}})
	}
	b.printRow(cell{Spec: agent(2*workload.KB, workload.Clean), kind: cpuKind, target: 1.1}, results)
	if want := "| 1.05x | 1.20x | 1.10x | **not llm_proxy** |"; !strings.Contains(out.String(), want) || len(b.missed) != 1 {
		t.Errorf("got %s and misses %q, want %s", out.String(), b.missed, want)
	}
}
