package api

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/raft"
)

// Config names the parts that a Service joins. The caller closes them after the Service.
type Config struct {
	Store  *docstore.Store
	Raft   *raft.Node
	Lake   *lake.Lake
	Engine query.Engine

	DataDir      string // watched for free space
	CacheDir     string
	SyncInterval time.Duration
	Logger       *slog.Logger
}

// Service is one node's view of the database.
type Service struct {
	store  *docstore.Store
	raft   *raft.Node
	lake   *lake.Lake
	claim  *lakeClaim
	tables *analytical.Tables
	runner *query.Runner
	gate   *writeGate
	purges *purger
	logger *slog.Logger

	stopDuties context.CancelFunc
	duties     sync.WaitGroup
}

// Open starts a service. It fails if the lake is unfit for use, but not if it is merely away.
func Open(ctx context.Context, config Config) (*Service, error) {
	s := &Service{
		store: config.Store, raft: config.Raft, lake: config.Lake, logger: config.Logger,
		gate:  &writeGate{dir: config.DataDir, store: config.Store},
		claim: &lakeClaim{lake: config.Lake, store: config.Store},
	}
	s.purges = newPurger(s)
	if s.store.View().ClusterID == 0 {
		if _, err := s.propose(ctx, docstore.InitCommand()); err != nil {
			return nil, err
		}
	}
	if err := s.claim.attempt(ctx); errors.Is(err, fault.Invalid) || errors.Is(err, fault.Conflict) {
		return nil, err
	}
	var err error
	s.tables, err = analytical.Open(analytical.Config{
		Lake: config.Lake, Source: tableSource{s}, CacheDir: config.CacheDir, SyncInterval: config.SyncInterval, Logger: config.Logger,
	})
	if err != nil {
		return nil, err
	}
	if s.runner, err = query.New(query.Config{Tables: s.tables, Engine: config.Engine}); err != nil {
		return nil, errors.Join(err, s.tables.Close())
	}
	s.startDuties()
	return s, nil
}

// Close ends the background work. No request may be running.
func (s *Service) Close() error {
	s.stopDuties()
	s.duties.Wait()
	return s.tables.Close()
}

// Ready reports whether the node can serve.
func (s *Service) Ready() bool { return s.raft.Ready() }

// View returns a state that holds every write acknowledged before the call.
func (s *Service) View(ctx context.Context) (*docstore.View, error) {
	if err := s.raft.Barrier(ctx); err != nil {
		return nil, err
	}
	return s.store.View(), nil
}

// propose commits a command. The outcome's own error is returned as the error.
func (s *Service) propose(ctx context.Context, command []byte) (*docstore.Outcome, error) {
	return outcomeOf(s.raft.Propose(ctx, command))
}

func outcomeOf(result any, err error) (*docstore.Outcome, error) {
	if err != nil {
		return nil, err
	}
	outcome := result.(*docstore.Outcome)
	return outcome, outcome.Err
}
