package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
)

// mixer is a way into a system that takes writes and queries at once.
type mixer struct {
	entrant
	analyst measure.Load
}

// mixers returns Freshet, and then PostgreSQL with each of its pools. The analyst has a connection of its own.
func (s *suite) mixers(ctx context.Context) ([]mixer, error) {
	l, err := s.lineUp(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.postgres.Exec(ctx, "VACUUM "+mainContainer); err != nil {
		return nil, err
	}
	want, err := s.practise(ctx, freshetGroupBy)
	mixers := []mixer{{l.client, asking(s.freshet.Query, freshetGroupBy, want)}}
	for _, peer := range l.peers {
		mixers = append(mixers, mixer{peer, asking(s.postgres.Query, postgresGroupBy, want)})
	}
	return mixers, err
}

func (s *suite) mixedWrites(ctx context.Context) ([]measure.Row, error) {
	mixers, err := s.mixers(ctx)
	if err != nil {
		return nil, err
	}
	var contestants []measure.Contestant
	for _, m := range mixers {
		writers := upserting(m.store, s.orders, callers)
		contestants = append(contestants, measure.Contestant{Name: m.name, System: m.system, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
			if m.system != s.freshet {
				length = min(length, plainTurn)
			}
			writes, _, err := writers.Beside(ctx, length, m.analyst)
			return writes, err
		}})
	}
	row := measure.Row{Name: "mixed-writes", Work: "Durable upserts, 64 callers, while one analyst queries without pause", Unit: "writes/s", Target: 2}
	return race(ctx, s.writing(), row, contestants...)
}

func (s *suite) mixedQueries(ctx context.Context) ([]measure.Row, error) {
	const perSecond = 2000
	mixers, err := s.mixers(ctx)
	if err != nil {
		return nil, err
	}
	var contestants []measure.Contestant
	for _, m := range mixers[:2] { // beside an analyst, the small pool can barely take this rate
		writers := pacedUpserting(m.store, s.orders, perSecond)
		contestants = append(contestants, measure.Contestant{Name: m.name, System: m.system, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
			queries, writes, err := m.analyst.Beside(ctx, length, writers)
			if behind := checkPace(writers, writes); err == nil && behind != nil {
				if m.system == s.freshet {
					return queries, behind
				}
				s.logger.Warn("a lighter load flatters this turn", "contestant", m.name, "cause", behind)
			}
			return queries, err
		}})
	}
	contest := s.writingLightly()
	contest.Length = max(contest.Length, plainTurn)
	row := measure.Row{Name: "mixed-queries", Work: "One analyst's queries during 2,000 writes a second", Unit: "queries/s", Target: 20}
	return race(ctx, contest, row, contestants...)
}

// mixedCurve raises the rate of writes beside one analyst, for each system until it falls behind.
func (s *suite) mixedCurve(ctx context.Context) ([]measure.Row, error) {
	mixers, err := s.mixers(ctx)
	if err != nil {
		return nil, err
	}
	plot := measure.Curves{
		Title:  fmt.Sprintf("One analyst beside rising writes, on %s documents", count(s.documents)),
		XLabel: "durable writes a second", YLabel: "GROUP BY queries a second",
		Curves: make([]measure.Curve, 2),
	}
	row := measure.Row{Name: "mixed-curve", Unit: "queries/s", Target: 1, Ratio: math.Inf(1)}
	climbing := mixers[:2]
	behind := make([]bool, len(climbing))
	for _, perSecond := range []int{0, 1000, 2000, 4000, 7000, 10_000, 15_000, 20_000, 30_000, 45_000, 70_000} {
		var contestants []measure.Contestant
		var places []int
		written := make([][]measure.Sample, len(climbing))
		for i, m := range climbing {
			if !behind[i] {
				contestants, places = append(contestants, s.queryingAt(m, perSecond, &written[i])), append(places, i)
			}
		}
		contest := s.writing()
		contest.WarmUp = 0
		queries, err := contest.Run(ctx, contestants...)
		if err != nil {
			return nil, err
		}
		for n, i := range places {
			writes := measure.Summarize("", written[i]...).Median
			plot.Curves[i].Name, behind[i] = []string{"Freshet", "PostgreSQL"}[i], writes < keptPace*float64(perSecond)
			plot.Curves[i].Add(writes, queries[n].Median)
		}
		if !behind[0] && !behind[1] && row.Against(queries[0], queries[1]).Ratio < row.Ratio {
			row = row.Against(queries[0], queries[1])
			row.Work = fmt.Sprintf("One analyst's queries at %s writes a second, the worst of the rates that both systems take", count(perSecond))
		}
	}
	return []measure.Row{row}, s.savePlot("mixed.svg", plot.Save)
}

// queryingAt times the analyst beside paced writes, and notes the rate that was really taken.
func (s *suite) queryingAt(m mixer, perSecond int, written *[]measure.Sample) measure.Contestant {
	writers := pacedUpserting(m.store, s.orders, perSecond)
	if perSecond == 0 {
		writers.Callers = 0
	}
	return measure.Contestant{Name: m.name, System: m.system, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		queries, writes, err := m.analyst.Beside(ctx, length, writers)
		*written = append(*written, measure.Sample{Value: writes.Value})
		return queries, err
	}}
}

func (s *suite) savePlot(name string, save func(path string) error) error {
	path := filepath.Join(s.plots, name)
	s.logger.Info("plotting", "file", path)
	return save(path)
}
