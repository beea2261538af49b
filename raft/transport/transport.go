package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	rpcTimeout        = 10 * time.Second
	resendDelay       = 50 * time.Millisecond
	pooledConnections = 4
)

// Contact is what a leader last heard from a follower.
type Contact struct {
	Time  time.Time
	Match uint64 // the follower's log is known to agree through this index
}

// Transport is the library's network transport, with peers addressed by identity and an Inbox in front of the node.
type Transport struct {
	*raft.NetworkTransport
	port   *Port
	inbox  <-chan raft.RPC
	wanted func(peer Peer, term uint64) bool

	mu       sync.Mutex
	contacts map[string]Contact
}

// New returns a transport on the port, and its inbox, which the caller must Run.
// wanted reports whether this node still leads in a term, with the peer as a member.
func New(port *Port, logger hclog.Logger, wanted func(peer Peer, term uint64) bool) (*Transport, *Inbox) {
	network := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: stream{port.Listener(Consensus), port}, Logger: logger, Timeout: rpcTimeout, MaxPool: pooledConnections,
		// The library's pipeline sends one batch for each wake-up, so a follower that lags would hardly catch up.
		MaxRPCsInFlight: 1,
	})
	inbox := newInbox(network.Consumer(), port.open.Done())
	return &Transport{NetworkTransport: network, port: port, inbox: inbox.out, wanted: wanted, contacts: map[string]Contact{}}, inbox
}

// stream dials the targets that route makes.
type stream struct {
	net.Listener
	port *Port
}

func (s stream) Dial(target raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	id, address, _ := strings.Cut(string(target), "@")
	return s.port.Dial(context.Background(), Peer{id, address}, Consensus)
}

func route(id raft.ServerID, address raft.ServerAddress) raft.ServerAddress {
	return raft.ServerAddress(id) + "@" + address
}

// Header returns the header of this node's messages.
func (t *Transport) Header() raft.RPCHeader {
	return raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(t.port.self.ID), Addr: []byte(t.port.self.Address)}
}

// Contact returns the last answer that a peer gave to this node as leader.
func (t *Transport) Contact(id string) Contact {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.contacts[id]
}

func (t *Transport) heard(id raft.ServerID, match uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.contacts[string(id)] = Contact{time.Now(), max(match, t.contacts[string(id)].Match)}
}

// Consumer implements raft.Transport.
func (t *Transport) Consumer() <-chan raft.RPC { return t.inbox }

// LocalAddr implements raft.Transport.
func (t *Transport) LocalAddr() raft.ServerAddress { return raft.ServerAddress(t.port.self.Address) }

// AppendEntries implements raft.Transport. It resends entries until the peer answers, because after repeated failures
// the library would leave a returning follower waiting for up to ten seconds.
func (t *Transport) AppendEntries(id raft.ServerID, address raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse) error {
	through := req.PrevLogEntry + uint64(len(req.Entries))
	for {
		err := t.NetworkTransport.AppendEntries(id, route(id, address), req, resp)
		if err == nil {
			if resp.Success {
				t.heard(id, through)
			}
			return nil
		}
		if heartbeat := through == 0; heartbeat || !t.wanted(Peer{string(id), string(address)}, req.Term) {
			return err
		}
		select {
		case <-time.After(resendDelay):
		case <-t.port.open.Done():
			return err
		}
	}
}

// RequestVote implements raft.Transport.
func (t *Transport) RequestVote(id raft.ServerID, address raft.ServerAddress, req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse) error {
	return pastStaleConnections(func() error { return t.NetworkTransport.RequestVote(id, route(id, address), req, resp) })
}

// RequestPreVote implements raft.WithPreVote.
func (t *Transport) RequestPreVote(id raft.ServerID, address raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse) error {
	return pastStaleConnections(func() error { return t.NetworkTransport.RequestPreVote(id, route(id, address), req, resp) })
}

// TimeoutNow implements raft.Transport.
func (t *Transport) TimeoutNow(id raft.ServerID, address raft.ServerAddress, req *raft.TimeoutNowRequest, resp *raft.TimeoutNowResponse) error {
	return pastStaleConnections(func() error { return t.NetworkTransport.TimeoutNow(id, route(id, address), req, resp) })
}

// InstallSnapshot implements raft.Transport.
func (t *Transport) InstallSnapshot(id raft.ServerID, address raft.ServerAddress, req *raft.InstallSnapshotRequest, resp *raft.InstallSnapshotResponse, data io.Reader) error {
	return t.NetworkTransport.InstallSnapshot(id, route(id, address), req, resp, data)
}

// pastStaleConnections repeats a call that may have met pooled connections to a peer that has since restarted.
// Otherwise each of them would cost an election.
func pastStaleConnections(call func() error) (err error) {
	for range pooledConnections + 1 {
		if err = call(); err == nil || errors.Is(err, ErrUnreachable) || errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return err
}
