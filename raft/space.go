package raft

import (
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// spaceReserve is left free, so that the machine can apply and checkpoint what the log has already taken.
	spaceReserve = 8 << 20
	// spaceCredit is how much may be written before the disk is asked again.
	spaceCredit = 64 << 10
)

// spaceGuard counts down to the next look at the disk.
type spaceGuard struct{ credit atomic.Int64 }

// checkSpace refuses an entry before the disk is quite full. A failed append would also cost the leader its office.
func (n *Node) checkSpace(size int) error {
	if n.space.credit.Add(-int64(size)) > 0 {
		return nil
	}
	if err := n.lacksRoom(size); err != nil {
		signal(n.compactor.pressed)
		return err
	}
	n.space.credit.Store(spaceCredit)
	return nil
}

// lacksRoom returns nil also if the disk cannot say: then the append will.
func (n *Node) lacksRoom(size int) error {
	if free, err := n.config.Files.Free(n.config.Dir); err == nil && free < uint64(spaceReserve+2*size) {
		return fault.New(fault.DiskFull, "the disk of %s has only %d KiB free; writes resume once there is room", n.config.Dir, free>>10)
	}
	return nil
}
