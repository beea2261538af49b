package raft

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
	"github.com/freshetdb/freshet/raft/logstore"
)

// catchUpLimit is how long a request waits for this node to apply what is committed.
const catchUpLimit = 10 * time.Second

// Barrier returns once this node has applied every write that was acknowledged, on any node, before the call.
// It writes nothing to the log, and concurrent calls share their messages. If the node is cut off from the majority,
// the error is fault.Unavailable.
func (n *Node) Barrier(ctx context.Context) error {
	if n.alone() {
		return n.applier.failure() // nobody else acknowledges writes, and this node applies them first
	}
	found := make(chan barrierPoint, 1)
	n.barriers.join(found)
	select {
	case point := <-found:
		if point.err != nil {
			return point.err
		}
		return n.awaitApplied(ctx, point.index)
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "gave up waiting for the leader: %v", ctx.Err())
	}
}

// alone reports whether this node is the only member, and has applied the entry that made it so.
func (n *Node) alone() bool { return n.applier.aloneAt.Load() == n.log.LastConfiguration()+1 }

// barrierPoint is the index that a barrier waits for.
type barrierPoint struct {
	index uint64
	err   error
}

func (n *Node) findBarrierPoint() (point barrierPoint) {
	ctx, cancel := context.WithTimeout(n.running, n.config.patience())
	defer cancel()
	point.err = n.withLeader(ctx, func(current *reign) error {
		var a answer
		if current.leader.ID == n.ID() {
			a = n.confirmCommitted(ctx)
		} else if a = n.askLeader(ctx, current, pathCommitted, nil); a.Err == nil {
			n.inbox.Committed(a.Entry)
		}
		if errors.Is(a.Err, fault.OutcomeUnknown) {
			return errNotLeader // asking twice is harmless
		}
		point.index = a.Entry.Index
		return a.Err
	})
	return point
}

// confirmCommitted returns the last committed entry, once a majority has confirmed that no newer leader exists.
// The library's VerifyLeader will not do: it counts non-voters.
func (n *Node) confirmCommitted(ctx context.Context) answer {
	term, isLeader := n.Leader()
	committed := logstore.Position{Index: n.raft.CommitIndex(), Term: term}
	ctx, cancel := context.WithTimeout(ctx, n.config.ElectionTimeout)
	defer cancel()
	if !isLeader || !n.quorum.confirms(ctx, n.ID(), n.servers(), term) || n.raft.CurrentTerm() != term {
		return answer{Err: errNotLeader}
	}
	return answer{Entry: committed}
}

func (n *Node) awaitApplied(ctx context.Context, index uint64) error {
	var limit <-chan time.Time
	for moved := n.applier.applied.short(index); moved != nil; moved = n.applier.applied.short(index) {
		if err := n.applier.failure(); err != nil {
			return err
		}
		if limit == nil {
			limit = time.After(catchUpLimit)
		}
		current := n.leaders.current.Load()
		var cutOff <-chan time.Time
		if current.leader.ID == "" {
			cutOff = time.After(n.config.patience() - time.Since(current.since))
		}
		select {
		case <-moved:
		case <-current.lasts.Done():
		case <-cutOff:
			return errNoLeader()
		case <-limit:
			return fault.New(fault.Unavailable, "this node has applied entry %d of %d and is still catching up; try another node, or retry",
				n.applier.applied.index.Load(), index).WithRetryAfter(time.Second)
		case <-n.running.Done():
			return errClosed()
		case <-ctx.Done():
			return fault.New(fault.Unavailable, "gave up waiting for this node to catch up: %v", ctx.Err())
		}
	}
	return nil
}

// catchUp waits for the node's first barrier.
func (n *Node) catchUp() {
	for n.Barrier(n.running) != nil {
		if !wait.For(n.running, 10*leaderRetry) {
			return
		}
	}
	n.caughtUp.Store(true)
}
