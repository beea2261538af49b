package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

const (
	staticName = "DuckDB on Parquet"

	// Both systems answer every query so many times before the clock starts, and Freshet before the update.
	warmUpPasses = 5

	tripsPerDocument = 20
	tripsSQL         = `SELECT i::VARCHAR AS id, (1 + hash(i, 1) %% 6)::BIGINT AS passengerCount, hash(i, 2) %% 100000000 / 1e6 AS tripDistance,
		hash(i, 3) %% 20000 / 1e2 AS totalAmount FROM range(%d) t(i)`
	// Trips of one length may take each other's places, so the answer has nothing else of them.
	topTrips = `SELECT passengerCount, place, CAST(round(tripDistance * 1e6) AS BIGINT) FROM (
		SELECT passengerCount, tripDistance, ROW_NUMBER() OVER (PARTITION BY passengerCount ORDER BY tripDistance DESC) AS place FROM shop.trips)
		WHERE place <= 10 ORDER BY 1, 2`
)

// staticRace is a node and a plain DuckDB that hold the same rows.
type staticRace struct {
	*suite
	node   *system.Freshet
	static *system.Static
}

// againstStatic starts both systems, empty, for some rows.
func againstStatic(run func(staticRace, context.Context) ([]measure.Row, error)) func(*suite, context.Context) ([]measure.Row, error) {
	return func(s *suite, ctx context.Context) (_ []measure.Row, err error) {
		r := staticRace{suite: s}
		if r.node, err = system.StartFreshet(ctx, s.binary, s.scratch, 1); err != nil {
			return nil, err
		}
		defer r.node.Close()
		if r.static, err = system.StartStatic(s.scratch); err != nil {
			return nil, err
		}
		defer r.static.Close()
		return run(r, ctx)
	}
}

// rivals are the two systems' turns at one piece of work.
type rivals struct {
	name         string
	ours, theirs func(context.Context, time.Duration) (measure.Sample, error)
}

func (r staticRace) asking(ctx context.Context, q question) (rivals, error) {
	want, err := r.static.Query(ctx, q.sql)
	return rivals{q.name, asking(r.node.Query, q.sql, want).Run, asking(r.static.Query, q.sql, want).Run}, err
}

// warmUp asks every query several times. The first pass, in which Freshet has no copy of any column, is logged.
func (r staticRace) warmUp(ctx context.Context, name string, system measure.System, ask querier, queries ...string) error {
	if err := errors.Join(system.Settle(ctx), measure.Warm(system)); err != nil {
		return err
	}
	for pass := range warmUpPasses {
		start := time.Now()
		for _, sql := range queries {
			if _, err := ask(ctx, sql); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		if pass == 0 {
			r.logger.Info("asked for the first time", "system", name, "queries", len(queries), "took", time.Since(start))
		}
		if err := system.Settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r staticRace) warmUpBoth(ctx context.Context, queries ...string) error {
	return errors.Join(r.warmUp(ctx, "Freshet", r.node, r.node.Query, queries...), r.warmUp(ctx, staticName, r.static, r.static.Query, queries...))
}

// race returns a row for each piece of work.
func (r staticRace) race(ctx context.Context, contest measure.Contest, work ...rivals) (rows []measure.Row, err error) {
	for _, w := range work {
		results, err := contest.Run(ctx,
			measure.Contestant{Name: "Freshet", System: r.node, Turn: w.ours}, measure.Contestant{Name: staticName, System: r.static, Turn: w.theirs})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		rows = append(rows, measure.Row{Name: w.name, Unit: "queries/s", Target: 1}.Against(results[0], results[1]))
	}
	return rows, nil
}

func (r staticRace) turns() measure.Contest {
	contest := r.reading()
	contest.Length, contest.WarmUp = contest.Length/2, 0
	return contest
}

// afterUpdate times every query that follows an update. The first pass has rows of its own, since a median of turns
// would hide it: it finds the copy from before the update, which the node renews once queries go on.
func (r staticRace) afterUpdate(ctx context.Context, work ...rivals) (first, later []measure.Row, err error) {
	if err := r.node.Settle(ctx); err != nil {
		return nil, nil, err
	}
	if first, err = r.race(ctx, measure.Contest{Rounds: 1, Logger: r.logger}, work...); err != nil {
		return nil, nil, err
	}
	later, err = r.race(ctx, r.turns(), work...)
	return first, later, err
}

func (r staticRace) nested(ctx context.Context) ([]measure.Row, error) {
	const every = 100
	revised := func(dst []byte, n int) []byte { return orders.Append(dst, n, 1) }
	final, err := r.save(&lineReader{size: r.documents, next: func(dst []byte, n int) []byte {
		if n%every == 0 {
			return revised(dst, n)
		}
		return append(dst, r.orders.document(n)...)
	}})
	if err != nil {
		return nil, err
	}
	defer os.Remove(final)
	if _, err := r.static.Export(ctx, mainContainer, "FROM read_ndjson("+sqltext.String(final)+")"); err != nil {
		return nil, err
	}
	if err := r.fillContainer(ctx, r.node, mainContainer, r.orders); err != nil {
		return nil, err
	}
	var queries []string
	for _, q := range questions() {
		queries = append(queries, q.sql)
	}
	if err := r.warmUpBoth(ctx, queries...); err != nil {
		return nil, err
	}
	updates := &lineReader{size: (r.documents + every - 1) / every, next: func(dst []byte, n int) []byte { return revised(dst, n*every) }}
	if _, err := r.node.Import(ctx, system.Import{Container: mainContainer, Args: []string{"--upsert"}, Stdin: updates}); err != nil {
		return nil, err
	}
	work := make([]rivals, len(questions()))
	for i, q := range questions() {
		if work[i], err = r.asking(ctx, q); err != nil {
			return nil, err
		}
	}
	first, later, err := r.afterUpdate(ctx, work...)
	if err != nil {
		return nil, err
	}
	mean := func(name, work string, parts []measure.Row) measure.Row {
		return measure.GeometricMean(measure.Row{Name: name, Work: work, Unit: "queries/s", Target: 1}, parts...)
	}
	return []measure.Row{
		mean("static-analytics-first", "Five familiar queries on nested data, once each after 1% was updated, geometric mean, `POST /sql`", first),
		mean("static-analytics", "The same queries repeated from then on, with no further writes", later),
	}, nil
}

func (r staticRace) trips(ctx context.Context) ([]measure.Row, error) {
	size := tripsPerDocument * r.documents
	path, err := r.static.Export(ctx, "trips", fmt.Sprintf(tripsSQL, size))
	if err != nil {
		return nil, err
	}
	if _, err := r.node.Import(ctx, system.Import{Container: "trips", Args: []string{path}}); err != nil {
		return nil, err
	}
	work, err := r.asking(ctx, question{"top-trips", topTrips})
	if err != nil {
		return nil, err
	}
	if err := r.warmUpBoth(ctx, topTrips); err != nil {
		return nil, err
	}
	rows, err := r.race(ctx, r.turns(), work)
	if err != nil {
		return nil, err
	}
	rows[0].Work = fmt.Sprintf("The longest trips for each passenger count by `ROW_NUMBER`, repeated, %s rows", count(size))
	return rows, nil
}
