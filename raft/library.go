package raft

import (
	"context"
	"io"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/raft/logstore"
)

const (
	termKey        = "CurrentTerm"
	termRetry      = 100 * time.Millisecond
	repeatInterval = time.Minute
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
	for err != nil && pause(s.connected, termRetry, nil) {
		err = s.Store.SetUint64(key, value)
	}
	return nil
}

// libraryLogger passes the library's messages on: its errors as warnings, each at most once a minute, the rest for debugging.
func libraryLogger(ctx context.Context, logger *slog.Logger) hclog.Logger {
	intercepted := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	intercepted.RegisterSink(&logSink{ctx: ctx, logger: logger, warned: map[string]time.Time{}})
	return intercepted
}

type logSink struct {
	ctx    context.Context // nothing is logged after it ends
	logger *slog.Logger

	mu     sync.Mutex
	warned map[string]time.Time
}

func (s *logSink) Accept(_ string, level hclog.Level, message string, args ...any) {
	if s.ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	severity := slog.LevelDebug
	if level >= hclog.Error && time.Since(s.warned[message]) > repeatInterval {
		severity, s.warned[message] = slog.LevelWarn, time.Now()
	}
	s.logger.Log(s.ctx, severity, "raft: "+message, args...)
}
