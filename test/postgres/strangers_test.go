package postgres

import (
	"errors"
	"io"
	"net"
	"testing"
	"time"
)

func TestSilentConnectionsAreCappedAndKeepNobodyOut(t *testing.T) {
	const limit = 1000
	s := start(t)
	early := connect(t, s.address())
	silent := make([]net.Conn, limit)
	for i := range silent {
		socket, err := net.Dial("tcp", s.PGAddress)
		if err != nil {
			t.Fatal(err)
		}
		defer socket.Close()
		silent[i] = socket
	}
	late := connect(t, s.address())
	if err := errors.Join(early.Ping(t.Context()), late.Ping(t.Context()), silent[0].SetDeadline(time.Now().Add(20*time.Second))); err != nil {
		t.Fatal(err)
	}
	// One that timed out would have been sent an error first.
	if _, err := silent[0].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest silent connection: %v", err)
	}
}
