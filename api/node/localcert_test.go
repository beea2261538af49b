package node_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"os"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
)

func TestALocalCertificateIsKeptWhileItNamesTheNode(t *testing.T) {
	data := t.TempDir()
	serve := func(advertise, name string) []byte {
		t.Helper()
		running := nodetest.Start(t, node.Config{Data: data, TLSLocal: true, Advertise: advertise})
		certificate, err := os.ReadFile(running.LocalCertificate)
		if err != nil {
			t.Fatal(err)
		}
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM(certificate)
		connection, err := tls.Dial("tcp", running.HTTPAddress, &tls.Config{RootCAs: trusted, ServerName: name})
		if err != nil {
			t.Fatal(err)
		}
		if connection.ConnectionState().PeerCertificates[0].IsCA {
			t.Error("trusting the certificate would let its key vouch for any host")
		}
		connection.Close()
		if err := running.Close(); err != nil {
			t.Fatal(err)
		}
		return certificate
	}
	if first := serve("", "localhost"); !bytes.Equal(first, serve("", "127.0.0.1")) {
		t.Error("a restart has made another certificate")
	}
	serve("127.0.0.2", "127.0.0.2")
}
