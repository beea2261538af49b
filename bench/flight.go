package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

const (
	freshetFetch = `SELECT id, status, placedAt, gift, customer.number, customer.email, total FROM shop.orders`
	// PostgreSQL gets its best case: the same values in a narrow table of plain columns.
	postgresFlatten = `CREATE TABLE IF NOT EXISTS flat AS SELECT id, doc ->> 'status' AS status, (doc ->> 'placedAt')::timestamptz AS placed_at,
		(doc -> 'gift')::bool AS gift, (doc #> '{customer,number}')::bigint AS number, doc #>> '{customer,email}' AS email,
		(doc -> 'total')::float8 AS total FROM orders`
	postgresFetch = `SELECT * FROM flat`

	streamedCopies = 50
)

func (s *suite) flightFetch(ctx context.Context) ([]measure.Row, error) {
	if err := s.loadBoth(ctx); err != nil {
		return nil, err
	}
	if err := s.postgres.Exec(ctx, postgresFlatten, "VACUUM (ANALYZE) flat", "SELECT pg_prewarm('flat')"); err != nil {
		return nil, err
	}
	if err := s.postgres.Settle(ctx); err != nil {
		return nil, err
	}
	ours, err := s.freshet.Fetcher(ctx, s.peers[fetchers])
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	agreed, err := ours.Table(freshetFetch)
	if err != nil {
		return nil, err
	}
	contestant := func(name string, on measure.System, client *system.Fetcher, sql string) measure.Contestant {
		return measure.Contestant{Name: name, System: on, Turn: func(context.Context, time.Duration) (measure.Sample, error) {
			fetched, err := client.Table(sql)
			if err == nil {
				err = checkFetched(fetched, s.orders.size(), agreed.Cents)
			}
			return measure.Sample{Value: float64(fetched.Rows) / fetched.Seconds}, err
		}}
	}
	contestants := []measure.Contestant{contestant("Freshet", s.freshet, ours, freshetFetch)}
	for _, name := range []string{"adbc", "connectorx", "connectorx-parallel", "psycopg"} {
		theirs, err := s.postgres.Fetcher(ctx, s.peers[fetchers], name)
		if err != nil {
			return nil, err
		}
		defer theirs.Close()
		contestants = append(contestants, contestant("PostgreSQL, "+name, s.postgres, theirs, postgresFetch))
	}
	row := measure.Row{
		Name: "flight-fetch", Unit: "rows/s", Target: 2,
		Work: fmt.Sprintf("Fetch %s rows of seven columns into Python, Flight SQL", count(s.orders.size())),
	}
	return race(ctx, s.reading(), row, contestants...)
}

// checkFetched allows for the order in which a client adds doubles.
func checkFetched(fetched system.Fetched, rows, cents int) error {
	if off := fetched.Cents - cents; fetched.Rows != rows || max(off, -off) > 1+cents/1e9 {
		return fmt.Errorf("got %d rows with %d cents, and not %d with %d", fetched.Rows, fetched.Cents, rows, cents)
	}
	return nil
}

// restartedNode runs on the default settings, result cache included, and its peak memory owes nothing to the import.
func (s *suite) restartedNode(ctx context.Context) ([]measure.Row, error) {
	freshet, err := s.startFreshet(ctx, 1, s.orders)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	node := freshet.Nodes[0]
	node.Env = slices.DeleteFunc(node.Env, func(setting string) bool { return setting == system.NoResultCache })
	if err := node.Stop(); err != nil {
		return nil, err
	}
	if err := node.Start(ctx); err != nil {
		return nil, err
	}
	var rows []measure.Row
	for _, step := range []struct {
		row string
		run func(context.Context, *system.Freshet) (measure.Row, error)
	}{{"flight-memory", s.flightMemory}, {"cache-hit", s.cacheHit}} {
		if s.wants(step.row) {
			row, err := step.run(ctx, freshet)
			if err != nil {
				return nil, err
			}
			row.Name = step.row
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (s *suite) flightMemory(ctx context.Context, freshet *system.Freshet) (measure.Row, error) {
	client, err := freshet.Fetcher(ctx, s.peers[fetchers])
	if err != nil {
		return measure.Row{}, err
	}
	defer client.Close()
	once, err := client.Stream(freshetFetch)
	if err != nil {
		return measure.Row{}, err
	}
	all, err := client.Stream(fmt.Sprintf("%s, range(%d)", freshetFetch, streamedCopies))
	if err == nil {
		err = checkFetched(all, streamedCopies*s.orders.size(), streamedCopies*once.Cents)
	}
	if err != nil {
		return measure.Row{}, err
	}
	memory, err := freshet.Memory()
	row := measure.Row{Unit: "MB", Work: fmt.Sprintf("The node's peak memory while it streams %s rows over Flight SQL", count(all.Rows))}
	return row.Under(measure.Summarize("Freshet", measure.Sample{Value: memory.Peak}), 500), err
}

func (s *suite) cacheHit(ctx context.Context, freshet *system.Freshet) (measure.Row, error) {
	computed, err := freshet.Query(ctx, freshetGroupBy)
	if err != nil {
		return measure.Row{}, err
	}
	load := measure.Load{Callers: 1, Operation: func(ctx context.Context, _ int) error {
		answer, err := freshet.Query(ctx, freshetGroupBy)
		if err != nil {
			return err
		}
		return checkAnswers(computed, answer)
	}}
	results, err := s.reading().Run(ctx, measure.Contestant{Name: "Freshet", System: freshet, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		sample, err := load.Run(ctx, length)
		return measure.Tail(sample.Latencies), err
	}})
	if err != nil {
		return measure.Row{}, err
	}
	row := measure.Row{Unit: "ms", Work: "The query of `group-by` again, from the result cache, `POST /sql`, 99th percentile"}
	return row.Under(results[0], 2), nil
}
