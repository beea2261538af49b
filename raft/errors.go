package raft

import (
	"errors"
	"syscall"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft/logstore"
)

// errNotLeader says that nothing was done, and that the request may be repeated with whoever leads now.
var errNotLeader = errors.New("not the leader")

func errClosed() error { return fault.New(fault.Unavailable, "the node is shutting down") }

func errNoLeader() error {
	return fault.New(fault.Unavailable, "this node cannot reach a leader with a majority of the cluster; try another node, or retry").
		WithRetryAfter(time.Second)
}

func errUnknown(cause error) error {
	return fault.New(fault.OutcomeUnknown, "the write may or may not have been applied (%v); read to find out", cause)
}

// diskFault describes a write that the log certainly does not hold.
func diskFault(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fault.New(fault.DiskFull, "the data disk is full (%v); writes resume once there is room", err)
	}
	return fault.New(fault.Unavailable, "the data disk is failing (%v); writes resume once it works", err)
}

// proposalFault says what the library's error means for an entry that it was given.
func proposalFault(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, hashiraft.ErrNotLeader) || errors.Is(err, hashiraft.ErrLeadershipTransferInProgress) {
		return errNotLeader
	}
	if failed, ok := errors.AsType[*logstore.AppendError](err); ok && failed.Undone {
		return diskFault(failed.Err)
	}
	return errUnknown(err)
}
