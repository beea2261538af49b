package raft

import (
	"context"
	"errors"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft/logstore"
)

// Submit queues a copy of the command and never blocks. done is called once, with the result of this node's own
// machine or with a fault, and must not block. If the command is refused outright, done is called before Submit returns.
func (n *Node) Submit(command []byte, done func(result any, err error)) {
	if err := n.queue.add(command, done); err != nil {
		done(nil, err)
	}
}

// Propose submits a command and waits for its result. If ctx ends first, the error is fault.OutcomeUnknown.
func (n *Node) Propose(ctx context.Context, command []byte) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, fault.New(fault.Unavailable, "the write was not started: %v", err)
	}
	type outcome struct {
		result any
		err    error
	}
	done := make(chan outcome, 1)
	n.Submit(command, func(result any, err error) { done <- outcome{result, err} })
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return nil, errUnknown(ctx.Err())
	}
}

// sendBatches sends each batch once the one before it is committed. That keeps them in order, and lets a batch grow
// for exactly as long as the log is busy.
func (n *Node) sendBatches() {
	defer close(n.drained)
	for b := n.queue.next(); b != nil; b = n.queue.next() {
		err := n.withLeader(n.running, func(current *reign) error {
			if current.leader.ID == n.ID() {
				return n.sendHere(b)
			}
			return n.sendToLeader(current, b)
		})
		if unapplied := n.queue.claim(b.id); unapplied != nil {
			if err == nil {
				err = errUnknown(errors.New("it was committed, but this node did not see its result"))
			}
			unapplied.fail(err)
		}
	}
}

func (n *Node) sendHere(b *batch) error {
	if err := n.checkSpace(len(b.data)); err != nil {
		return err
	}
	future := n.appendEntry(b.data)
	select {
	case <-b.settled:
		return nil
	case err := <-await(future):
		return proposalFault(err)
	case <-n.running.Done():
		return errUnknown(errClosed())
	}
}

func (n *Node) sendToLeader(current *reign, b *batch) error {
	a := n.askLeader(n.running, current, pathPropose, b.data)
	if a.Err != nil {
		return a.Err
	}
	n.inbox.Committed(a.Entry)
	if err := n.awaitApplied(n.running, a.Entry.Index); err != nil {
		return errUnknown(err)
	}
	return nil
}

func (n *Node) appendEntry(envelope []byte) hashiraft.ApplyFuture {
	stampEnvelope(envelope, time.Now().UnixMicro())
	return n.raft.Apply(envelope, 0)
}

// commit appends an envelope as leader, and waits until this node has applied it.
func (n *Node) commit(ctx context.Context, envelope []byte) answer {
	future := n.appendEntry(envelope)
	select {
	case err := <-await(future):
		if err != nil {
			return answer{Err: proposalFault(err)}
		}
		return answer{Entry: logstore.Position{Index: future.Index(), Term: future.Response().(uint64)}}
	case <-ctx.Done():
		return answer{Err: errUnknown(ctx.Err())}
	}
}

// await makes a future selectable: the library leaves some unanswered when it shuts down.
func await(future hashiraft.Future) <-chan error {
	result := make(chan error, 1)
	go func() { result <- future.Error() }()
	return result
}
