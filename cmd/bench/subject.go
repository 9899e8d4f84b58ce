//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/llm-hygiene/llm-hygiene/providers"
)

// The subjects, in the order of a table's columns.
const (
	plainCaddy = iota
	serve
	llmProxy
	portkey
)

var subjectNames = []string{"Caddy", "serve", "llm_proxy", "Portkey"}

// subject is a running proxy.
type subject struct {
	role           int
	address, admin string
	cmd            *exec.Cmd
	exited         chan struct{}
	client         *http.Client
}

func (b *bench) certificateFile() string { return filepath.Join(b.dir, "mock.pem") }

// command gives a program an environment of its own, so that neither GOGC nor
// HTTPS_PROXY nor the user's Caddy files take part.
func (b *bench) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"HOME=" + b.dir, "SSL_CERT_FILE=" + b.certificateFile(), "NODE_EXTRA_CA_CERTS=" + b.certificateFile()}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// commandLine says how to start s, with every route leading to upstream.
func (b *bench) commandLine(s *subject, upstream string) (_ []string, err error) {
	_, port, _ := net.SplitHostPort(s.address)
	directive, admin := "reverse_proxy "+upstream, "off"
	switch s.role {
	case portkey:
		script := filepath.Join(b.portkey, "node_modules/@portkey-ai/gateway/build/start-server.js")
		_, err := os.Stat(script)
		return []string{"node", script, "--headless", "--port=" + port}, err
	case serve:
		args := []string{b.binary, "serve", "--listen", s.address}
		for _, provider := range providers.All() {
			args = append(args, "--upstream", provider.Name+"="+upstream)
		}
		return args, nil
	case llmProxy:
		directive = "llm_proxy {\n"
		for _, provider := range providers.All() {
			directive += "upstream " + provider.Name + " " + upstream + "\n"
		}
		directive += "}"
		if b.profiles != "" {
			if s.admin, err = freeAddress(); err != nil {
				return nil, err
			}
			admin = s.admin
		}
	}
	file := filepath.Join(b.dir, "Caddyfile."+port)
	config := fmt.Sprintf("{\nadmin %s\ndefault_bind 127.0.0.1\n}\nhttp://:%s {\n%s\n}\n", admin, port, directive)
	return []string{b.binary, "run", "--adapter", "caddyfile", "--config", file}, os.WriteFile(file, []byte(config), 0o600)
}

func (b *bench) start(ctx context.Context, role int, upstream string) (_ *subject, err error) {
	s := &subject{role: role, exited: make(chan struct{})}
	s.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: max(b.concurrency, memoryInFlight), DisableCompression: true}}
	if s.address, err = freeAddress(); err != nil {
		return nil, err
	}
	args, err := b.commandLine(s, upstream)
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(b.dir, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	s.cmd = b.command(ctx, args[0], args[1:]...)
	s.cmd.Stdout, s.cmd.Stderr = log, log
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait() // it ends by being killed
		close(s.exited)
	}()
	defer time.AfterFunc(time.Minute, s.stop).Stop()
	for {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			return s, conn.Close()
		}
		select {
		case <-s.exited:
			output, _ := os.ReadFile(log.Name())
			return nil, fmt.Errorf("%s did not start: %s", subjectNames[role], output)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *subject) stop() {
	s.client.CloseIdleConnections()
	_ = s.cmd.Process.Kill() // it may have ended already
	<-s.exited
}

// cpu returns the user and system time of all threads, as the scheduler counts it.
func (s *subject) cpu() (time.Duration, error) {
	const schedulerClock = 2 // see clock_getcpuclockid(3)
	var t unix.Timespec
	err := unix.ClockGettime(int32(^s.cmd.Process.Pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano()), err
}

// resetPeak makes the peak resident memory of a process start again from what it has now.
func resetPeak(pid int) error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte("5"), 0)
}

// peakMB returns the peak resident memory, which includes the pages of the binary.
func (s *subject) peakMB() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return megabytes(kibibytes), err
}

func megabytes(kibibytes int64) float64 { return float64(kibibytes<<10) / 1e6 }
