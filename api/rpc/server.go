package rpc

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/flight"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// Fixed windows bound what a peer can have buffered here, and spare a lone caller the pings that size them.
	streamWindow     = 2 << 20
	connectionWindow = 16 << 20
	maxStreams       = 8192 // of one connection

	writeBuffer = 128 << 10 // a large result takes fewer system calls

	// stallLimit is how long a client may hold a share of the node's request memory without making progress.
	stallLimit = time.Minute
)

// Server serves one node's gRPC port.
type Server struct {
	grpc     *grpc.Server
	handlers *handlers
	drain    context.CancelCauseFunc
}

// handlers implements the Freshet service.
type handlers struct {
	pb.UnimplementedFreshetServer
	service *api.Service
	logger  *slog.Logger

	serving    context.Context // ends when the server begins to stop
	background sync.WaitGroup  // goroutines that may outlast their handler
	stallLimit time.Duration
	rooms      sync.Pool     // of *answersRoom
	loading    chan struct{} // has an element for each unary read that is loading documents
}

// New returns the gRPC adapter of a service. Without a TLS configuration it speaks plain HTTP/2.
func New(service *api.Service, tlsConfig *tls.Config, logger *slog.Logger) *Server {
	h := &handlers{service: service, logger: logger, stallLimit: stallLimit, loading: make(chan struct{}, maxLoadingReads)}
	h.rooms.New = func() any { return new(answersRoom) }
	s := &Server{handlers: h}
	h.serving, s.drain = context.WithCancelCause(context.Background())
	options := []grpc.ServerOption{
		grpc.StreamInterceptor(h.intercept),
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(proto.Name)}),
		grpc.MaxRecvMsgSize(pb.MaxMessageBytes),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.WriteBufferSize(writeBuffer),
		grpc.ConnectionTimeout(10 * time.Second),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 30 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.WaitForHandlers(true),
	}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	s.grpc = grpc.NewServer(options...)
	s.grpc.RegisterService(h.guarded(pb.Freshet_ServiceDesc), h)
	flightService, flightServer := flight.New(service)
	s.grpc.RegisterService(h.guarded(flightService), flightServer)
	grpc_health_v1.RegisterHealthServer(s.grpc, health{handlers: h})
	reflection.Register(s.grpc)
	return s
}

// Serve accepts connections until Stop, and then returns nil.
func (s *Server) Serve(listener net.Listener) error {
	if err := s.grpc.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Stop ends subscriptions, gives other calls the grace to finish, and cuts off what is left.
// On return nothing uses the service any more.
func (s *Server) Stop(grace time.Duration) {
	s.drain(fault.New(fault.Unavailable, "the node is shutting down"))
	cutOff := time.AfterFunc(grace, s.grpc.Stop)
	defer cutOff.Stop()
	s.grpc.GracefulStop()
	s.handlers.background.Wait()
}

// guarded does for a service's unary methods what intercept does for streams. A unary interceptor would see the
// key only once the whole message has been received.
func (h *handlers) guarded(service grpc.ServiceDesc) *grpc.ServiceDesc {
	service.Methods = slices.Clone(service.Methods)
	for i, method := range service.Methods {
		service.Methods[i].Handler = func(server any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (response any, err error) {
			authenticated, err := h.authenticate(ctx)
			if err == nil {
				response, err = method.Handler(server, authenticated, receive, h.withinMemory)
			}
			return response, h.status(ctx, err)
		}
	}
	return &service
}

func (h *handlers) authenticate(ctx context.Context) (context.Context, error) {
	return h.service.Authenticate(ctx, flight.Authorization(ctx))
}

// intercept checks the key of a stream, and translates its error.
func (h *handlers) intercept(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	ctx := stream.Context()
	if info.FullMethod != grpc_health_v1.Health_Watch_FullMethodName {
		ctx, err = h.authenticate(ctx)
	}
	if err == nil {
		err = handle(server, streamInContext{stream, ctx})
	}
	return h.status(stream.Context(), err)
}

type streamInContext struct {
	grpc.ServerStream
	ctx context.Context
}

func (s streamInContext) Context() context.Context { return s.ctx }

// whileServing returns a context for a call with no end of its own, which must not hold up a shutdown.
func (h *handlers) whileServing(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(h.serving, func() { cancel(context.Cause(h.serving)) })
	return ctx, func(cause error) {
		stop()
		cancel(cause)
	}
}

// asFresh applies a request's consistency to its context.
func asFresh(ctx context.Context, consistency *pb.Consistency) (context.Context, error) {
	if consistency == nil {
		return ctx, nil
	}
	return api.WithConsistency(ctx, consistency.Level, consistency.SessionToken)
}

// asIs returns a context in which the service answers from what this node has, and never waits.
func asIs(ctx context.Context) context.Context {
	ctx, _ = api.WithConsistency(ctx, "Eventual", "") // the level is a valid one
	return ctx
}

func nameOf(request interface {
	GetDatabase() string
	GetContainer() string
},
) api.Name {
	return api.Name{Database: request.GetDatabase(), Container: request.GetContainer()}
}
