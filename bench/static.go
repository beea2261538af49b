package main

import (
	"context"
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

	// Both systems answer every query so many times before the clock starts.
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
func againstStatic(run func(staticRace, context.Context) (measure.Row, error)) func(*suite, context.Context) ([]measure.Row, error) {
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
		row, err := run(r, ctx)
		return []measure.Row{row}, err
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

// compare returns a row for each piece of work. The first pass, which finds no copy of any column, is logged.
func (r staticRace) compare(ctx context.Context, work ...rivals) (rows []measure.Row, err error) {
	run := func(contest measure.Contest, w rivals) (measure.Row, error) {
		results, err := contest.Run(ctx,
			measure.Contestant{Name: "Freshet", System: r.node, Turn: w.ours}, measure.Contestant{Name: staticName, System: r.static, Turn: w.theirs})
		if err != nil {
			return measure.Row{}, fmt.Errorf("%s: %w", w.name, err)
		}
		return measure.Row{Name: w.name, Unit: "queries/s", Target: 1}.Against(results[0], results[1]), nil
	}
	if err := r.node.Settle(ctx); err != nil {
		return nil, err
	}
	for pass := range warmUpPasses {
		for _, w := range work {
			row, err := run(measure.Contest{Rounds: 1, Logger: r.logger}, w)
			if err != nil {
				return nil, err
			}
			if pass == 0 {
				r.logger.Info("asked for the first time", "query", w.name, "ratio", row.Ratio)
			}
		}
	}
	contest := r.reading()
	contest.Length /= 2
	for _, w := range work {
		row, err := run(contest, w)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (r staticRace) nested(ctx context.Context) (measure.Row, error) {
	const every = 100
	revised := func(dst []byte, n int) []byte { return orders.Append(dst, n, 1) }
	final, err := r.save(&lineReader{size: r.documents, next: func(dst []byte, n int) []byte {
		if n%every == 0 {
			return revised(dst, n)
		}
		return append(dst, r.orders.document(n)...)
	}})
	if err != nil {
		return measure.Row{}, err
	}
	defer os.Remove(final)
	if _, err := r.static.Export(ctx, mainContainer, "FROM read_ndjson("+sqltext.String(final)+")"); err != nil {
		return measure.Row{}, err
	}
	if err := r.fillContainer(ctx, r.node, mainContainer, r.orders); err != nil {
		return measure.Row{}, err
	}
	updates := &lineReader{size: (r.documents + every - 1) / every, next: func(dst []byte, n int) []byte { return revised(dst, n*every) }}
	if _, err := r.node.Import(ctx, system.Import{Container: mainContainer, Args: []string{"--upsert"}, Stdin: updates}); err != nil {
		return measure.Row{}, err
	}
	work := make([]rivals, len(questions()))
	for i, q := range questions() {
		if work[i], err = r.asking(ctx, q); err != nil {
			return measure.Row{}, err
		}
	}
	parts, err := r.compare(ctx, work...)
	if err != nil {
		return measure.Row{}, err
	}
	row := measure.Row{Name: "static-analytics", Work: "Five queries on nested data, 1% updated, geometric mean, `POST /sql`", Unit: "queries/s", Target: 1}
	return measure.GeometricMean(row, parts...), nil
}

func (r staticRace) trips(ctx context.Context) (measure.Row, error) {
	size := tripsPerDocument * r.documents
	path, err := r.static.Export(ctx, "trips", fmt.Sprintf(tripsSQL, size))
	if err != nil {
		return measure.Row{}, err
	}
	if _, err := r.node.Import(ctx, system.Import{Container: "trips", Args: []string{path}}); err != nil {
		return measure.Row{}, err
	}
	work, err := r.asking(ctx, question{"top-trips", topTrips})
	if err != nil {
		return measure.Row{}, err
	}
	return r.compareOne(ctx, work, fmt.Sprintf("The longest trips for each passenger count by `ROW_NUMBER`, %s rows", count(size)))
}

func (r staticRace) compareOne(ctx context.Context, work rivals, description string) (measure.Row, error) {
	rows, err := r.compare(ctx, work)
	if err != nil {
		return measure.Row{}, err
	}
	rows[0].Work = description
	return rows[0], nil
}
