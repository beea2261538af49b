package main

import (
	"context"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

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
