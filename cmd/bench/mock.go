//go:build linux

package main

import (
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	streamEvents = 200
	// eventGap keeps events from being read and forwarded several at a time.
	eventGap = 20 * time.Microsecond
	event    = "event: content_block_delta\ndata: {\"type\":\"content_block_delta\",\"index\":0,\"delta\":{\"type\":\"text_delta\",\"text\":\" word\"}}\n\n"
)

// receipt says what body arrived. The mock puts it in its reply.
type receipt struct {
	length   int64
	checksum uint32
}

const receiptFormat = `{"id":"%d-%x"`

func receiptOf(body []byte) receipt { return receipt{int64(len(body)), crc32.ChecksumIEEE(body)} }

// mock stands for every provider. Over TLS it speaks HTTP/2, as they do.
type mock struct {
	*httptest.Server
	stream, gather atomic.Bool
	buffers        sync.Pool

	mu       sync.Mutex
	arrived  int
	complete chan struct{}
}

// startMock writes the mock's certificate, if it has one, to certificateFile.
func startMock(tls bool, certificateFile string) (*mock, error) {
	m := &mock{complete: make(chan struct{})}
	m.buffers.New = func() any { return new([256 << 10]byte) }
	m.Server = httptest.NewUnstartedServer(m)
	m.Config.ErrorLog = log.New(io.Discard, "", 0) // proxies are killed in mid-connection
	if !tls {
		m.Start()
		return m, nil
	}
	m.EnableHTTP2 = true
	m.StartTLS()
	return m, os.WriteFile(certificateFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Certificate().Raw}), 0o600)
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	buffer, sum := m.buffers.Get().(*[256 << 10]byte), crc32.NewIEEE()
	length, err := io.CopyBuffer(sum, r.Body, buffer[:])
	m.buffers.Put(buffer)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if m.gather.Load() {
		select {
		case <-m.arrive():
		case <-r.Context().Done():
		}
	}
	if !m.stream.Load() {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, receiptFormat+`,"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}`, length, sum.Sum32())
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: "+receiptFormat+"}\n\n", length, sum.Sum32())
	for range streamEvents - 1 {
		w.(http.Flusher).Flush()
		time.Sleep(eventGap)
		fmt.Fprint(w, event)
	}
}

// arrive returns a channel that is closed when memoryInFlight requests wait together.
func (m *mock) arrive() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	complete := m.complete
	if m.arrived++; m.arrived == memoryInFlight {
		close(complete)
		m.arrived, m.complete = 0, make(chan struct{})
	}
	return complete
}
