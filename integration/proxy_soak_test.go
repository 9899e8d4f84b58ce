package integration

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// soakBody fills a body with its request's own mark, so that a foreign byte shows.
func soakBody(mark string, size int) string {
	return strings.Replace(foreignIDs, "private words", strings.Repeat(mark, size/len(mark)+1), 1)
}

const soakEvents = 5

func soakUpstream(t *testing.T, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		mark, fate := r.Header.Get("X-Mark"), r.Header.Get("X-Fate")
		switch fate {
		case "reset":
			panic(http.ErrAbortHandler)
		case "early":
			// Answer first and read on, while the proxy is done with the request.
			_ = http.NewResponseController(w).EnableFullDuplex()
			w.Header().Set("Content-Length", "0")
			w.WriteHeader(http.StatusTooManyRequests)
			w.(http.Flusher).Flush()
			time.Sleep(pause)
		}
		body, err := io.ReadAll(r.Body)
		_, text, _ := strings.Cut(string(body), `"content":"`)
		text, _, whole := strings.Cut(text, `"`)
		if !strings.HasPrefix(strings.Repeat(mark, len(text)/len(mark)+1), text) || err == nil && !whole {
			t.Errorf("request %s carried bytes that are not its own", mark)
		}
		if fate == "early" {
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for range soakEvents {
			fmt.Fprintln(w, mark)
			w.(http.Flusher).Flush()
			if time.Sleep(pause); fate == "break" {
				panic(http.ErrAbortHandler)
			}
		}
	}
}

// soakRequest reports false if there was no reply at all. A reload closes
// keep-alive connections, and SDKs send a request that met one again.
func soakRequest(t *testing.T, client *http.Client, url string, n int) (answered bool) {
	mark := fmt.Sprintf("<%d>", n)
	fate := []string{"stream", "stream", "stream", "reset", "early", "break", "cancel"}[n%7]
	body := soakBody(mark, []int{500, 40_000, 100_000, 100_000, 400_000}[n%5])
	response, err := client.Do(requestTo(t, http.MethodPost, url, strings.NewReader(body), "X-Mark", mark, "X-Fate", fate))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		if text, _ := io.ReadAll(response.Body); fate != "reset" && fate != "early" {
			t.Errorf("request %s (%s) got %s %s", mark, fate, response.Status, text)
		}
		return true
	}
	events := 0
	for lines := bufio.NewScanner(response.Body); lines.Scan() && fate != "cancel"; events++ {
		if lines.Text() != mark {
			t.Errorf("request %s got the event %q", mark, lines.Text())
		}
	}
	if fate == "stream" && events != soakEvents {
		t.Errorf("the stream of %s was cut after %d events", mark, events)
	}
	return true
}

func TestProxySoak(t *testing.T) {
	clients, reloads := scaled(40, 1000), scaled(3, 15)
	upstream := httptest.NewServer(soakUpstream(t, scaled(20*time.Millisecond, 500*time.Millisecond)))
	defer upstream.Close()
	p := startCaddyfile(t, siteWith("llm_proxy %s {\nprovider anthropic\n}", upstream.URL))
	goroutines, heap := metricOf(t, p, "go_goroutines"), metricOf(t, p, "go_memstats_heap_alloc_bytes")

	transport := &http.Transport{MaxIdleConnsPerHost: clients}
	var started, resent atomic.Int64
	var stop atomic.Bool
	var group sync.WaitGroup
	for range clients {
		group.Go(func() {
			for !stop.Load() {
				n := int(started.Add(1))
				for tries := 1; !soakRequest(t, &http.Client{Transport: transport}, p.URL+"/v1/messages", n); tries++ {
					if resent.Add(1); tries == 10 {
						t.Errorf("request %d was never answered", n)
						return
					}
				}
			}
		})
	}
	for range reloads {
		time.Sleep(scaled(200*time.Millisecond, 3*time.Second))
		if err := p.reload(); err != nil {
			t.Error(err)
		}
	}
	stop.Store(true)
	group.Wait()
	t.Logf("%d requests, %d sent again, %d reloads", started.Load(), resent.Load(), reloads)

	transport.CloseIdleConnections()
	upstream.CloseClientConnections()
	eventually(t, "goroutines and buffers to return to their base", func() bool {
		return metricOf(t, p, "go_goroutines") <= goroutines+5 && metricOf(t, p, "llm_hygiene_in_flight_bytes") == 0
	})
	eventually(t, "the heap to return to its base", func() bool {
		// Asking for a profile collects garbage; pooled buffers go the second time.
		getFrom(t, p.adminURL+"/debug/pprof/heap?gc=1")
		return metricOf(t, p, "go_memstats_heap_alloc_bytes") < heap+32<<20
	})
}

func TestReplicasSendTheSameBytesWhenOneIsKilled(t *testing.T) {
	spy := newSpy(t, nil)
	reference := startServe(t, "--upstream", "anthropic="+spy.URL)
	replicas := []*process{startServe(t, "--upstream", "anthropic="+spy.URL), startServe(t, "--upstream", "anthropic="+spy.URL)}
	balancer := startCaddyfile(t, siteWith(`reverse_proxy %s %s {
			lb_policy round_robin
			lb_retries 2
			transport http {
				keepalive off
			}
		}`, replicas[0].URL, replicas[1].URL))

	turns := scaled(12, 200)
	history, previous := strings.TrimSuffix(foreignIDs, "]}"), ""
	for turn := range turns {
		if turn == turns/2 {
			for _, replica := range replicas {
				if metricOf(t, replica, "llm_hygiene_requests_total", `outcome="repaired"`) == 0 {
					t.Error("a replica took no part")
				}
			}
			_ = replicas[0].cmd.Process.Kill()
			<-replicas[0].exited
		}
		// Each turn adds an id that Claude refuses, and a call that was interrupted.
		history += fmt.Sprintf(`,{"role":"assistant","content":[{"type":"tool_use","id":"fc|%x","name":"f","input":{}}]},`+
			`{"role":"user","content":[{"type":"text","text":"turn %d"}]}`, sha256.Sum256([]byte{byte(turn)}), turn)
		postTo(t, balancer.URL+"/anthropic/v1/messages", history+"]}")
		postTo(t, reference.URL+"/anthropic/v1/messages", history+"]}")
		got := spy.take(t, 2)
		if got[0].Body != got[1].Body || !strings.HasPrefix(got[0].Body, previous) || strings.Contains(got[0].Body, "fc|") {
			t.Fatalf("turn %d:\nbalanced %s\nalone    %s\nbefore   %s", turn, got[0].Body, got[1].Body, previous)
		}
		previous = strings.TrimSuffix(got[0].Body, "]}")
	}
}
