package client_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/rpc"
	"github.com/freshetdb/freshet/internal/expect"
)

func TestNoDependencyUsesCgo(t *testing.T) {
	listed := must(exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}").Output())
	if users := strings.Fields(string(listed)); len(users) > 0 {
		t.Errorf("%v use cgo", users)
	}
}

func TestConnectSaysWhatIsWrong(t *testing.T) {
	good := sharedConfig()
	for _, refused := range []struct {
		config client.Config
		want   error
	}{
		{client.Config{Key: good.Key}, client.ErrInvalid},
		{client.Config{Addresses: good.Addresses}, client.ErrInvalid},
		{client.Config{Addresses: []string{"http://" + good.Addresses[0]}, Key: good.Key}, client.ErrInvalid},
		{client.Config{Addresses: good.Addresses, Key: "d3Jvbmc="}, client.ErrUnauthorized},
		{client.Config{Addresses: good.Addresses, Key: good.Key, TLS: &tls.Config{}}, client.ErrUnavailable},
	} {
		expect.ErrorIs(t, errorOf(client.Connect(t.Context(), refused.config)), refused.want)
	}
}

func TestASilentAddressIsPassedOver(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	config := sharedConfig()
	config.Addresses = []string{silent.Addr().String(), config.Addresses[0]}
	check(must(client.Connect(t.Context(), config)).Close())
}

func TestTLS(t *testing.T) {
	issuer := httptest.NewTLSServer(nil) // for its certificate
	defer issuer.Close()
	running := nodetest.Start(t, node.Config{})
	server := rpc.New(running.Service, &tls.Config{Certificates: issuer.TLS.Certificates}, slog.Default())
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { check(server.Serve(listener)) }()
	defer server.Stop(time.Minute)

	config := client.Config{Addresses: []string{listener.Addr().String()}, Key: string(running.Key), TLS: &tls.Config{RootCAs: x509.NewCertPool()}}
	if _, err := client.Connect(t.Context(), config); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("an unknown authority gave %v", err)
	}
	config.TLS.RootCAs.AddCert(issuer.Certificate())
	check(withOrders(config, "shop").Close())
}

func TestOverloadIsWaitedOut(t *testing.T) {
	running := nodetest.Start(t, node.Config{})
	c := withOrders(client.Config{Addresses: []string{running.GRPCAddress}, Key: string(running.Key)}, "shop")
	defer c.Close()
	orders := client.ContainerOf[Order](c, "shop", "orders")
	var taken int64
	for size := int64(1 << 40); size > 1000; size /= 2 {
		if running.Service.Reserve(size) == nil {
			taken += size
		}
	}
	impatient := must(client.Connect(t.Context(), client.Config{Addresses: []string{running.GRPCAddress}, Key: string(running.Key), RetryFor: -1}))
	defer impatient.Close()
	_, err := client.ContainerOf[Order](impatient, "shop", "orders").Create(t.Context(), Order{ID: "1"})
	if refusal, _ := errors.AsType[*client.Error](err); !errors.Is(err, client.ErrOverloaded) || refusal.RetryAfter <= 0 {
		t.Fatalf("got %v", err)
	}
	time.AfterFunc(50*time.Millisecond, func() { running.Service.Release(taken) })
	must(orders.Create(t.Context(), Order{ID: "1"}))
}
