package pgwire

import (
	"bytes"
	"context"
	"io"
)

const (
	pieceSize   = 16 << 10
	piecesAhead = 16
)

// readAhead reads a socket while a statement runs. So a client that leaves is noticed, even if it first says goodbye
// or has sent further statements.
type readAhead struct {
	pieces   chan []byte
	err      error // set before pieces is closed
	rest     []byte
	draining <-chan struct{}
}

// startReadAhead calls left when the socket ends.
func startReadAhead(ctx context.Context, socket io.Reader, draining <-chan struct{}, left func()) *readAhead {
	r := &readAhead{pieces: make(chan []byte, piecesAhead), draining: draining}
	go func() {
		defer left()
		defer close(r.pieces)
		for room := make([]byte, pieceSize); r.err == nil; {
			var n int
			n, r.err = socket.Read(room)
			select {
			case r.pieces <- bytes.Clone(room[:n]):
			case <-ctx.Done():
				r.err = io.EOF
			}
		}
	}()
	return r
}

func (r *readAhead) Read(dst []byte) (int, error) {
	var open bool
	for len(r.rest) == 0 {
		select {
		case <-r.draining:
			return 0, errShuttingDown()
		case r.rest, open = <-r.pieces:
			if !open {
				return 0, r.err
			}
		}
	}
	n := copy(dst, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
