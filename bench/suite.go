package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/test/process"
)

const (
	callers       = 64
	mainContainer = "orders"
	plainTurn     = 1500 * time.Millisecond
)

// suite is one run of the command.
type suite struct {
	options
	logger   *slog.Logger
	scratch  string
	binary   process.Binary
	peers    map[peer]system.Peer
	versions []string
	wanted   []string
	orders   *corpus

	// These hold all the orders, and are shared between benchmarks. Each is nil until one needs it.
	freshet  *system.Freshet
	postgres *system.Postgres
	mongo    *system.Mongo
}

func (s *suite) open(ctx context.Context, chosen []benchmark) (err error) {
	s.peers, s.versions = map[peer]system.Peer{}, []string{"Freshet " + version.Number}
	var missing []error
	for _, b := range chosen {
		s.wanted = append(s.wanted, b.rows...)
		for _, name := range b.peers {
			if _, known := s.peers[name]; !known {
				s.peers[name], err = name.find(ctx)
				s.versions, missing = append(s.versions, s.peers[name].Version), append(missing, err)
			}
		}
	}
	if err := errors.Join(missing...); err != nil {
		return errors.Join(err, errors.New("or choose other rows with --only"))
	}
	if s.dir, err = filepath.Abs(s.dir); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp(s.dir, "freshet-bench"); err != nil {
		return err
	}
	// PostgreSQL may run as another user, who must reach its own folder.
	if err := os.Chmod(s.scratch, 0o711); err != nil {
		return err
	}
	s.logger.Info("building Freshet and generating documents", "folder", s.scratch)
	if s.binary, err = process.Build(ctx, s.scratch); err != nil {
		return err
	}
	s.orders = generateOrders(s.documents)
	return nil
}

func (s *suite) wants(row string) bool { return slices.Contains(s.wanted, row) }

func (s *suite) run(ctx context.Context, b benchmark) ([]measure.Row, error) {
	if !b.shares {
		s.closeShared()
	}
	if s.freshet != nil {
		if err := s.settle(ctx, s.freshet); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return b.run(s, ctx)
}

func (s *suite) closeShared() {
	s.closeFreshet()
	if s.postgres != nil {
		s.postgres.Close()
		s.postgres = nil
	}
	s.closeMongo()
}

func (s *suite) closeMongo() {
	if s.mongo != nil {
		s.mongo.Close()
		s.mongo, s.orders.bson = nil, nil
	}
}

func (s *suite) closeFreshet() {
	if s.freshet != nil {
		s.freshet.Close()
		s.freshet = nil
	}
}

func (s *suite) close() {
	s.closeShared()
	if err := os.RemoveAll(s.scratch); err != nil {
		s.logger.Warn("could not remove the data", "error", err)
	}
}

// writing is the plan for timed writes. A turn outlasts the sync interval, so that Freshet pays for its sync.
func (s *suite) writing() measure.Contest {
	contest := s.reading()
	if !s.quick {
		contest.Length, contest.Patient = analytical.DefaultSyncInterval+time.Second, true
	}
	return contest
}

// writingLightly is writing at under 10,000 a second, where Freshet puts nothing off.
func (s *suite) writingLightly() measure.Contest {
	contest := s.writing()
	contest.Patient = false
	return contest
}

// reading is the plan for timed work that leaves nothing behind.
func (s *suite) reading() measure.Contest {
	contest := measure.Contest{Rounds: 3, Length: plainTurn, WarmUp: 500 * time.Millisecond, Logger: s.logger, Conditions: s.diskNow}
	if s.quick {
		contest.Length, contest.WarmUp = 500*time.Millisecond, 200*time.Millisecond
	}
	return contest
}

// diskNow tells a slow turn from a slow disk.
func (s *suite) diskNow() slog.Attr {
	took, err := system.TimeSync(s.scratch)
	if err != nil {
		return slog.Any("fsync", err)
	}
	return slog.Duration("fsync", took)
}

// bulk is the plan for work of a fixed size, which is too long for a warm-up to matter.
func (s *suite) bulk() measure.Contest { return measure.Contest{Rounds: 3, Logger: s.logger} }

// startFreshet starts a cluster of its own for a benchmark, with some orders in the main container.
func (s *suite) startFreshet(ctx context.Context, nodes int, orders *corpus) (*system.Freshet, error) {
	freshet, err := system.StartFreshet(ctx, s.binary, s.scratch, nodes)
	if err != nil {
		return nil, err
	}
	if err := s.fillContainer(ctx, freshet, mainContainer, orders); err != nil {
		freshet.Close()
		return nil, err
	}
	return freshet, nil
}

func (s *suite) fillContainer(ctx context.Context, freshet *system.Freshet, name string, documents *corpus) error {
	if _, err := freshet.Import(ctx, system.Import{Container: name, Stdin: documents.lines()}); err != nil {
		return err
	}
	return s.settle(ctx, freshet)
}

// settle waits for deferred work too, unless the run is quick.
func (s *suite) settle(ctx context.Context, on measure.System) error {
	return s.writing().Settle(ctx, on)
}

func (s *suite) fillTable(ctx context.Context, name string, documents *corpus) error {
	table := s.postgres.Table(name)
	if err := table.Create(ctx); err != nil {
		return err
	}
	if _, err := table.Copy(ctx, documents.copyLines()); err != nil {
		return err
	}
	if err := table.Tidy(ctx, plannedOn()...); err != nil {
		return err
	}
	return s.postgres.Settle(ctx)
}

func (s *suite) startPostgres(ctx context.Context) (err error) {
	options := system.PostgresOptions{Connections: callers + 1, WALBytes: 2*len(s.orders.data) + 512<<20}
	s.postgres, err = system.StartPostgres(ctx, s.peers[postgres], s.scratch, options)
	return err
}

// loadFreshet makes sure that the shared node runs.
func (s *suite) loadFreshet(ctx context.Context) (err error) {
	if s.freshet == nil {
		s.freshet, err = s.startFreshet(ctx, 1, s.orders)
	}
	return err
}

// loadBoth makes sure that the shared node and the shared PostgreSQL run.
func (s *suite) loadBoth(ctx context.Context) error {
	if err := s.loadFreshet(ctx); err != nil || s.postgres != nil {
		return err
	}
	if err := s.startPostgres(ctx); err != nil {
		return err
	}
	return s.fillTable(ctx, mainContainer, s.orders)
}

// loadAll makes sure that the shared MongoDB runs too.
func (s *suite) loadAll(ctx context.Context) (err error) {
	if err := s.loadBoth(ctx); err != nil || s.mongo != nil {
		return err
	}
	if s.mongo, err = system.StartMongo(ctx, s.peers[mongodb], s.scratch, callers); err != nil {
		return err
	}
	collection := s.mongo.Collection(mainContainer)
	if err := collection.Load(ctx, s.documents, s.orders.encodedFor(collection).document); err != nil {
		s.closeMongo()
		return err
	}
	return s.mongo.Settle(ctx)
}

func count(n int) string { return humanize.Comma(int64(n)) }
