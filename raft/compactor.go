package raft

import (
	"context"
	"errors"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
)

const (
	// bytesPerEntry is the least that an entry counts for, since replaying it has a fixed cost too.
	bytesPerEntry = 512
	// closeCompactionBytes is how much log Close leaves for the next start to read.
	closeCompactionBytes = 4 << 20
	// A follower that was sent a snapshot needs the log after it. It is kept this long, up to this many times LogBytes
	// beyond the size of the snapshot.
	catchUpTime   = time.Minute
	catchUpFactor = 8
)

// compactor bounds the log: it has the machine take a checkpoint, and trims what lies behind.
type compactor struct {
	node      *Node
	snapshots *snapshots
	turn      chan struct{} // held for a compaction
	pressed   chan struct{} // signals that the disk is nearly full
}

func newCompactor(node *Node, snapshots *snapshots) *compactor {
	return &compactor{node: node, snapshots: snapshots, turn: make(chan struct{}, 1), pressed: make(chan struct{}, 1)}
}

// EraseLog takes a checkpoint and removes every entry applied so far from this node's files.
// Each node of a cluster erases its own log.
func (n *Node) EraseLog(ctx context.Context) error { return n.compactor.compact(ctx, 0) }

func (c *compactor) run(ctx context.Context) {
	log, config := c.node.log, c.node.config
	idleAfter := config.LogAge / 20
	lastIndex, lastWrite, lastCompaction := log.Last(), time.Now(), time.Now()
	for wait.For(ctx, min(idleAfter, 500*time.Millisecond)) {
		if index := log.Last(); index != lastIndex {
			lastIndex, lastWrite = index, time.Now()
		}
		backlog, keep := c.backlog(), c.trailingBytes()
		due := backlog >= config.LogBytes ||
			backlog > 0 && (time.Since(lastWrite) >= idleAfter || time.Since(lastCompaction) >= config.LogAge)
		select {
		case <-c.pressed:
			due, keep = lastIndex > log.Floor().Index, 0
		default:
			if time.Since(lastWrite) >= config.LogAge {
				due, keep = lastIndex > log.Floor().Index, 0
			}
		}
		if backlog == 0 {
			lastCompaction = time.Now()
		}
		// Without a leader the end of the log may never be applied.
		if !due || c.node.leaders.current.Load().leader.ID == "" {
			continue
		}
		if err := c.compact(ctx, keep); err != nil && ctx.Err() == nil {
			config.Logger.Warn("cannot trim the Raft log yet", "error", err)
			wait.For(ctx, idleAfter)
			continue
		}
		lastCompaction = time.Now()
	}
}

// backlog weighs the entries that no checkpoint is known to cover.
func (c *compactor) backlog() int64 {
	log := c.node.log
	marked := log.Marker().Index
	return max(log.BytesAfter(marked), int64(max(log.Last(), marked)-marked)*bytesPerEntry)
}

// trailingBytes is how much of the log is kept for followers that lag.
func (c *compactor) trailingBytes() int64 {
	switch {
	case c.node.alone():
		return 0
	case c.snapshots.sentWithin(catchUpTime):
		// Less than the snapshot's own size would send a large store again and again to a follower that could keep up.
		return c.node.config.LogBytes*catchUpFactor + c.snapshots.lastSize.Load()
	}
	return c.node.config.LogBytes / 2
}

func (c *compactor) beforeClose(ctx context.Context) {
	if c.backlog() >= closeCompactionBytes {
		_ = c.compact(ctx, c.trailingBytes()) // only shortens the next start
	}
}

// compact has a checkpoint cover the present log, then trims all but its last keep bytes.
func (c *compactor) compact(ctx context.Context, keep int64) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return fault.New(fault.Unavailable, "gave up waiting to trim the log: %v", ctx.Err())
	}
	log := c.node.log
	through := log.Seal()
	if err := c.markThrough(ctx, through); err != nil {
		return err
	}
	if keep > 0 {
		through = min(through, log.IndexBefore(keep))
	}
	return log.Trim(through)
}

func (c *compactor) markThrough(ctx context.Context, index uint64) error {
	n := c.node
	for n.log.Marker().Index < index {
		if err := n.awaitApplied(ctx, index); err != nil {
			return err
		}
		// After a restart or a snapshot the machine is ahead of the library, which takes a marker at its own position.
		if n.raft.AppliedIndex() >= index {
			select {
			case err := <-await(n.raft.Snapshot()):
				if err != nil && !errors.Is(err, hashiraft.ErrNothingNewToSnapshot) {
					return fault.New(fault.Unavailable, "cannot take a checkpoint now: %v", err)
				}
			case <-ctx.Done():
			}
		}
		if n.log.Marker().Index < index && (!wait.For(ctx, leaderRetry) || n.running.Err() != nil) {
			return fault.New(fault.Unavailable, "gave up waiting for a checkpoint")
		}
	}
	return nil
}
