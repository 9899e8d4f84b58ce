package integration

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// pacedStream sends one event, and then one for each value of next. On "break" it drops the connection.
type pacedStream struct {
	*spyUpstream
	next     chan string
	canceled chan struct{}
}

func newPacedStream(t *testing.T, contentType string) *pacedStream {
	s := &pacedStream{next: make(chan string), canceled: make(chan struct{}, 8)}
	s.spyUpstream = newSpy(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		w.Header().Set("Content-Type", contentType)
		for event := "first"; event != "end"; {
			fmt.Fprintln(w, event)
			w.(http.Flusher).Flush()
			select {
			case event = <-s.next:
			case <-r.Context().Done():
				s.canceled <- struct{}{}
				return
			}
			if event == "break" {
				panic(http.ErrAbortHandler)
			}
		}
	})
	return s
}

type openStream struct {
	*bufio.Reader
	io.Closer
}

func openStreamAt(t *testing.T, url, body string, header ...string) openStream {
	t.Helper()
	response, err := verbatimClient.Do(requestTo(t, http.MethodPost, url, strings.NewReader(body), header...)) //nolint:bodyclose // closed with the test's context
	if err != nil {
		t.Fatal(err)
	}
	stream := openStream{bufio.NewReader(response.Body), response.Body}
	stream.want(t, "first")
	return stream
}

func (s openStream) want(t *testing.T, event string) {
	t.Helper()
	if line, err := s.ReadString('\n'); line != event+"\n" {
		t.Fatalf("got %q, %v; want the event %s", line, err, event)
	}
}

func TestProxyStreamsEventByEventAndPassesOnACancel(t *testing.T) {
	for _, contentType := range []string{"text/event-stream", "application/vnd.amazon.eventstream"} {
		inEverySetUp(t, func(t *testing.T, start func(name, upstream string) *process) {
			upstream := newPacedStream(t, contentType)
			stream := openStreamAt(t, start("anthropic", upstream.URL).URL+"/anthropic/v1/messages", foreignIDs)
			upstream.next <- "second"
			stream.want(t, "second")
			stream.Close()
			<-upstream.canceled
		})
	}
}

func TestProxyOutlastsALongSilence(t *testing.T) {
	// Caddy's idle timeouts are a minute.
	silence := scaled(10*time.Millisecond, 65*time.Second)
	spy := newSpy(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range 2 {
			time.Sleep(silence)
			fmt.Fprint(w, "event ")
			w.(http.Flusher).Flush()
		}
	})
	url := startServe(t, "--upstream", "anthropic="+spy.URL).URL + "/anthropic/v1/messages"
	if reply := postTo(t, url, paddedTo(100_000, foreignIDs)); reply.Body != "event event " {
		t.Errorf("got %v", reply)
	}
}

func TestProxyReleasesTheBodyBeforeTheReplyEnds(t *testing.T) {
	inEverySetUp(t, func(t *testing.T, start func(name, upstream string) *process) {
		upstream := newPacedStream(t, "text/event-stream")
		p := start("anthropic", upstream.URL)
		openStreamAt(t, p.URL+"/anthropic/v1/messages", compressedAs("zstd", paddedTo(1<<20, foreignIDs)), "Content-Encoding", "zstd")
		eventually(t, "the body to be released", func() bool { return metricOf(t, p, "llm_hygiene_in_flight_bytes") == 0 })
	})
}

func TestProxyDoesNotBufferAnUpload(t *testing.T) {
	begun := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = r.Body.Read(make([]byte, 1))
		close(begun)
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n+1)
	}))
	defer upstream.Close()
	p := startServe(t, "--upstream", "openai="+upstream.URL, "--max-body-size", "1KB")
	source, sink := io.Pipe()
	go func() {
		_, _ = sink.Write(make([]byte, 50_000))
		<-begun
		sink.Close()
	}()
	if reply := replyTo(t, verbatimClient, requestTo(t, http.MethodPost, p.URL+"/openai/v1/files", source)); reply.Body != "50000" {
		t.Errorf("got %v", reply)
	}
}

func TestServeDrainsOnSIGTERM(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no SIGTERM")
	}
	upstream := newPacedStream(t, "text/event-stream")
	capture := filepath.Join(t.TempDir(), "capture.jsonl")
	p := startServe(t, "--upstream", "openai="+upstream.URL, "--capture", capture)
	if reply := getFrom(t, p.URL+"/healthz"); reply.Status != http.StatusOK || reply.Body != "ok\n" {
		t.Errorf("/healthz: %v", reply)
	}
	stream := openStreamAt(t, p.URL+"/openai/v1/chat/completions", cleanChat)
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	eventually(t, "new requests to be refused", func() bool {
		response, err := http.Get(p.URL + "/healthz")
		return err != nil || response.Body.Close() != nil
	})
	upstream.next <- "late"
	stream.want(t, "late")
	upstream.next <- "end"
	if _, err := io.ReadAll(stream); err != nil {
		t.Errorf("the stream was cut: %v", err)
	}
	if <-p.exited; !p.cmd.ProcessState.Success() {
		t.Errorf("%v\n%s", p.cmd.ProcessState, p.Logs())
	}
	if records, err := os.ReadFile(capture); strings.Count(string(records), "\n") != 1 {
		t.Errorf("the capture holds %q, %v", records, err)
	}
}

var socketHeaders = []string{"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Key", "a2V5", "Sec-WebSocket-Version", "13"}

func TestProxyTunnelsWebSocketsButNotCodexs(t *testing.T) {
	echo := newSpy(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.Copy(conn, buffered)
	})
	p := proxySetUps["llm_proxy"](t, "openai", echo.URL)
	wantOwnError(t, getFrom(t, p.URL+"/openai/v1/responses", append(socketHeaders, "User-Agent", "codex_cli_rs/1")...), http.StatusUpgradeRequired, "HTTP")

	for path, agent := range map[string]string{"/v1/realtime": "any", "/v1/responses": "OpenAI/JS 7"} {
		header := append(socketHeaders, "User-Agent", agent, "Sec-WebSocket-Protocol", "realtime, key.k")
		response, err := verbatimClient.Do(requestTo(t, http.MethodGet, p.URL+"/openai"+path, nil, header...))
		if err != nil || response.StatusCode != http.StatusSwitchingProtocols {
			t.Fatalf("%s: %v, %v", path, response, err)
		}
		if err := p.reload(); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(response.Body.(io.Writer), "ping")
		openStream{Reader: bufio.NewReader(response.Body)}.want(t, "ping")
		response.Body.Close()
		if got := echo.take(t, 1)[0].Header.Get("Sec-WebSocket-Protocol"); got != "realtime, key.k" {
			t.Errorf("the upstream got the protocols %q", got)
		}
	}
	if got := metricOf(t, p, "llm_hygiene_requests_total", `outcome="uninspected"`, `reason="websocket"`); got != 2 {
		t.Errorf("%v WebSockets were counted, want 2", got)
	}
	if got := metricOf(t, p, "llm_hygiene_requests_total", `outcome="declined"`); got != 1 {
		t.Errorf("%v attempts were counted as declined, want 1", got)
	}
}

var secretHeaders = []string{
	"X-Api-Key", "SECRET", "X-Goog-Api-Key", "SECRET", "Api-Key", "SECRET", "X-Amz-Security-Token", "SECRET",
	"Sec-WebSocket-Protocol", "SECRET", "Authorization", "Bearer SECRET",
}

func TestProxyLogsNoKeyAndNoContent(t *testing.T) {
	check := func(t *testing.T, start func(name, upstream string) *process) {
		const path = "/anthropic/v1/messages?alt=sse&key=SECRET"
		down := start("anthropic", closedURL)
		postTo(t, down.URL+path, foreignIDs, secretHeaders...)
		getFrom(t, down.URL+path, append(socketHeaders, secretHeaders...)...)
		waitForLog(t, down, "upstream failed")

		upstream := newPacedStream(t, "text/event-stream")
		up := start("anthropic", upstream.URL)
		openStreamAt(t, up.URL+path, foreignIDs, secretHeaders...).Close()
		<-upstream.canceled
		openStreamAt(t, up.URL+path, foreignIDs, secretHeaders...)
		upstream.next <- "break"
		eventually(t, "both streams to be logged", func() bool { return strings.Count(up.Logs(), "aborting with incomplete response") == 2 })

		if logs := down.Logs() + up.Logs(); strings.Contains(logs, "SECRET") || strings.Contains(logs, "private words") {
			t.Errorf("leaked:\n%s", logs)
		}
		got := upstream.take(t, 2)[0]
		for i := 0; i < len(secretHeaders); i += 2 {
			if got.Header.Get(secretHeaders[i]) != secretHeaders[i+1] || !strings.HasSuffix(got.URI, "key=SECRET") {
				t.Errorf("the provider did not get its keys: %v", got)
			}
		}
	}
	inEverySetUp(t, check)
	t.Run("access and debug logs without a filter", func(t *testing.T) {
		check(t, func(name, upstream string) *process {
			return startCaddyfile(t, "{\ndebug\ndefault_bind 127.0.0.1\n}\n"+siteWith("log\nllm_hygiene %s\nreverse_proxy %s", name, upstream))
		})
	})
}
