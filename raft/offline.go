package raft

import (
	"fmt"
	"log/slog"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/raft/logstore"
)

// StoppedLog is the log of a node that is not running. Nothing is written to it.
type StoppedLog struct {
	dir string
	log *logstore.Store
}

// ReadLog opens the log in dir and verifies the checksum of every entry.
func ReadLog(dir string) (*StoppedLog, error) {
	log, err := logstore.Inspect(dir)
	if err != nil {
		return nil, fmt.Errorf("open the Raft log: %w", err)
	}
	return &StoppedLog{dir, log}, nil
}

// Close closes the files.
func (l *StoppedLog) Close() error { return l.log.Close() }

// Check reports the damage that a node can start with.
func (l *StoppedLog) Check() error { return l.log.CheckState() }

// Members counts the members of the cluster as the log last knew it.
func (l *StoppedLog) Members() (int, error) {
	marker := l.log.Marker()
	if l.log.LastConfiguration() <= marker.MembersIndex {
		return len(marker.Members), nil
	}
	var entry hashiraft.Log
	if err := l.log.GetLog(l.log.LastConfiguration(), &entry); err != nil {
		return 0, err
	}
	return len(hashiraft.DecodeConfiguration(entry.Data).Servers), nil
}

// Replay applies every entry that the machine lacks, whether or not a majority had it.
func (l *StoppedLog) Replay(machine StateMachine) error {
	marker := l.log.Marker()
	if applied := machine.AppliedIndex(); applied < marker.Applied {
		return fmt.Errorf("the store ends at entry %d, but the Raft log in %s relies on it through entry %d", applied, l.dir, marker.Applied)
	}
	a := &applier{machine: machine, queue: newQueue(0), self: l.log.NodeID(), logger: slog.New(slog.DiscardHandler)}
	a.resumeAt(marker.Index)
	return a.replay(l.log)
}
