package client

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/wire"
)

const (
	dialLimit   = 5 * time.Second
	dialStagger = 200 * time.Millisecond // the head start of each address over the next
)

// candidates lists the addresses to try. That of the last link comes last, or not at all while it is still open.
func (r *router) candidates(last *link) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var addresses []string
	for _, address := range slices.Concat(r.config.Addresses, r.members) {
		if !slices.Contains(addresses, address) && (last == nil || address != last.address) {
			addresses = append(addresses, address)
		}
	}
	if last != nil && !last.usable() {
		addresses = append(addresses, last.address)
	}
	return addresses
}

// contact is what came of dialling one address.
type contact struct {
	link *link
	node *pb.Node
	err  error
}

func (c contact) discard() {
	if c.link != nil {
		c.link.close()
	}
}

// choose returns the first node that serves, or else one that at least answers.
func (r *router) choose(addresses []string) (best contact) {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	contacts, dialling := make(chan contact), 0
	var failures []string
	var refusal error
	for len(addresses) > 0 || dialling > 0 {
		var headStart <-chan time.Time
		if len(addresses) > 0 {
			go func(address string) { contacts <- r.dial(ctx, address) }(addresses[0])
			addresses, dialling, headStart = addresses[1:], dialling+1, time.After(dialStagger)
		}
		select {
		case <-headStart:
		case c := <-contacts:
			switch dialling--; {
			case errors.Is(c.err, ErrUnauthorized):
				refusal = c.err
			case c.err != nil:
				failures = append(failures, c.err.Error())
			case best.link == nil || c.node.Serving && !best.node.Serving:
				best.discard()
				best = c
			default:
				c.discard()
			}
			if best.node.GetServing() {
				addresses = nil
				cancel()
			}
		}
	}
	if best.link == nil {
		if best.err = refusal; refusal == nil {
			best.err = newError(ErrUnavailable, "no node can be reached: %s", strings.Join(failures, "; "))
		}
	}
	return best
}

func (r *router) dial(ctx context.Context, address string) contact {
	l, err := newLink(r.ctx, r.config, address)
	if err != nil {
		return contact{err: err}
	}
	node, err := describeNode(ctx, l, dialLimit)
	if err == nil && !r.belongs(address, node) {
		err = newError(ErrUnavailable, "it is now a node of another cluster")
	}
	if err != nil {
		l.close()
		failure := asError(err)
		if !slices.Contains(r.config.Addresses, address) {
			failure.Kind = ErrUnavailable // whoever has a former member's address has no say about the key
		}
		return contact{err: newError(failure.Kind, "%s: %s", address, failure.Message)}
	}
	return contact{link: l, node: node}
}

func describeNode(ctx context.Context, l *link, limit time.Duration) (*pb.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return l.DescribeNode(ctx, &pb.Empty{})
}

// belongs reports whether a node is one that the user meant.
func (r *router) belongs(address string, node *pb.Node) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return node.ClusterId == r.cluster || slices.Contains(r.config.Addresses, address)
}

// learn notes the voters' addresses, the leader's first.
func (r *router) learn(from *link, node *pb.Node) {
	if r.config.OnlyAddresses || !node.Serving {
		return
	}
	var members []string
	for _, member := range node.Members {
		switch address := member.GrpcAddress; {
		case address == "" || len(node.Members) == 1:
		case isLoopback(address) && !isLoopback(from.address): // that is its machine, not this one
		case member.Role == wire.RoleLeader:
			members = slices.Insert(members, 0, address)
		case member.Role == wire.RoleVoter:
			members = append(members, address)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cluster, r.members = node.ClusterId, members
}
