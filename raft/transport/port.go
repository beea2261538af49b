package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

// Protocol is what a connection carries. Its name is negotiated in the handshake, and includes a version.
type Protocol string

// The protocols of a port.
const (
	Consensus Protocol = "freshet-raft/1"
	Requests  Protocol = "freshet-peer/1"
)

const (
	handshakeTimeout = 3 * time.Second
	acceptRetry      = 50 * time.Millisecond
)

// ErrUnreachable is part of every failure to connect. Nothing was sent.
var ErrUnreachable = errors.New("cannot reach node")

// Peer names a node and says where it listens.
type Peer struct {
	ID      string
	Address string
}

// Port is a node's listener and dialer.
type Port struct {
	self     Peer
	tcp      net.Listener
	dial     DialFunc
	tls      *tls.Config
	accepted map[Protocol]chan net.Conn
	open     context.Context // its end closes every connection
	shut     context.CancelFunc
}

// DialFunc opens a plain connection, as net.Dialer.DialContext does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// Options describe a port.
type Options struct {
	ID        string
	Address   string
	Advertise string // empty, a host, or a host and port
	Secret    []byte
	Dial      DialFunc
}

// Listen opens a port.
func Listen(options Options) (*Port, error) {
	config, err := mutualTLS(options.Secret)
	if err != nil {
		return nil, err
	}
	tcp, err := net.Listen("tcp", options.Address)
	if err != nil {
		return nil, fmt.Errorf("open the Raft port: %w", err)
	}
	p := &Port{
		self: Peer{options.ID, advertised(tcp.Addr().String(), options.Advertise)}, tcp: tcp, dial: options.Dial, tls: config,
		accepted: map[Protocol]chan net.Conn{Consensus: make(chan net.Conn), Requests: make(chan net.Conn)},
	}
	p.open, p.shut = context.WithCancel(context.Background())
	go p.accept(config.Clone())
	return p, nil
}

func advertised(bound, advertise string) string {
	if advertise == "" {
		return bound
	}
	if _, _, err := net.SplitHostPort(advertise); err == nil {
		return advertise
	}
	_, port, _ := net.SplitHostPort(bound)
	return net.JoinHostPort(strings.Trim(advertise, "[]"), port)
}

// Self returns the node as its peers should know it.
func (p *Port) Self() Peer { return p.self }

// Close closes the listener and every connection, in either direction.
func (p *Port) Close() {
	p.shut()
	_ = p.tcp.Close() // fails only when repeated
}

func (p *Port) accept(config *tls.Config) {
	config.NextProtos = []string{string(Consensus), string(Requests)}
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if hello.ServerName != p.self.ID {
			return nil, errors.New("the caller wants another node")
		}
		return nil, nil
	}
	for p.open.Err() == nil {
		raw, err := p.tcp.Accept()
		if err != nil {
			time.Sleep(acceptRetry)
			continue
		}
		go p.admit(tls.Server(p.track(raw), config))
	}
}

func (p *Port) admit(conn *tls.Conn) {
	ctx, cancel := context.WithTimeout(p.open, handshakeTimeout)
	defer cancel()
	if conn.HandshakeContext(ctx) == nil {
		select {
		// Hiding the type keeps net/http from interpreting the negotiated protocol.
		case p.accepted[Protocol(conn.ConnectionState().NegotiatedProtocol)] <- struct{ net.Conn }{conn}:
			return
		case <-ctx.Done():
		}
	}
	_ = conn.Close() // the caller learns of the refusal from its own handshake
}

// Dial connects to a peer.
func (p *Port) Dial(ctx context.Context, peer Peer, protocol Protocol) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	defer context.AfterFunc(p.open, cancel)()
	raw, err := p.dial(ctx, "tcp", peer.Address)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrUnreachable, peer.ID, err)
	}
	config := p.tls.Clone()
	config.ServerName, config.NextProtos = peer.ID, []string{string(protocol)}
	conn := tls.Client(p.track(raw), config)
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // the handshake's error says more
		return nil, fmt.Errorf("%w %s: what listens at %s is not that node of this cluster: %w", ErrUnreachable, peer.ID, peer.Address, err)
	}
	return conn, nil
}

// Listener returns the connections that ask for a protocol. Closing it closes the port.
func (p *Port) Listener(protocol Protocol) net.Listener { return listener{p, p.accepted[protocol]} }

type listener struct {
	port  *Port
	conns <-chan net.Conn
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.port.open.Done():
		return nil, net.ErrClosed
	}
}

func (l listener) Addr() net.Addr { return l.port.tcp.Addr() }

func (l listener) Close() error {
	l.port.Close()
	return nil
}

// trackedConn is closed with its port.
type trackedConn struct {
	net.Conn
	untrack func() bool
}

func (p *Port) track(conn net.Conn) net.Conn {
	return trackedConn{conn, context.AfterFunc(p.open, func() { _ = conn.Close() })}
}

func (c trackedConn) Close() error {
	c.untrack()
	return c.Conn.Close()
}
