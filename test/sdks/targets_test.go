//go:build interop

package sdks

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

// target is what a suite runs against.
type target struct {
	endpoint, otherEndpoint string
	key, readerKey          string
	certificate             string
	restart                 func() error
}

// startNode runs one node with a local certificate, behind a port that is mapped to another number.
func startNode(t *testing.T, binary process.Binary) target {
	node, err := process.NewNode(binary, filepath.Join(t.TempDir(), "data"), "--tls-local")
	expect.NoError(t, err)
	// Not 127.0.0.1, for which Python's SDK checks no certificate.
	host := rig.Host(t)
	for flag, address := range node.Addresses {
		node.Addresses[flag] = strings.Replace(address, "127.0.0.1", host, 1)
	}
	key, certificate := string(auth.NewSecret()), filepath.Join(node.Data, "tls-cert.pem")
	node.Env = []string{"FRESHET_KEY=" + key}
	t.Cleanup(node.Kill)
	direct := "https://" + node.Addresses["http"]
	freshet := func(args ...string) (string, error) {
		return process.Output(binary.Command(t.Context(), []string{"FRESHET_URL=" + direct, "FRESHET_KEY=" + key, "SSL_CERT_FILE=" + certificate}, args...))
	}
	restart := func() error {
		if err := node.Stop(); err != nil {
			return err
		}
		if err := node.Launch(); err != nil {
			return err
		}
		return await(t.Context(), func() error {
			_, err := freshet("keys")
			return err
		})
	}
	if err := restart(); err != nil {
		t.Fatalf("%v\n%s", err, node.Log())
	}
	readerKey, err := freshet("keys", "create", "reader", "--read-only")
	expect.NoError(t, err)
	suite.Eventually(t, "the banner has a connection string", func() error {
		if log := node.Log(); !strings.Contains(log, "AccountEndpoint="+direct) || !strings.Contains(log, certificate) || strings.Contains(log, key) {
			return fmt.Errorf("it is:\n%s", log)
		}
		return nil
	})
	return target{"https://" + mapPort(t, node.Addresses["http"]), direct, key, strings.TrimSpace(readerKey), certificate, restart}
}

// startCluster runs three nodes without TLS. The suites start at a follower.
func startCluster(t *testing.T, binary process.Binary) target {
	cluster := rig.Start(t, binary, 3)
	cluster.Settle()
	followers := cluster.Others(cluster.Leader())
	first := followers[0]
	restart := func() error {
		if err := first.Stop(); err != nil {
			return err
		}
		if err := first.Start(t.Context()); err != nil {
			return err
		}
		return await(t.Context(), func() error { return cluster.Serves(first) })
	}
	return target{first.URL(), followers[1].URL(), cluster.Key, strings.TrimSpace(first.CLI("keys", "create", "reader", "--read-only")), "", restart}
}

// mapPort forwards a new port to an address, as a container runtime does.
func mapPort(t *testing.T, address string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	forward := func(to, from net.Conn) {
		defer to.Close()
		_, _ = io.Copy(to, from) // either end may hang up
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", address); err != nil {
				client.Close()
			} else {
				go forward(client, server)
				go forward(server, client)
			}
		}
	}()
	return listener.Addr().String()
}

// environment is what doc.go describes.
func (target target) environment(t *testing.T) []string {
	control := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := target.restart(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	t.Cleanup(control.Close)
	return []string{
		"COSMOS_ENDPOINT=" + target.endpoint + "/", "COSMOS_OTHER_ENDPOINT=" + target.otherEndpoint + "/",
		"COSMOS_KEY=" + target.key, "COSMOS_READER_KEY=" + target.readerKey,
		"COSMOS_RESTART_URL=" + control.URL,
	}
}
