package transport

import (
	"errors"
	"io"
	"net"
	"testing"
)

func listen(t *testing.T, id, secret string) *Port {
	port, err := Listen(Options{ID: id, Address: "127.0.0.1:0", Secret: []byte(secret), Dial: new(net.Dialer).DialContext})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(port.Close)
	return port
}

func TestBothEndsMustKnowTheSecret(t *testing.T) {
	server := listen(t, "server", "right")
	go func() {
		listener := server.Listener(Requests)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	}()
	greeting := func(from *Port, peer Peer, protocol Protocol) (string, error) {
		conn, err := from.Dial(t.Context(), peer, protocol)
		if err != nil {
			return "", err
		}
		defer conn.Close()
		text, err := io.ReadAll(conn)
		return string(text), err
	}

	friend, stranger := listen(t, "friend", "right"), listen(t, "stranger", "wrong")
	if text, err := greeting(friend, server.Self(), Requests); text != "hello" {
		t.Errorf("with the secret: %q, %v", text, err)
	}
	if _, err := greeting(friend, Peer{"another", server.Self().Address}, Requests); !errors.Is(err, ErrUnreachable) {
		t.Errorf("asking for another node: %v", err)
	}
	if _, err := greeting(friend, server.Self(), "freshet-peer/2"); !errors.Is(err, ErrUnreachable) {
		t.Errorf("with another protocol version: %v", err)
	}
	if _, err := greeting(stranger, server.Self(), Requests); !errors.Is(err, errWrongSecret) {
		t.Errorf("the caller's check: %v", err)
	}
	stranger.tls.VerifyConnection = nil
	if text, err := greeting(stranger, server.Self(), Requests); text != "" || err == nil {
		t.Errorf("the listener's check: %q, %v", text, err)
	}
}

func TestAdvertisedAddress(t *testing.T) {
	for advertise, want := range map[string]string{
		"": "0.0.0.0:8083", "db1": "db1:8083", "db1:9": "db1:9", "::1": "[::1]:8083", "[::1]": "[::1]:8083",
	} {
		if got := advertised("0.0.0.0:8083", advertise); got != want {
			t.Errorf("%q: got %q, want %q", advertise, got, want)
		}
	}
}
