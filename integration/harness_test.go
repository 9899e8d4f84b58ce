// Package integration drives the real binary against mock providers on loopback.
package integration

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

// closedURL is a loopback port on which nothing listens.
const closedURL = "http://127.0.0.1:1"

var binary string

// TestMain builds the binary, unless LLM_HYGIENE_BINARY names one, such as a -race build.
func TestMain(m *testing.M) {
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	if binary = os.Getenv("LLM_HYGIENE_BINARY"); binary != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "llm-hygiene-test")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "llm-hygiene")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/llm-hygiene").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building the binary: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// process is a running proxy. It is killed when the test ends.
type process struct {
	// URL is where it listens, without a trailing slash.
	URL string

	// adminURL answers only under startCaddyfile.
	adminURL string
	cmd      *exec.Cmd
	output   lockedBuffer
	exited   chan struct{}
}

// Logs returns what the process has written to standard output and error.
func (p *process) Logs() string { return p.output.String() }

// startServe runs serve on a free port. Every built-in route that args do not
// repoint leads to a closed port, so that no test can reach a provider.
func startServe(t *testing.T, args ...string) *process {
	t.Helper()
	address := freeAddress(t)
	all := append([]string{"serve", "--listen", address}, args...)
	for _, provider := range providers.All() {
		repoints := func(arg string) bool {
			return strings.HasPrefix(strings.TrimPrefix(arg, "--upstream="), provider.Name+"=")
		}
		if provider.Origin != "" && !slices.ContainsFunc(args, repoints) {
			all = append(all, "--upstream", provider.Name+"="+closedURL)
		}
	}
	return start(t, address, all...)
}

// startCaddyfile runs a Caddyfile whose site address is http://:{$PORT}. The
// listener is bound to loopback, and the admin endpoint is a free port. A text
// with its own global options must include "default_bind 127.0.0.1".
func startCaddyfile(t *testing.T, text string) *process {
	t.Helper()
	if !strings.HasPrefix(strings.TrimSpace(text), "{\n") {
		text = "{\n\tdefault_bind 127.0.0.1\n}\n" + text
	}
	path := filepath.Join(t.TempDir(), "Caddyfile")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return start(t, freeAddress(t), "run", "--config", path)
}

// reload loads the process's Caddyfile again, and returns once no request can
// meet the old server, which closes its listener and then its idle connections
// some time after the command has ended.
func (p *process) reload() error {
	idle, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "http://"))
	if err != nil {
		return err
	}
	defer idle.Close()
	// Go's server answers this itself, so it shows in no log or metric.
	fmt.Fprint(idle, "OPTIONS * HTTP/1.1\r\nHost: probe\r\n\r\n")
	if _, err := idle.Read(make([]byte, 1)); err != nil {
		return err
	}

	cmd := exec.Command(binary, "reload", "--force", "--config", p.cmd.Args[len(p.cmd.Args)-1])
	cmd.Env = p.cmd.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("reload: %w\n%s", err, out)
	}
	if err := idle.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, idle)
	verbatimClient.CloseIdleConnections()
	http.DefaultClient.CloseIdleConnections()
	return err
}

func start(t *testing.T, address string, args ...string) *process {
	t.Helper()
	p := &process{URL: "http://" + address, cmd: command(t, args...), exited: make(chan struct{})}
	_, port, _ := net.SplitHostPort(address)
	// The same port can come up twice, and Caddy would share it without complaint.
	admin := address
	for admin == address {
		admin = freeAddress(t)
	}
	p.adminURL, p.cmd.Env = "http://"+admin, append(p.cmd.Env, "PORT="+port, "CADDY_ADMIN="+admin)
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // whoever cares reads ProcessState
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill() // it may have exited
		<-p.exited
		if logs := p.Logs(); strings.Contains(logs, "DATA RACE") || strings.Contains(logs, "panic serving") {
			t.Errorf("the proxy raced or panicked:\n%s", logs)
		}
	})
	eventually(t, "the proxy to listen", func() bool {
		select {
		case <-p.exited:
			t.Fatalf("the proxy exited:\n%s", p.Logs())
		default:
		}
		return strings.Contains(p.Logs(), "is listening on") || strings.Contains(p.Logs(), "serving initial configuration")
	})
	return p
}

// runBinary runs a command to its end.
func runBinary(t *testing.T, stdin string, args ...string) (stdout, stderr string, exitCode int) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := command(t, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	if err := cmd.Run(); err != nil {
		if _, ran := errors.AsType[*exec.ExitError](err); !ran {
			t.Fatal(err)
		}
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// command keeps the binary away from the user's files and forward proxy.
func command(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), "NO_PROXY=*", "no_proxy=*")
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "USERPROFILE", "AppData"} {
		cmd.Env = append(cmd.Env, name+"="+home)
	}
	return cmd
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// eventually waits for a condition. The deadline only keeps a broken test from hanging.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
