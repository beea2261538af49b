package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/freshetdb/freshet/api/rest"
	"github.com/freshetdb/freshet/api/rpc"
	"github.com/freshetdb/freshet/api/unity"
)

// shutdownGrace is how long requests in progress may take to finish when the node stops.
const shutdownGrace = 3 * time.Second

// listen opens a port for clients.
func (n *Node) listen(flag, address string) (*net.TCPListener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", cmp.Or(address, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() && n.tls == nil && !n.config.AllowPlaintext {
		return nil, SettingError{fmt.Errorf("--%s %s would let keys and documents cross the network unencrypted: give --tls-cert and --tls-key, "+
			"or --allow-plaintext if a proxy or a private network protects the port", flag, address)}
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, adviseOnAddress(flag, err)
	}
	n.onClose(func() error {
		_ = listener.Close() // its server has closed it already, unless the start failed
		return nil
	})
	return listener, nil
}

func adviseOnAddress(flag string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w: stop what is listening there, or choose another address with --%s", err, flag)
	}
	return err
}

// advertised returns the address at which others reach a listener.
func (n *Node) advertised(listener net.Listener) string {
	bound := listener.Addr().(*net.TCPAddr)
	host := bound.IP.String()
	if advertisedHost, _, err := net.SplitHostPort(n.config.Advertise); err == nil {
		host = advertisedHost
	} else if n.config.Advertise != "" {
		host = strings.Trim(n.config.Advertise, "[]")
	} else if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(bound.Port))
}

func (n *Node) url(address string) string {
	if n.tls != nil {
		return "https://" + address
	}
	return "http://" + address
}

func (n *Node) serveGRPC(listener net.Listener) {
	server := rpc.New(n.Service, n.tls, n.config.Logger)
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	n.onClose(func() error {
		server.Stop(shutdownGrace)
		return <-served
	})
}

func (n *Node) serveHTTP(port *net.TCPListener) {
	var listener net.Listener = rest.Listener{TCPListener: port}
	if n.tls != nil {
		listener = tls.NewListener(listener, n.tls)
	}
	logger := n.config.Logger
	handler := rest.New(n.Service, logger, n.mountConsole(), rest.Mount{Path: unity.Path, Handler: unity.New(n.Service)})
	requests, cancelRequests := context.WithCancel(context.Background())
	var connections sync.WaitGroup
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ConnContext:       rest.ConnContext,
		ErrorLog:          log.New(httpLog{logger}, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				connections.Done()
			}
		},
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	n.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		_ = server.Shutdown(ctx) // whatever outlasts the grace is cut off next
		cancelRequests()
		_ = server.Close()
		err := <-served
		// Close does not wait for handlers, and they must not outlive the service.
		connections.Wait()
		if errors.Is(err, http.ErrServerClosed) {
			return nil
		}
		return err
	})
}
