package single

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func TestMasterKeysRotateWhileTheOtherServes(t *testing.T) {
	node := suite.Start(t, binary)
	works := func(key string) bool {
		err := restclient.New(node.URL(), key).Call(t.Context(), http.MethodGet, "/dbs", nil, nil)
		if err != nil && !errors.Is(err, fault.Unauthorized) {
			t.Fatal(err)
		}
		return err == nil
	}
	first, secondary := node.Key, strings.TrimSpace(node.CLI("keys", "show", "secondary"))
	node.Key = secondary
	second := strings.TrimSpace(node.CLI("keys", "rotate", "primary"))
	if works(first) || !works(second) || !works(secondary) {
		t.Fatal("after a rotation, the wrong keys work")
	}

	node.Env = []string{"FRESHET_KEY=" + first}
	node.Restart()
	if stored, _ := os.ReadFile(filepath.Join(node.Data, "key")); works(first) || string(stored) != second+"\n" {
		t.Fatal("a stale FRESHET_KEY undid the rotation")
	}

	const chosen = "Y2hvc2VuIGJ5IHRoZSBvcGVyYXRvcg=="
	node.Env = []string{"FRESHET_KEY=" + chosen}
	node.Restart()
	if !works(chosen) || works(second) {
		t.Fatal("a new FRESHET_KEY did not replace the primary key")
	}
	for _, key := range []string{first, second, secondary, chosen} {
		if strings.Contains(node.Log()+node.CLI("keys")+node.CLI("status", "--json"), key) {
			t.Error("a key was printed")
		}
	}
}

// writeCertificate makes a new self-signed certificate for loopback, and returns a copy of it for clients to trust.
func writeCertificate(t *testing.T, certFile, keyFile string) (trusted string) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = rand.Text()
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	trusted = filepath.Join(t.TempDir(), "trusted.pem")
	if err := errors.Join(err, os.WriteFile(trusted, public, 0o600), os.WriteFile(certFile, public, 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600)); err != nil {
		t.Fatal(err)
	}
	return trusted
}

func TestCertificateIsReplacedWithoutARestart(t *testing.T) {
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	first := writeCertificate(t, certFile, keyFile)
	env := []string{"FRESHET_KEY=a2V5", "FRESHET_TLS_CERT=" + certFile, "FRESHET_TLS_KEY=" + keyFile, "SSL_CERT_FILE=" + first}
	serve := serveOnFreePorts(t, env, "--data", t.TempDir())
	_, url, _ := strings.Cut(startUntil(t, serve, "For client commands"), "FRESHET_URL=")
	url = strings.TrimSpace(url)
	defer interrupt(t, serve)

	joiner := serveOnFreePorts(t, env, "--data", t.TempDir(), "--join", url, "--role", "analytics")
	startUntil(t, joiner, "Next:")
	defer interrupt(t, joiner)

	status := func(url, trusted string) error {
		_, err := process.Output(binary.Command(t.Context(), []string{"FRESHET_KEY=a2V5", "FRESHET_URL=" + url, "SSL_CERT_FILE=" + trusted}, "status"))
		return err
	}
	if err := status(url, first); err != nil || status(strings.Replace(url, "https", "http", 1), first) == nil {
		t.Fatalf("%s does not serve TLS alone: %v", url, err)
	}
	second := writeCertificate(t, certFile, keyFile)
	suite.Eventually(t, "the new certificate is served", func() error { return status(url, second) })
	if err := status(url, first); err == nil || !strings.Contains(err.Error(), "SSL_CERT_FILE") {
		t.Errorf("with the old certificate: %v", err)
	}
}
