package raft

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"slices"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
	"github.com/freshetdb/freshet/raft/transport"
)

const (
	maxMembers      = 64
	maxAddressBytes = 260 // with maxMembers, keeps the marker within the state file
)

// change is a request to change the membership.
type change struct {
	Action  action `json:"action"`
	ID      string `json:"id"`
	Address string `json:"address,omitempty"`
}

type action string

const (
	actionAdd      action = "add"
	actionMove     action = "move"
	actionPromote  action = "promote"
	actionRemove   action = "remove"
	actionTransfer action = "transfer"
)

// AddNonvoter adds a node that was opened with Join and the same secret. It is sent the log but has no vote.
// For a member, only the address is updated. Like every change of membership, it may be asked of any node.
func (n *Node) AddNonvoter(ctx context.Context, id, address string) error {
	return n.change(ctx, change{actionAdd, id, address})
}

// Promote waits until a member has caught up, and gives it a vote.
func (n *Node) Promote(ctx context.Context, id string) error {
	return n.change(ctx, change{Action: actionPromote, ID: id})
}

// Remove takes a member out of the cluster.
func (n *Node) Remove(ctx context.Context, id string) error {
	return n.change(ctx, change{Action: actionRemove, ID: id})
}

// TransferLeadership hands leadership to a voter or, if id is empty, to the one best placed.
func (n *Node) TransferLeadership(ctx context.Context, id string) error {
	return n.change(ctx, change{Action: actionTransfer, ID: id})
}

func (n *Node) change(ctx context.Context, c change) error {
	return n.withLeader(ctx, func(current *reign) error {
		if current.leader.ID == n.ID() {
			return n.changeAsLeader(ctx, c).Err
		}
		return n.askLeader(ctx, current, pathMembers, c.encode()).Err
	})
}

func (c change) encode() []byte {
	body, _ := json.Marshal(c) // strings always encode
	return body
}

func (n *Node) changeAsLeader(ctx context.Context, c change) answer {
	if !n.leads() {
		return answer{Err: errNotLeader}
	}
	if c.Action == actionTransfer {
		return answer{Err: n.transfer(ctx, c.ID)}
	}
	if err := n.checkSpace(spaceCredit); err != nil {
		return answer{Err: err}
	}
	member, known := n.server(c.ID)
	var err error
	switch {
	case c.Action == actionMove && known && c.ID != n.ID() && string(member.Address) != c.Address && n.inTouch(c.ID):
		err = fault.New(fault.Conflict, "member %s still answers at %s, so the node at %s runs on a copy of its folder", c.ID, member.Address, c.Address)
	case c.Action == actionAdd, c.Action == actionMove && known:
		err = n.add(ctx, transport.Peer{ID: c.ID, Address: c.Address})
	case !known:
		err = errNoMember(c.ID)
	case c.Action == actionPromote:
		err = n.promote(ctx, member)
	case c.Action == actionRemove:
		err = n.remove(ctx, member)
	default:
		err = fault.New(fault.Invalid, "the leader does not know the action %q; upgrade it", c.Action)
	}
	return answer{Err: err}
}

func errNoMember(id string) error {
	return fault.New(fault.NotFound, "the cluster has no member %q", id)
}

func (n *Node) add(ctx context.Context, peer transport.Peer) error {
	if !reachableAddress(peer.Address) || !reachableAddress(n.Address()) {
		return fault.New(fault.Invalid, "nodes at %q and %q cannot call each other; give each a host name or IP address with --advertise",
			peer.Address, n.Address())
	}
	servers := n.servers()
	if _, known := n.server(peer.ID); !known && len(servers) >= maxMembers {
		return fault.New(fault.Invalid, "a cluster has at most %d members; remove one first", maxMembers)
	}
	if peer != n.port.Self() {
		if err := n.recordOwnAddress(ctx); err != nil {
			return err
		}
		conn, err := n.port.Dial(ctx, peer, transport.Consensus)
		if err != nil {
			return fault.New(fault.Unavailable, "%v", err)
		}
		_ = conn.Close() // the handshake was the test
	}
	for _, other := range n.servers() {
		if string(other.Address) == peer.Address && string(other.ID) != peer.ID {
			return fault.New(fault.Conflict, "member %s has the address %s; take it out first, with `freshet cluster remove %[1]s`", other.ID, peer.Address)
		}
	}
	return n.awaitChange(ctx, n.raft.AddNonvoter(hashiraft.ServerID(peer.ID), hashiraft.ServerAddress(peer.Address), 0, n.config.patience()))
}

func reachableAddress(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && host != "" && !net.ParseIP(host).IsUnspecified() && len(address) <= maxAddressBytes
}

func (n *Node) promote(ctx context.Context, member hashiraft.Server) error {
	if member.Suffrage == hashiraft.Voter {
		return nil
	}
	// A voter that is behind or away could stall every commit.
	id, target := string(member.ID), n.raft.CommitIndex()
	for n.transport.Contact(id).Match < target || !n.inTouch(id) {
		if !n.leads() {
			return errNotLeader
		}
		if !wait.For(ctx, leaderRetry) {
			return fault.New(fault.Unavailable, "member %s has not caught up, so it has no vote yet: %v", id, ctx.Err())
		}
	}
	member, known := n.server(id)
	if !known {
		return errNoMember(id)
	}
	return n.awaitChange(ctx, n.raft.AddVoter(member.ID, member.Address, 0, n.config.patience()))
}

func (n *Node) remove(ctx context.Context, member hashiraft.Server) error {
	voters, present := 0, 0
	for _, other := range n.servers() {
		if other.Suffrage == hashiraft.Voter && other.ID != member.ID {
			voters++
			if n.inTouch(string(other.ID)) {
				present++
			}
		}
	}
	if present <= voters/2 {
		return fault.New(fault.Conflict, "without %s, only %d of %d voters would answer, which is no majority; add a voter, or remove absent ones first",
			member.ID, present, voters)
	}
	return n.awaitChange(ctx, n.raft.RemoveServer(member.ID, 0, n.config.patience()))
}

func (n *Node) transfer(ctx context.Context, id string) error {
	if id == n.ID() {
		return nil
	}
	if _, known := n.server(id); id != "" && !known {
		return errNoMember(id)
	}
	candidates := slices.DeleteFunc(slices.Clone(n.servers()), func(s hashiraft.Server) bool {
		return s.Suffrage != hashiraft.Voter || string(s.ID) == n.ID() || !n.inTouch(string(s.ID)) || id != "" && string(s.ID) != id
	})
	if len(candidates) == 0 {
		return fault.New(fault.Conflict, "leadership can only go to another voter that answers")
	}
	heir := slices.MaxFunc(candidates, func(a, b hashiraft.Server) int {
		return cmp.Compare(n.transport.Contact(string(a.ID)).Match, n.transport.Contact(string(b.ID)).Match)
	})
	return n.awaitChange(ctx, n.raft.LeadershipTransferToServer(heir.ID, heir.Address))
}

func (n *Node) awaitChange(ctx context.Context, future hashiraft.Future) error {
	select {
	case err := <-await(future):
		return proposalFault(err)
	case <-ctx.Done():
		return errUnknown(ctx.Err())
	case <-n.running.Done():
		return errUnknown(errClosed())
	}
}

// servers returns the latest membership, committed or not. The slice is shared.
func (n *Node) servers() []hashiraft.Server { return n.raft.GetConfiguration().Configuration().Servers }

func (n *Node) server(id string) (hashiraft.Server, bool) {
	for _, server := range n.servers() {
		if string(server.ID) == id {
			return server, true
		}
	}
	return hashiraft.Server{}, false
}

func (n *Node) soleVoter() bool {
	servers := n.servers()
	return len(servers) > 0 && !slices.ContainsFunc(servers, func(s hashiraft.Server) bool {
		return s.Suffrage == hashiraft.Voter && string(s.ID) != n.ID()
	})
}

// inTouch reports whether a member has lately answered this node as leader.
func (n *Node) inTouch(id string) bool {
	return id == n.ID() || time.Since(n.transport.Contact(id).Time) < n.config.ElectionTimeout
}

func (n *Node) replicatesTo(peer transport.Peer, term uint64) bool {
	server, _ := n.server(peer.ID)
	return string(server.Address) == peer.Address && n.raft.State() == hashiraft.Leader && n.raft.CurrentTerm() == term
}
