package protocols

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// lossyProxy passes connections on to a node, and can lose what the node answers.
type lossyProxy struct {
	address string
	losing  atomic.Bool

	mu   sync.Mutex
	open []net.Conn
}

func startProxy(t *testing.T, target string) *lossyProxy {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { check(listener.Close()) })
	p := &lossyProxy{address: listener.Addr().String()}
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go p.serve(caller, target)
		}
	}()
	return p
}

func (p *lossyProxy) serve(caller net.Conn, target string) {
	defer caller.Close()
	node, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	p.mu.Lock()
	p.open = append(p.open, caller)
	p.mu.Unlock()
	go func() {
		defer node.Close()
		_, _ = io.Copy(node, caller)
	}()
	_, _ = io.Copy(lossyWriter{caller, &p.losing}, node)
}

type lossyWriter struct {
	io.Writer
	losing *atomic.Bool
}

func (w lossyWriter) Write(data []byte) (int, error) {
	if w.losing.Load() {
		return len(data), nil
	}
	return w.Writer.Write(data)
}

// reset breaks the open connections, and loses nothing on new ones.
func (p *lossyProxy) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.open {
		_ = conn.Close()
	}
	p.open = nil
	p.losing.Store(false)
}
