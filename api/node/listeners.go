package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/freshetdb/freshet/api/rest"
)

// shutdownGrace is how long requests in progress may take to finish when the node stops.
const shutdownGrace = 3 * time.Second

func (n *Node) listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", cmp.Or(address, "127.0.0.1:0"))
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

func (n *Node) serveHTTP(listener net.Listener, logger *slog.Logger) {
	handler := rest.New(n.Service, n.Key, logger)
	requests, cancelRequests := context.WithCancel(context.Background())
	var connections sync.WaitGroup
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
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
