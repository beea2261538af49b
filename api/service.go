package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/feed"
	"github.com/freshetdb/freshet/api/metrics"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/budget"
	"github.com/freshetdb/freshet/query/external"
	"github.com/freshetdb/freshet/raft"
)

// Config names the parts that a Service joins. The caller closes them after the Service.
type Config struct {
	Store  *docstore.Store
	Raft   *raft.Node
	Lake   *lake.Lake
	Engine query.Engine
	// Engines are the others that a query may name.
	Engines map[string]query.Engine
	SQL     query.Limits
	Sources *external.Sources

	DataDir      string // watched for free space
	CacheDir     string
	SyncInterval time.Duration
	Logger       *slog.Logger

	// The memory for requests in progress, for answers that wait for their clients, and for each Parquet file that is
	// being written. Each has a default.
	RequestBytes, AnswerBytes, RowGroupBytes int64

	LakeFound func() error // called once the lake is known to be the cluster's

	Key     auth.Secret // what the node was started with, if anything
	Profile Profile
	// A node that joins through this one is told these.
	LakeLocation string
	RaftSecret   []byte
}

// Service is one node's view of the database.
type Service struct {
	config Config
	store  *docstore.Store
	raft   *raft.Node
	lake   *lake.Lake
	logger *slog.Logger

	tables *analytical.Tables
	runner *query.Runner
	meter  *budget.Meter
	claim  *lakeClaim
	gate   *writeGate
	purges *purger
	feeds  *feed.Feeds
	finder *find.Finder

	metrics *metrics.Recorder

	shares  shares
	keys    cachedRecord[auth.Keyring]
	settled atomic.Bool

	stopDuties context.CancelFunc
	duties     sync.WaitGroup
}

// Open starts a service. It fails if the lake is unfit for use, but not if it is merely away.
// A member of a larger cluster goes on catching up in the background: see Ready.
func Open(ctx context.Context, config Config) (*Service, error) {
	config.RequestBytes, config.AnswerBytes = cmp.Or(config.RequestBytes, defaultShareBytes), cmp.Or(config.AnswerBytes, defaultShareBytes)
	s := &Service{config: config, store: config.Store, raft: config.Raft, lake: config.Lake, logger: config.Logger}
	s.gate, s.claim, s.purges = &writeGate{dir: config.DataDir, store: config.Store}, &lakeClaim{service: s}, &purger{service: s}
	s.metrics = metrics.NewRecorder()
	s.feeds = feed.New(s.store, feedCluster{s}, feed.Options{})
	s.finder = find.New(s.store, find.Options{})
	if err := s.establish(ctx); err != nil {
		return nil, err
	}
	var err error
	s.tables, err = analytical.Open(analytical.Config{
		Lake: config.Lake, Source: tableSource{s}, CacheDir: config.CacheDir, SyncInterval: config.SyncInterval, Logger: config.Logger,
		RowGroupBytes: int(config.RowGroupBytes),
	})
	if err != nil {
		return nil, err
	}
	s.meter = s.newMeter()
	s.runner, err = query.New(query.Config{
		Tables: s.tables, Engine: config.Engine, Engines: config.Engines, SystemTables: []query.SystemTable{groupsView{s}},
		Limits: config.SQL, Meter: s.meter, Catalog: &sqlCatalog{service: s}, Sources: config.Sources, Aligner: aligner{s},
		Logger: config.Logger, Ended: s.metrics.QueryEnded,
	})
	if err != nil {
		return nil, errors.Join(err, s.tables.Close())
	}
	s.startDuties()
	return s, nil
}

// establish gives a new cluster its identity and keys, and checks that the node fits the cluster that it has.
func (s *Service) establish(ctx context.Context) error {
	info, err := readRecord[clusterInfo](s.store.View(), clusterRecord)
	if err != nil {
		return err
	}
	if err := CheckFormat(info.Format, Format); err != nil {
		return err
	}
	if s.alone() {
		if s.store.View().ClusterID == 0 {
			if _, err := s.propose(ctx, docstore.InitCommand()); err != nil {
				return err
			}
		}
		if err := s.adoptKey(ctx, s.config.Key); err != nil {
			return err
		}
	}
	err = s.claim.attempt(ctx)
	if errors.Is(err, fault.Invalid) || errors.Is(err, fault.Conflict) || errors.Is(err, fault.NotFound) {
		return err
	}
	return nil
}

// Close ends the background work. No request may be running.
func (s *Service) Close() error {
	s.stopDuties()
	s.duties.Wait()
	s.publishLastScans()
	return s.tables.Close()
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
