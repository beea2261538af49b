package raft

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
	"github.com/freshetdb/freshet/raft/transport"
)

// leaderRetry spaces the attempts of a request while leadership settles.
const leaderRetry = 5 * time.Millisecond

// reign is a stretch of time in which this node knows one leader, or none.
type reign struct {
	leader transport.Peer // zero if there is none
	since  time.Time
	lasts  context.Context
	end    context.CancelFunc
}

// leaderWatch follows who leads.
type leaderWatch struct {
	mu      sync.Mutex
	current atomic.Pointer[reign]
}

func (w *leaderWatch) watch(library *hashiraft.Raft) {
	// The filter serves as a callback, which unlike a channel neither drops an event nor delays it.
	library.RegisterObserver(hashiraft.NewObserver(nil, false, func(o *hashiraft.Observation) bool {
		if _, ok := o.Data.(hashiraft.LeaderObservation); ok {
			w.refresh(library)
		}
		return false
	}))
	w.refresh(library)
}

func (w *leaderWatch) refresh(library *hashiraft.Raft) {
	w.mu.Lock()
	defer w.mu.Unlock()
	address, id := library.LeaderWithID()
	next := &reign{leader: transport.Peer{ID: string(id), Address: string(address)}, since: time.Now()}
	next.lasts, next.end = context.WithCancel(context.Background())
	if previous := w.current.Swap(next); previous != nil {
		previous.end()
	}
}

// Leader returns the current term, and whether this node leads in it and has applied every entry of earlier terms.
func (n *Node) Leader() (term uint64, isLeader bool) {
	term = n.raft.CurrentTerm()
	return term, n.raft.State() == hashiraft.Leader && n.raft.CurrentTerm() == term &&
		n.applier.term.Load() == term && n.applier.failure() == nil
}

func (n *Node) leads() bool {
	_, isLeader := n.Leader()
	return isLeader
}

// keepOffice does what leadership needs beyond the library. A sole voter stands at once, without a timeout. A new leader
// commits an empty entry, because the library's own no-op never reaches the applier.
func (n *Node) keepOffice() {
	for {
		current, delay := n.leaders.current.Load(), n.config.ElectionTimeout
		switch state := n.raft.State(); {
		case n.applier.failure() != nil:
			// Another voter, if there is one, can do better.
			n.raft.LeadershipTransfer()
		case state == hashiraft.Leader && !n.leads():
			if n.commit(n.running, appendEnvelope(nil, batchID{})).Err == nil {
				n.config.Logger.Debug("leading the cluster", "term", n.raft.CurrentTerm())
			}
			delay = leaderRetry
		case state == hashiraft.Follower && n.soleVoter():
			if n.diskFailure() != nil && !wait.For(n.running, termRetry) {
				return
			}
			if n.raft.State() == hashiraft.Follower {
				n.inbox.Campaign()
			}
		default:
			n.announceAddress()
		}
		if !wait.Until(n.running, current.lasts.Done(), delay) {
			return
		}
	}
}

// withLeader runs a request against the leader, which may be this node. While the request returns errNotLeader it is
// repeated, for about as long as an election can take. A node that has long been without a leader fails at once.
func (n *Node) withLeader(ctx context.Context, request func(*reign) error) error {
	var started time.Time
	for {
		if n.running.Err() != nil {
			return errClosed()
		}
		if err := n.applier.failure(); err != nil {
			return err
		}
		current := n.leaders.current.Load()
		if started.IsZero() {
			started = time.Now()
		}
		if current.leader.ID != "" {
			if err := request(current); !errors.Is(err, errNotLeader) {
				return err
			}
		} else if current.since.Before(started) {
			started = current.since
		}
		if n.soleVoter() {
			// Only its disk can keep a sole voter from leading.
			if err := n.diskFailure(); err != nil {
				return diskFault(err)
			}
		} else if time.Since(started) > n.config.patience() {
			return errNoLeader()
		}
		if !wait.Until(ctx, current.lasts.Done(), leaderRetry) {
			return fault.New(fault.Unavailable, "gave up waiting for a leader: %v", ctx.Err())
		}
	}
}

// askLeader sends a request to another node that leads. It gives up soon after that node's reign ends.
func (n *Node) askLeader(ctx context.Context, current *reign, path string, body []byte) answer {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(current.lasts, func() {
		wait.For(ctx, n.config.ElectionTimeout)
		cancel()
	})()
	return n.peers.ask(ctx, current.leader, path, body)
}

// diskFailure returns why the log or the term cannot be written at present, or nil.
func (n *Node) diskFailure() error {
	if err := n.stable.failure.Load(); err != nil {
		return *err
	}
	return n.log.Stats().Failure
}
