package raft

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft/transport"
)

// moved reports whether the cluster knows this node by another address than its present one.
func (n *Node) moved() bool {
	self, known := n.server(n.ID())
	return known && string(self.Address) != n.Address()
}

func (n *Node) recordOwnAddress(ctx context.Context) error {
	if !n.moved() {
		return nil
	}
	return n.add(ctx, n.port.Self())
}

// announceAddress tells the leader where a node is that has moved. Until then the leader cannot call it, so the node
// does not know who leads and tries everyone. A node that is alone leaves this until it gets company.
func (n *Node) announceAddress() {
	if n.alone() || !n.moved() {
		return
	}
	move := change{actionMove, n.ID(), n.Address()}
	for _, server := range n.servers() {
		ctx, cancel := context.WithTimeout(n.running, n.config.ElectionTimeout)
		var a answer
		if string(server.ID) == n.ID() {
			a = n.changeAsLeader(ctx, move)
		} else {
			a = n.peers.ask(ctx, transport.Peer{ID: string(server.ID), Address: string(server.Address)}, pathMembers, move.encode())
		}
		cancel()
		if a.Err == nil {
			return
		}
		// A node that has really moved is refused too, until its old address has been silent for an election timeout.
		if errors.Is(a.Err, fault.Conflict) && time.Since(n.opened) > 3*n.config.ElectionTimeout {
			n.reportRefusal.Do(func() { n.config.Logger.Error("the cluster does not accept this node's address", "error", a.Err) })
		}
	}
}
