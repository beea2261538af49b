package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
)

// Sums are in whole cents, so that the order of additions cannot change an answer.
const (
	freshetGroupBy = `SELECT customer.address.country, count(*), CAST(round(sum(total) * 100) AS BIGINT)
		FROM shop.orders GROUP BY 1 ORDER BY 1`
	postgresGroupBy = `SELECT doc #>> '{customer,address,country}', count(*), round(sum((doc -> 'total')::float8) * 100)::bigint
		FROM orders GROUP BY 1 ORDER BY 1`

	freshetLatest  = `SELECT status, count(*), max(payment.reference) FROM shop.recent GROUP BY 1 ORDER BY 1`
	postgresLatest = `SELECT doc ->> 'status', count(*), max(doc #>> '{payment,reference}') FROM recent GROUP BY 1 ORDER BY 1`
)

// analyst is a system that answers SQL.
type analyst interface {
	measure.System
	Query(ctx context.Context, sql string) (system.Answer, error)
}

func (s *suite) agreedAnswer(ctx context.Context, freshetSQL, postgresSQL string) (system.Answer, error) {
	ours, err := s.freshet.Query(ctx, freshetSQL)
	if err != nil {
		return nil, err
	}
	theirs, err := s.postgres.Query(ctx, postgresSQL)
	if err != nil {
		return nil, err
	}
	return ours, checkAnswers(ours, theirs)
}

func (s *suite) writeThenQuery(ctx context.Context) ([]measure.Row, error) {
	const name = "recent"
	recent := s.orders.first(100_000)
	if err := s.loadBoth(ctx); err != nil {
		return nil, err
	}
	if err := s.fillContainer(ctx, s.freshet, name, recent); err != nil {
		return nil, err
	}
	if err := s.fillTable(ctx, name, recent); err != nil {
		return nil, err
	}
	if _, err := s.agreedAnswer(ctx, freshetLatest, postgresLatest); err != nil {
		return nil, err
	}
	contestant := func(name string, on analyst, store system.Store, sql string) measure.Contestant {
		versions := &reviser{orders: recent}
		return measure.Contestant{Name: name, System: on, Turn: measure.Load{Callers: 1, Operation: func(ctx context.Context, _ int) error {
			n := rand.IntN(recent.size())
			document, reference := versions.revise(nil, n)
			if err := store.Upsert(ctx, orders.ID(n), document); err != nil {
				return err
			}
			answer, err := on.Query(ctx, sql)
			if err == nil && !slices.Contains(slices.Concat(answer...), string(reference)) {
				err = fmt.Errorf("the query did not see the reference %s: %v", reference, answer)
			}
			return err
		}}.Run}
	}
	row := measure.Row{
		Name: "write-then-query", Unit: "pairs/s", Target: 10,
		Work: fmt.Sprintf("A write, then a GROUP BY over %s documents that must see it", count(recent.size())),
	}
	return race(ctx, s.reading(), row, contestant("Freshet", s.freshet, s.freshet.REST(name), freshetLatest),
		contestant("PostgreSQL", s.postgres, s.postgres.Table(name), postgresLatest))
}
