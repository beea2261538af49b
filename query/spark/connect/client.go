package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/spark/connect/wire"
)

const (
	connectPatience = 5 * time.Second
	// A server that has just started, or is short of memory, is slow over even the smallest call.
	callPatience  = time.Minute
	closePatience = 2 * time.Second
)

// Client talks to one server. It connects when the first query needs it, and again whenever it must.
type Client struct {
	address  Address
	conn     *grpc.ClientConn
	user     *wire.User
	headers  metadata.MD
	settings map[string]string

	mu sync.Mutex
	// A new session makes every executor compile its code anew, so queries share one for each time zone.
	sessions map[string]string
	streams  map[*Stream]struct{} // nil once closed
}

// Open returns a client. As in Spark's own clients, the address may have the parameters use_ssl, token and user_id,
// and others become headers. Those with a dot in their name are settings of the session, unless fixed has them too.
func Open(address Address, fixed map[string]string) (*Client, error) {
	c := &Client{
		address: address, user: &wire.User{Id: cmp.Or(address.Parameters["user_id"], "freshet")}, headers: metadata.MD{},
		settings: map[string]string{}, sessions: map[string]string{}, streams: map[*Stream]struct{}{},
	}
	for name, value := range address.Parameters {
		switch {
		case name == "use_ssl" || name == "user_id":
		case name == "token":
			c.headers.Set("authorization", "Bearer "+value)
		case strings.Contains(name, "."):
			c.settings[name] = value
		default:
			c.headers.Set(name, value)
		}
	}
	maps.Copy(c.settings, fixed)
	transport := insecure.NewCredentials()
	if address.secure() {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	retries := backoff.DefaultConfig
	retries.BaseDelay, retries.MaxDelay = 100*time.Millisecond, time.Second
	var err error
	c.conn, err = grpc.NewClient("passthrough:///"+address.HostPort,
		grpc.WithTransportCredentials(transport),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retries, MinConnectTimeout: connectPatience}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		// This dialer's TCP probes notice a host that has gone. Spark hangs up on clients that send gRPC's pings.
		grpc.WithContextDialer(func(ctx context.Context, target string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", target)
		}))
	return c, err
}

// Close ends the running queries, and has the server drop them and their sessions.
func (c *Client) Close() error {
	c.mu.Lock()
	streams, sessions := c.streams, slices.Collect(maps.Values(c.sessions))
	c.streams = nil
	c.mu.Unlock()
	for stream := range streams {
		stream.cancel(errClosing())
	}
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	for _, session := range sessions {
		// A server that cannot be told drops idle sessions by itself.
		_ = c.call(ctx, wire.Release, &wire.ReleaseRequest{SessionId: session, User: c.user}, &wire.ReleaseResponse{})
	}
	return c.conn.Close()
}

func errClosing() error { return fault.New(fault.Unavailable, "the node is shutting down") }

func (c *Client) call(ctx context.Context, method string, request, response any) error {
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, c.headers), callPatience)
	defer cancel()
	return c.conn.Invoke(ctx, method, request, response)
}

// configure returns a request that the server runs under the client's settings, or not at all.
func (c *Client) configure(ctx context.Context, timeZone string) (*wire.ExecuteRequest, error) {
	set := &wire.ConfigRequest_Settings{}
	for key, value := range c.settings {
		set.Settings = append(set.Settings, &wire.ConfigRequest_Setting{Key: key, Value: &value})
	}
	set.Settings = append(set.Settings, &wire.ConfigRequest_Setting{Key: "spark.sql.session.timeZone", Value: &timeZone})
	c.mu.Lock()
	session := cmp.Or(c.sessions[timeZone], uuid.NewString())
	c.sessions[timeZone] = session
	c.mu.Unlock()
	var response wire.ConfigResponse
	request := &wire.ConfigRequest{SessionId: session, User: c.user, Operation: &wire.ConfigRequest_Operation{Set: set}}
	err := c.failure(ctx, c.call(ctx, wire.Config, request, &response))
	if errors.Is(err, errSessionGone) {
		c.mu.Lock()
		defer c.mu.Unlock()
		maps.DeleteFunc(c.sessions, func(_, id string) bool { return id == session })
	}
	return &wire.ExecuteRequest{SessionId: session, User: c.user, ServerSessionId: response.GetServerSessionId()}, err
}

// interrupt stops an operation. It tries a few times, since the operation may still be on its way to the server, and
// a broken connection, which ends a query, leaves its job running.
func (c *Client) interrupt(request *wire.ExecuteRequest) {
	stop := &wire.InterruptRequest{
		SessionId: request.GetSessionId(), User: c.user, Scope: wire.InterruptRequest_SCOPE_OPERATION, OperationId: request.GetOperationId(),
	}
	for pause := 50 * time.Millisecond; pause < 10*time.Second; pause *= 3 {
		var response wire.InterruptResponse
		err := c.call(context.Background(), wire.Interrupt, stop, &response)
		if err != nil && status.Code(err) != codes.Unavailable || len(response.GetOperationIds()) > 0 {
			return
		}
		time.Sleep(pause)
	}
}
