package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/test/process"
)

const (
	callers       = 64
	mainContainer = "orders"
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

func (s *suite) close() {
	s.closeShared()
	if err := os.RemoveAll(s.scratch); err != nil {
		s.logger.Warn("could not remove the data", "error", err)
	}
}

func count(n int) string { return humanize.Comma(int64(n)) }
