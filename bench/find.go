package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

// customers is how many the orders are spread over.
const customers = 100_000

// search is one question in both languages. Freshet has the default indexing policy, and PostgreSQL the index.
type search struct {
	row, work               string
	freshet, postgres       string
	index                   string
	takesCustomer, isSorted bool
}

func searches() []search {
	return []search{{
		row: "find-filter", work: "The orders of one customer, by a nested property, one caller, REST", takesCustomer: true,
		freshet:  "SELECT * FROM c WHERE c.customer.email = @email",
		postgres: "SELECT doc FROM orders WHERE doc #>> '{customer,email}' = $1", index: "(doc #>> '{customer,email}')",
	}, {
		row: "find-top", work: "The ten latest orders, by ORDER BY, one caller, REST", isSorted: true,
		freshet:  "SELECT TOP 10 * FROM c ORDER BY c.placedAt DESC",
		postgres: "SELECT doc FROM orders ORDER BY doc ->> 'placedAt' DESC LIMIT 10", index: "(doc ->> 'placedAt')",
	}}
}

// searcher asks about a customer, and returns JSON that is valid until its next call.
type searcher func(ctx context.Context, customer int) ([]byte, error)

func (s *suite) searchers(q search) (ours, theirs searcher) {
	var body, answer []byte
	rest, email := s.freshet.REST(mainContainer), func(customer int) string { return fmt.Sprintf("customer%d@example.com", customer) }
	ours = func(_ context.Context, customer int) (_ []byte, err error) {
		body = fmt.Appendf(body[:0], `{"query":"%s","parameters":[{"name":"@email","value":"%s"}]}`, q.freshet, email(customer))
		answer, err = rest.Find(body, answer)
		return answer, err
	}
	theirs = func(ctx context.Context, customer int) (_ []byte, err error) {
		var args []any
		if q.takesCustomer {
			args = append(args, email(customer))
		}
		answer, err = s.postgres.Documents(ctx, answer, q.postgres, args...)
		return answer, err
	}
	return ours, theirs
}

// check demands the same orders from both. Orders placed in the same second may stand in for each other in a top ten.
func (q search) check(ctx context.Context, ours, theirs searcher) error {
	type order struct{ ID, PlacedAt string }
	var answers [2]system.Answer
	for customer := range 200 {
		var found [2]struct{ Documents []order }
		for i, target := range []any{&found[0], &found[1].Documents} {
			answer, err := []searcher{ours, theirs}[i](ctx, customer)
			if err == nil {
				err = json.Unmarshal(answer, target)
			}
			if err != nil {
				return err
			}
			var ids, times []string
			for _, o := range found[i].Documents {
				ids, times = append(ids, o.ID), append(times, o.PlacedAt)
			}
			if slices.Sort(ids); q.isSorted {
				ids = times
			}
			if ids != nil {
				answers[i] = append(answers[i], ids)
			}
		}
	}
	return checkAnswers(answers[0], answers[1])
}

func (ask searcher) contestant(name string, on measure.System) measure.Contestant {
	return measure.Contestant{Name: name, System: on, Turn: measure.Load{Callers: 1, Operation: func(ctx context.Context, _ int) error {
		_, err := ask(ctx, rand.IntN(customers))
		return err
	}}.Run}
}

// find has systems of its own, since its indexes would weigh on the writes of other rows.
func (s *suite) find(ctx context.Context) (rows []measure.Row, err error) {
	l, err := s.lineUp(ctx)
	if err != nil {
		return nil, err
	}
	pointReads := pointReading(l.rest.store, s.orders)
	pointReads.Callers = 1
	for _, q := range searches() {
		if err := s.postgres.Exec(ctx, "CREATE INDEX ON orders ("+q.index+")", "ANALYZE orders"); err != nil {
			return nil, err
		}
		ours, theirs := s.searchers(q)
		if err := q.check(ctx, ours, theirs); err != nil {
			return nil, fmt.Errorf("%s: %w", q.row, err)
		}
		results, err := s.reading().Run(ctx, ours.contestant("Freshet", s.freshet), theirs.contestant("PostgreSQL", s.postgres), l.rest.doing(pointReads))
		if err != nil {
			return nil, err
		}
		elapsed := results[0]
		elapsed.Median = 1000 / elapsed.Median
		rows = append(rows,
			measure.Row{Name: q.row, Work: q.work, Unit: "queries/s", Target: 1}.Against(results[0], results[1]),
			measure.Row{Name: q.row + "-time", Work: "The same, against twice a point read's time plus 1 ms", Unit: "ms"}.Under(elapsed, 2*1000/results[2].Median+1))
	}
	if !s.wants("indexed-upserts") {
		return rows, nil
	}
	row := measure.Row{Name: "indexed-upserts", Work: "Durable upserts with those two indexes, 64 callers, Go client", Unit: "writes/s", Target: 2}
	written, err := compare(ctx, s.writing(), row, func(store system.Store) measure.Load { return upserting(store, s.orders, callers) }, l.client, l.peers...)
	return append(rows, written...), err
}
