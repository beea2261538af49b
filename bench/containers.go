package main

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

const (
	manyContainers = 1000
	fewOrders      = 1000
)

// smallNodes measures what costs little but is done often, on nodes whose main container is small.
func (s *suite) smallNodes(ctx context.Context) ([]measure.Row, error) {
	few := s.orders.first(fewOrders)
	lone, err := s.startFreshet(ctx, 1, few)
	if err != nil {
		return nil, err
	}
	defer lone.Close()
	results, err := s.brief().Run(ctx,
		meanTime(lone, func(ctx context.Context, _ int) error { return checkCount(ctx, lone, few.size()) }),
		meanTime(lone, func(ctx context.Context, _ int) error {
			return printLines(ctx, lone, 2, "sql", "--format", "csv", "SELECT 1")
		}))
	if err != nil {
		return nil, err
	}
	rows := []measure.Row{
		measure.Row{Name: "wide-count", Unit: "ms", Work: "`SELECT count(*)` of " + count(few.size()) + " documents, `POST /sql`"}.Under(results[0], 5),
		measure.Row{Name: "wide-start", Unit: "ms", Work: "`freshet sql 'SELECT 1'`, from start to exit"}.Under(results[1], 100),
	}
	if !s.wants("wide-containers") {
		return rows, nil
	}
	row, err := s.wideContainers(ctx, lone, few)
	return append(rows, row), err
}

// brief is the plan for operations that take milliseconds.
func (s *suite) brief() measure.Contest {
	contest := s.reading()
	contest.Length, contest.WarmUp = contest.Length/2, contest.WarmUp/2
	return contest
}

func meanTime(freshet *system.Freshet, operation measure.Operation) measure.Contestant {
	return measure.Contestant{Name: "Freshet", System: freshet, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		sample, err := measure.Load{Callers: 1, Operation: operation}.Run(ctx, length)
		sample.Value = 1000 / sample.Value
		return sample, err
	}}
}

func (s *suite) wideContainers(ctx context.Context, lone *system.Freshet, few *corpus) (row measure.Row, err error) {
	crowded, err := s.startFreshet(ctx, 1, few)
	if err != nil {
		return row, err
	}
	defer crowded.Close()
	stores, first := make([]system.Store, manyContainers), crowded.REST(mainContainer)
	for i := range stores {
		name := "orders" + strconv.Itoa(i)
		if err := crowded.CreateContainer(ctx, map[string]any{"id": name}); err != nil {
			return row, err
		}
		stores[i] = first.Sibling(name)
		if err := stores[i].Upsert(ctx, "", few.document(0)); err != nil {
			return row, err
		}
	}
	if err := crowded.Settle(ctx); err != nil {
		return row, err
	}
	loads := func(freshet *system.Freshet, all ...system.Store) []measure.Load {
		main := freshet.REST(mainContainer)
		counting := func(ctx context.Context, _ int) error { return checkCount(ctx, freshet, few.size()) }
		return []measure.Load{
			{Callers: 1, Operation: counting},
			upserting(main, few, callers),
			{Callers: callers, Operation: func(ctx context.Context, _ int) error {
				return all[rand.IntN(len(all))].Upsert(ctx, "", few.document(rand.IntN(few.size())))
			}},
		}
	}
	ours, theirs := loads(crowded, stores...), loads(lone, lone.REST(mainContainer))
	var parts []measure.Row
	for i, name := range []string{"counts of one", "upserts to one", "upserts to all"} {
		part, err := race(ctx, s.brief(), measure.Row{Name: name, Unit: "requests/s"},
			measure.Contestant{Name: "Freshet", System: crowded, Turn: ours[i].Run}, measure.Contestant{Name: "one container", System: lone, Turn: theirs[i].Run})
		if err != nil {
			return row, err
		}
		parts = append(parts, part...)
	}
	row = measure.Row{Name: "wide-containers", Unit: "requests/s", Target: 0.7, Work: "A node with " + count(manyContainers) + " containers, geometric mean"}
	return measure.GeometricMean(row, parts...), nil
}
