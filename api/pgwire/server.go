package pgwire

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/api"
)

const maxConnections = 1000

// Server speaks version 3 of PostgreSQL's protocol.
type Server struct {
	service   *api.Service
	tls       *tls.Config
	logger    *slog.Logger
	verifiers *verifiers
	strangers lobby

	mu       sync.Mutex
	sessions map[uint32]*connection // by the process id that the client was told
	lastID   uint32
}

// New returns a server. With TLS settings, it refuses clients that do not use TLS.
func New(service *api.Service, tlsConfig *tls.Config, logger *slog.Logger) *Server {
	if tlsConfig != nil {
		tlsConfig = tlsConfig.Clone()
		tlsConfig.NextProtos = []string{"postgresql"}
	}
	return &Server{service: service, tls: tlsConfig, logger: logger, verifiers: newVerifiers(), sessions: map[uint32]*connection{}}
}

// Serve accepts clients until ctx ends. Statements in progress then have grace to finish.
// It returns when the last connection has ended.
func (s *Server) Serve(ctx context.Context, listener net.Listener, grace time.Duration) {
	running, cutOff := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cutOff(nil)
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var connections sync.WaitGroup
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		}
		if err != nil {
			s.logger.Warn("could not accept a PostgreSQL client", "error", err)
			time.Sleep(100 * time.Millisecond)
			continue
		}
		leaveLobby := s.strangers.enter(socket)
		connections.Go(func() { s.serve(running, ctx.Done(), socket, leaveLobby) })
	}
	defer time.AfterFunc(grace, func() { cutOff(errShuttingDown()) }).Stop()
	connections.Wait()
}

func (s *Server) serve(ctx context.Context, draining <-chan struct{}, socket net.Conn, leaveLobby func()) {
	defer leaveLobby()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	context.AfterFunc(ctx, func() { _ = socket.Close() })
	c := newConnection(s, socket)
	defer c.release()
	defer func() {
		if cause := recover(); cause != nil {
			s.logger.Error("a PostgreSQL connection failed", "panic", cause)
		}
	}()
	err := c.start(ctx)
	if err == nil {
		leaveLobby()
		err = c.converse(draining, end)
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		c.send(refusal.response("FATAL"))
		_ = c.flush() // the connection ends either way
	}
}

func (s *Server) register(c *connection) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= maxConnections {
		return newError(tooManyConnections, "this node has %d PostgreSQL connections, which is its limit", maxConnections)
	}
	for c.id == 0 || s.sessions[c.id] != nil {
		s.lastID = s.lastID%(1<<31-1) + 1
		c.id = s.lastID
	}
	s.sessions[c.id] = c
	return nil
}

func (s *Server) unregister(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, c.id)
}

func (s *Server) cancel(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	c := s.sessions[request.ProcessID]
	s.mu.Unlock()
	if c == nil || subtle.ConstantTimeCompare(c.cancelKey, request.SecretKey) != 1 {
		return
	}
	if cancel := c.working.Load(); cancel != nil {
		(*cancel)(newError(queryCanceled, "canceling statement due to user request"))
	}
}
