package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"math"
	"net"
	"net/netip"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const (
	// Fixed windows spare a lone caller the pings that size them. A stream's is what a slow reader buffers.
	streamWindow     = 2 << 20
	connectionWindow = 16 << 20
)

// link is a connection to one node. Once it is retired it takes no more calls, and closes after the last.
type link struct {
	pb.FreshetClient
	address string
	conn    *grpc.ClientConn
	pipe    *pipe

	inService context.Context
	leave     context.CancelFunc
	detach    func() bool // from the client, whose end closes it

	mu    sync.Mutex
	users int // calls beside the pipe
}

func newLink(ctx context.Context, config *Config, address string) (*link, error) {
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(config.transportTo(address)),
		grpc.WithPerRPCCredentials(bearer(config.Key)),
		grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(streamWindow),
		grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.MaxCallSendMsgSize(pb.MaxMessageBytes)),
	)
	if err != nil {
		return nil, err
	}
	l := &link{FreshetClient: pb.NewFreshetClient(conn), address: address, conn: conn}
	l.inService, l.leave = context.WithCancel(ctx)
	l.detach = context.AfterFunc(ctx, func() { _ = conn.Close() })
	return l, nil
}

func (config *Config) transportTo(address string) credentials.TransportCredentials {
	if config.Plaintext || config.TLS == nil && isLoopback(address) {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(cmp.Or(config.TLS, &tls.Config{}))
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// bearer sends the key. Whether that needs TLS is for transportTo to say.
type bearer string

func (key bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(key)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

func (l *link) usable() bool { return l != nil && l.inService.Err() == nil }

// use keeps the link open until release. It fails if the link is retired.
func (l *link) use() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.usable() {
		return errNotSent(net.ErrClosed)
	}
	l.users++
	return nil
}

func (l *link) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users--; l.users == 0 && !l.usable() {
		l.close()
	}
}

func (l *link) busy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.users > 0 || l.pipe.busy()
}

// retire lets a node that is shutting down finish the calls that it has.
func (l *link) retire() {
	if l.use() == nil {
		l.leave()
		l.release()
	}
}

func (l *link) close() {
	l.leave()
	l.detach()
	_ = l.conn.Close() // fails only if it is closed already
}
