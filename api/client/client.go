package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const defaultRetryFor = 30 * time.Second

// Config describes a connection. Addresses and Key are required.
type Config struct {
	// Addresses are the gRPC addresses of one or more nodes, as host:port, in order of preference.
	Addresses []string
	Key       string

	// TLS is used for every node if it is set. Otherwise nodes on loopback are reached in clear text, and all others
	// by TLS with the system's certificate authorities.
	TLS *tls.Config
	// Plaintext sends everything, the key included, in clear text to any address. It is for private networks.
	Plaintext bool
	// OnlyAddresses keeps the client from going to other members that it learns of, as behind a proxy.
	OnlyAddresses bool

	// Consistency applies to the reads that name none. The default is Strong.
	Consistency Consistency
	// RetryFor is how long a failing call is repeated, unless its context ends first. The default is 30 seconds,
	// and a negative value turns repeating off.
	RetryFor time.Duration
}

// Consistency says how fresh a read must be.
type Consistency string

// The levels of consistency.
const (
	Strong   Consistency = "Strong"   // sees every write acknowledged to anyone before the read began
	Session  Consistency = "Session"  // sees at least what this client has written and read
	Eventual Consistency = "Eventual" // sees what its node has, even while that is cut off
)

// Client is a connection to a cluster.
type Client struct {
	config   Config
	router   *router
	session  session
	requests *requestIDs
}

// Connect returns once a node has accepted the key. It tries each address once.
func Connect(ctx context.Context, config Config) (*Client, error) {
	config.Addresses, config.Key = slices.Clone(config.Addresses), strings.TrimSpace(config.Key)
	config.RetryFor = cmp.Or(config.RetryFor, defaultRetryFor)
	if err := config.check(); err != nil {
		return nil, err
	}
	c := &Client{config: config, requests: newRequestIDs()}
	c.router = newRouter(&c.config, &c.session)
	if _, err := c.router.link(ctx); err != nil {
		c.router.close()
		return nil, err
	}
	return c, nil
}

func (config *Config) check() error {
	switch {
	case len(config.Addresses) == 0:
		return newError(ErrInvalid, "Config.Addresses is empty: give a node's gRPC address, such as 127.0.0.1:8082")
	case config.Key == "" || strings.ContainsFunc(config.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return newError(ErrInvalid, "Config.Key is not a key: give the node's FRESHET_KEY, or the text of the file `key` in its data folder")
	case config.TLS != nil && config.Plaintext:
		return newError(ErrInvalid, "Config sets both TLS and Plaintext: choose one")
	}
	for _, address := range config.Addresses {
		if _, _, err := net.SplitHostPort(address); err != nil || strings.Contains(address, "/") {
			return newError(ErrInvalid, "the address %q is not host:port", address)
		}
	}
	return nil
}

// Close ends the calls in progress and the connection.
func (c *Client) Close() error {
	c.router.close()
	return nil
}

// SessionToken covers everything that this client has written and read. Give it to [Client.AdvanceSession] elsewhere.
func (c *Client) SessionToken() string { return c.session.current() }

// AdvanceSession makes this client's Session reads see at least what the token's client had seen.
func (c *Client) AdvanceSession(token string) { c.session.advance(token) }

func (c *Client) consistency(level Consistency) *pb.Consistency {
	switch level = cmp.Or(level, c.config.Consistency, Strong); level {
	case Strong:
		return nil
	case Session:
		return &pb.Consistency{Level: string(level), SessionToken: c.session.current()}
	}
	return &pb.Consistency{Level: string(level)}
}

// session holds the latest session token.
type session struct {
	mu    sync.Mutex
	token string
}

func (s *session) current() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.token
}

func (s *session) advance(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	given, held := lastNumber(token), lastNumber(s.token)
	if cmp.Or(cmp.Compare(len(given), len(held)), cmp.Compare(given, held)) > 0 {
		s.token = token
	}
}

// lastNumber returns the part by which session tokens are ordered.
func lastNumber(token string) string { return token[strings.LastIndexByte(token, '=')+1:] }
