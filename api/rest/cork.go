package rest

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// net/http writes 4 KB at a time, and each write wakes the client. An answer between these sizes goes out in one.
const minCorkedBytes, maxCorkedBytes = 3 << 10, 60 << 10

// Listener lets the server send an answer in one write, if its http.Server also has ConnContext. TLS goes around it.
type Listener struct{ *net.TCPListener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &corkable{TCPConn: conn}, nil
}

type connKey struct{}

// ConnContext is for the field of that name in http.Server.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

type corkable struct {
	*net.TCPConn
	mu   sync.Mutex // TLS may write while it reads
	held *bytes.Buffer
}

func (c *corkable) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		return c.held.Write(data)
	}
	return c.TCPConn.Write(data)
}

func (c *corkable) cork(buffer *bytes.Buffer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = buffer
}

func (c *corkable) uncork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.held.WriteTo(c.TCPConn); err != nil {
		_ = c.Close() // net/http believes that the answer went out
	}
	c.held = nil
}

// writeBody writes the whole body of an answer.
func (c *call) writeBody(body []byte) {
	if len(body) >= minCorkedBytes && len(body) <= maxCorkedBytes && c.r.ProtoMajor == 1 {
		if conn, ok := c.r.Context().Value(connKey{}).(*corkable); ok {
			conn.cork(c.buffer())
			defer conn.uncork()
			defer func() { _ = http.NewResponseController(c.w).Flush() }()
		}
	}
	_, _ = c.w.Write(body)
}
