package integration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"debug/buildinfo"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/llm-hygiene/llm-hygiene/internal/providertest"
)

// certificateFor issues a certificate, or makes a CA if issuer is nil.
func certificateFor(t *testing.T, name string, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		BasicConstraintsValid: true, IsCA: issuer == nil,
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

// startCentral runs the central example on loopback, with its anthropic route at upstream.
func startCentral(t *testing.T, ca *tls.Certificate, upstream string) *process {
	t.Helper()
	server, dir := certificateFor(t, "localhost", ca), t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(server.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	for name, block := range map[string]*pem.Block{
		"ca.crt":     {Type: "CERTIFICATE", Bytes: ca.Leaf.Raw},
		"server.crt": {Type: "CERTIFICATE", Bytes: server.Leaf.Raw},
		"server.key": {Type: "PRIVATE KEY", Bytes: key},
	} {
		if err := os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("TLS_DIR", dir)
	example, err := os.ReadFile("../examples/deploy/central/Caddyfile")
	if err != nil {
		t.Fatal(err)
	}
	text := regexp.MustCompile(`(?m)^#.*\n`).ReplaceAllString(string(example), "")
	for line, added := range map[string]string{"auto_https off": "default_bind 127.0.0.1", "llm_proxy {": "upstream anthropic " + upstream} {
		if strings.Count(text, line) != 1 {
			t.Fatalf("the example must have %q once", line)
		}
		text = strings.Replace(text, line, line+"\n"+added, 1)
	}
	p := startCaddyfile(t, text)
	p.URL = strings.Replace(p.URL, "http://127.0.0.1", "https://localhost", 1)
	return p
}

func TestCentralSetUpServesOnlyClientsWithACertificate(t *testing.T) {
	const apiKey = "sk-not-for-the-log"
	mock, ca := providertest.Start(t, "https://api.anthropic.com"), certificateFor(t, "ca", nil)
	p := startCentral(t, ca, mock.URL)
	roots := x509.NewCertPool()
	roots.AddCert(ca.Leaf)
	clientWith := func(certificate *tls.Certificate) *http.Client {
		return &http.Client{Transport: &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{
			RootCAs:              roots,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil },
		}}}
	}
	request := func() *http.Request {
		return requestTo(t, http.MethodPost, p.URL+"/anthropic/v1/messages", strings.NewReader(foreignIDs), "X-Api-Key", apiKey)
	}

	for name, certificate := range map[string]*tls.Certificate{
		"no certificate":           {},
		"another CA's certificate": certificateFor(t, "build-agent", certificateFor(t, "ca", nil)),
	} {
		if response, err := clientWith(certificate).Do(request()); err == nil {
			response.Body.Close()
			t.Errorf("a client with %s got %s", name, response.Status)
		}
	}
	if got := mock.Take(); len(got) != 0 {
		t.Fatalf("%d requests of strangers reached the provider", len(got))
	}

	member := clientWith(certificateFor(t, "build-agent", ca))
	reply := replyTo(t, member, request())
	if reply.Status != http.StatusOK || !strings.HasPrefix(reply.report(), "tool-id=") || !strings.Contains(reply.Body, providertest.DefaultReply) {
		t.Errorf("got %v", reply)
	}
	if got := mock.Take(); len(got) != 1 || got[0].Header.Get("X-Api-Key") != apiKey {
		t.Errorf("the provider got %v", got)
	}
	if health := replyTo(t, member, requestTo(t, http.MethodGet, p.URL+"/healthz", nil)); health.Body != "ok" {
		t.Errorf("/healthz gave %v", health)
	}
	waitForLog(t, p, `"client_common_name":"build-agent"`)
	waitForLog(t, p, `"hygiene":"tool-id=`)
	if strings.Contains(p.Logs(), apiKey) {
		t.Errorf("the key is in the log:\n%s", p.Logs())
	}
}

func TestBinaryReportsItsVersionAndCaddys(t *testing.T) {
	build, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	var caddyVersion string
	for _, module := range build.Deps {
		if module.Path == "github.com/caddyserver/caddy/v2" {
			caddyVersion = module.Version
		}
	}
	want := regexp.MustCompile(`^llm-hygiene (devel|v\d\S+) \(Caddy ` + regexp.QuoteMeta(caddyVersion+", "+build.GoVersion) + `, \w+/\w+\)\n$`)
	for _, arg := range []string{"version", "--version"} {
		if out, errOut, code := runBinary(t, "", arg); !want.MatchString(out) || code != 0 {
			t.Errorf("%s: exit %d, %q %q", arg, code, out, errOut)
		}
	}
}

func TestHelpDescribesThisProgram(t *testing.T) {
	help, _, code := runBinary(t, "", "--help")
	ours, caddys, _ := strings.Cut(help, "Commands from Caddy:")
	if code != 0 || !strings.HasPrefix(ours, "llm-hygiene is a proxy") || !strings.Contains(ours, "\n  serve ") || !strings.Contains(caddys, "\n  reload ") {
		t.Errorf("exit %d:\n%s", code, help)
	}
	for _, unwanted := range []string{"caddy run", "anchor", "own-version", "upgrade", "add-package", "remove-package"} {
		if strings.Contains(help, unwanted) {
			t.Errorf("the help has %q:\n%s", unwanted, help)
		}
	}
}
