package raft

import (
	"context"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/wait"
	"github.com/freshetdb/freshet/raft/logstore"
)

const (
	termKey   = "CurrentTerm"
	termRetry = 100 * time.Millisecond
)

func libraryConfig(config Config, id string, logger hclog.Logger) *hashiraft.Config {
	return &hashiraft.Config{
		ProtocolVersion:    hashiraft.ProtocolVersionMax,
		LocalID:            hashiraft.ServerID(id),
		Logger:             logger,
		NoLegacyTelemetry:  true,
		HeartbeatTimeout:   config.ElectionTimeout,
		ElectionTimeout:    config.ElectionTimeout,
		LeaderLeaseTimeout: config.ElectionTimeout,
		// Only a follower on which nobody waits lags by this much: see transport.Inbox.
		CommitTimeout: 25 * time.Millisecond,
		// The library counts entries, and one entry may be megabytes.
		MaxAppendEntries: 16,
		// The compactor decides when to take a snapshot and what to trim.
		SnapshotInterval:         24 * time.Hour,
		SnapshotThreshold:        math.MaxUint64,
		TrailingLogs:             math.MaxUint64,
		NoSnapshotRestoreOnStart: true,
	}
}

// patientStore waits for the disk to take a new term, since the library panics if that fails.
type patientStore struct {
	*logstore.Store
	// connected ends only after the node can send nothing more, so a term that is given up on reaches nobody.
	connected context.Context
	logger    *slog.Logger
	failure   atomic.Pointer[error]
}

func (s *patientStore) SetUint64(key []byte, value uint64) error {
	err := s.Store.SetUint64(key, value)
	if err == nil || string(key) != termKey {
		return err
	}
	s.logger.Error("cannot store the Raft term; retrying", "error", err)
	s.failure.Store(new(err))
	defer s.failure.Store(nil)
	for err != nil && wait.For(s.connected, termRetry) {
		err = s.Store.SetUint64(key, value)
	}
	return nil
}
