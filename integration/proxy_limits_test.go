package integration

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// scaled picks the size of a load test: full if LLM_HYGIENE_FULL is set.
func scaled[T any](short, full T) T {
	if os.Getenv("LLM_HYGIENE_FULL") != "" {
		return full
	}
	return short
}

// beginUpload declares a length and sends only part.
func beginUpload(t *testing.T, p *process, declared int, part string) *net.TCPConn {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if _, err := fmt.Fprintf(conn, "POST /openai/v1/chat/completions HTTP/1.1\r\nHost: proxy\r\nContent-Length: %d\r\n\r\n%s", declared, part); err != nil {
		t.Fatal(err)
	}
	return conn.(*net.TCPConn)
}

func replyOn(t *testing.T, conn net.Conn) proxyReply {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return proxyReply{response.StatusCode, response.Header, string(body)}
}

func TestProxyEnforcesItsLimits(t *testing.T) {
	const limit = 100_000
	spy := newSpy(t, nil)
	p := startServe(t, "--upstream", "openai="+spy.URL, "--max-body-size", "100KB")
	url := p.URL + "/openai/v1/chat/completions"
	for _, size := range []int{limit, limit + 1} {
		body := paddedTo(size, cleanChat)
		for _, reply := range []proxyReply{
			postTo(t, url, body),
			postTo(t, url, compressedAs("gzip", body), "Content-Encoding", "gzip"),
			replyTo(t, verbatimClient, requestTo(t, http.MethodPost, url, io.MultiReader(strings.NewReader(body)))),
		} {
			if size > limit {
				wantOwnError(t, reply, http.StatusRequestEntityTooLarge, "max_body_size")
			}
		}
	}
	spy.take(t, 3)

	bomb := strings.Repeat(compressedAs("zstd", strings.Repeat(" ", 32<<20)), 15)
	wantOwnError(t, postTo(t, url, bomb, "Content-Encoding", "zstd"), http.StatusRequestEntityTooLarge, "decompression")
	wantOwnError(t, postTo(t, url, `{"messages":`+strings.Repeat("[", 50_000)), http.StatusBadRequest, "max_depth")
	wantOwnError(t, replyOn(t, beginUpload(t, p, 1<<30, "")), http.StatusRequestEntityTooLarge, "max_body_size")
	// A client that sends everything before it reads must still get the answer.
	wantOwnError(t, replyOn(t, beginUpload(t, p, 32<<20, strings.Repeat(" ", 32<<20))), http.StatusRequestEntityTooLarge, "max_body_size")

	short := beginUpload(t, p, limit, cleanChat)
	if err := short.CloseWrite(); err != nil {
		t.Fatal(err)
	}
	wantOwnError(t, replyOn(t, short), http.StatusBadRequest, "Content-Length")
	spy.take(t, 0)
	eventually(t, "all memory to be given back", func() bool { return metricOf(t, p, "llm_hygiene_in_flight_bytes") == 0 })
}

func TestProxyWaitsForRoomAndThenSays503(t *testing.T) {
	arrived, proceed := make(chan struct{}, 2), make(chan struct{})
	spy := newSpy(t, func(http.ResponseWriter, *http.Request, string) {
		arrived <- struct{}{}
		<-proceed
	})
	p := startCaddyfile(t, siteWith("llm_proxy %s {\nmax_in_flight 3MB\nin_flight_wait 100ms\n}", spy.URL))
	url, body := p.URL+"/v1/chat/completions", paddedTo(2<<20, cleanChat)
	var first sync.WaitGroup
	first.Go(func() { postTo(t, url, body) })
	<-arrived
	// The budget is the process's, so the request of the old configuration still counts.
	if err := p.reload(); err != nil {
		t.Error(err)
	}
	reply := postTo(t, url, paddedTo(1<<20, cleanChat))
	close(proceed)
	first.Wait()
	wantOwnError(t, reply, http.StatusServiceUnavailable, "max_in_flight")
	if reply := postTo(t, url, body); reply.Status != http.StatusOK {
		t.Errorf("with room again: %v", reply)
	}
}

func TestProxyIsNotStarvedByIdleUploads(t *testing.T) {
	spy := newSpy(t, nil)
	p := startServe(t, "--upstream", "openai="+spy.URL, "--max-in-flight", "8MiB")
	url := p.URL + "/openai/v1/chat/completions"
	for range 100 {
		beginUpload(t, p, 1<<20, "{")
	}
	if reply := postTo(t, url, paddedTo(2<<20, cleanChat)); reply.Status != http.StatusOK {
		t.Errorf("behind uploads that sent nothing: %v", reply)
	}

	stalled := beginUpload(t, p, 5<<20, strings.Repeat(" ", 5<<20-1))
	eventually(t, "the upload to take its memory", func() bool { return metricOf(t, p, "llm_hygiene_in_flight_bytes") >= 5<<20 })
	if reply := postTo(t, url, paddedTo(3<<20, cleanChat)); reply.Status != http.StatusOK {
		t.Errorf("behind an upload that stalled: %v", reply)
	}
	wantOwnError(t, replyOn(t, stalled), http.StatusRequestTimeout, "too slowly")
}

func TestProxyKeepsToTheBudgetUnderLoad(t *testing.T) {
	clients, size, budget := scaled(40, 200), scaled(1<<20, 20_000_000), scaled(8<<20, 1<<30)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		time.Sleep(scaled(20*time.Millisecond, time.Second))
		if n < int64(size) {
			w.WriteHeader(http.StatusTeapot)
		}
	}))
	defer upstream.Close()
	p := startServe(t, "--upstream", "anthropic="+upstream.URL, "--max-in-flight", fmt.Sprint(budget), "--in-flight-wait", "5m")

	body := paddedTo(size, foreignIDs)
	var group sync.WaitGroup
	for i := range clients {
		var source io.Reader = strings.NewReader(body)
		if i%2 == 0 {
			source = io.MultiReader(source) // of unknown length
		}
		request := requestTo(t, http.MethodPost, p.URL+"/anthropic/v1/messages", source)
		group.Go(func() {
			if reply := replyTo(t, verbatimClient, request); reply.Status != http.StatusOK {
				t.Errorf("got %v", reply)
			}
		})
	}
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	var peak, resident float64
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(scaled(5*time.Millisecond, 100*time.Millisecond)):
		}
		peak = max(peak, metricOf(t, p, "llm_hygiene_in_flight_bytes"))
		resident = max(resident, metricOf(t, p, "process_resident_memory_bytes"))
	}
	t.Logf("at most %.0f MiB in flight, %.0f MiB resident", peak/(1<<20), resident/(1<<20))
	// One request at a time may go past the limit, with a buffer that is growing.
	if peak > float64(budget+4*size) {
		t.Errorf("%.0f bytes were in flight, with a budget of %d", peak, budget)
	}
}
