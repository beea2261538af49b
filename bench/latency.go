package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

const (
	latencyRate = 5000
	// With every core busy a write waits for the scheduler several times, so tens of milliseconds are no stall.
	latencyLimitMs = 50
	stallLimitMs   = 500
)

// timeline gathers the latencies of writes by the second in which each was due.
type timeline struct {
	mutex   sync.Mutex
	seconds [][]time.Duration
}

func (t *timeline) observe(due, latency time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	second := int(due.Seconds())
	for len(t.seconds) <= second {
		t.seconds = append(t.seconds, nil)
	}
	t.seconds[second] = append(t.seconds[second], latency)
}

// askingInTurn goes round the five questions, and demands the answers that they have now.
func askingInTurn(ctx context.Context, freshet *system.Freshet) (measure.Load, error) {
	var loads []measure.Load
	for _, q := range questions() {
		want, err := freshet.Query(ctx, q.sql)
		if err != nil {
			return measure.Load{}, err
		}
		loads = append(loads, asking(freshet.Query, q.sql, want))
	}
	asked := 0
	return measure.Load{Callers: 1, Operation: func(ctx context.Context, caller int) error {
		asked++
		return loads[asked%len(loads)].Operation(ctx, caller)
	}}, nil
}

// upkeepSigns is what shows checkpoints and compaction: each trims the Raft log, or the rows that the lake's files hold.
type upkeepSigns struct{ logMB, tableMB float64 }

// watchingUpkeep appends the signs once a second.
func watchingUpkeep(freshet *system.Freshet, signs *[]upkeepSigns) measure.Load {
	return measure.Load{Callers: 1, PerSecond: 1, Operation: func(ctx context.Context, _ int) error {
		status, statusErr := freshet.Status(ctx)
		log, logErr := raftUsage(freshet)
		if err := errors.Join(statusErr, logErr); err != nil {
			return err
		}
		*signs = append(*signs, upkeepSigns{log.megabytes, float64(status.Containers[0].LakeBytes) / 1e6})
		return nil
	}}
}

func (s *suite) mixedLatency(ctx context.Context) ([]measure.Row, error) {
	freshet, err := s.startFreshet(ctx, 1, s.orders)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	container, err := freshet.Container(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	analyst, err := askingInTurn(ctx, freshet)
	if err != nil {
		return nil, err
	}
	var latencies timeline
	var signs []upkeepSigns
	var writes, queries measure.Sample
	writers, length := pacedUpserting(container, s.orders, latencyRate), cmp.Or(s.duration, 10*time.Minute)
	writers.Observe = latencies.observe
	once := measure.Load{Callers: 1, Operation: func(ctx context.Context, _ int) (err error) {
		writes, queries, err = writers.Beside(ctx, length, analyst)
		return err
	}}
	if err := freshet.Warm(); err != nil {
		return nil, err
	}
	if _, _, err := once.Beside(ctx, 0, watchingUpkeep(freshet, &signs)); err != nil {
		return nil, err
	}
	chart := latencyChart(latencies.seconds, signs)
	chart.Title = fmt.Sprintf("%s updates and %.0f queries a second on %s documents", count(latencyRate), queries.Value, count(s.documents))
	if err := errors.Join(s.savePlot("latency.svg", chart.Save), checkPace(writers, writes)); err != nil {
		return nil, err
	}
	tail := measure.Row{Name: "mixed-latency", Unit: "ms", Work: fmt.Sprintf("A write at p99, in %v of %s a second beside an analyst", length, count(latencyRate))}
	stall := measure.Row{Name: "mixed-stall", Unit: "ms", Work: "The slowest of those writes"}
	return []measure.Row{
		tail.Under(measure.Summarize("Freshet", measure.Sample{Value: measure.Tail(writes.Latencies).Value}), latencyLimitMs),
		stall.Under(measure.Summarize("Freshet", measure.Sample{Value: measure.Milliseconds(slices.Max(writes.Latencies))}), stallLimitMs),
	}, nil
}

func latencyChart(seconds [][]time.Duration, signs []upkeepSigns) *measure.Chart {
	chart := &measure.Chart{Stacked: true, Panels: []measure.Panel{
		{Title: "Write latency in each second (ms)", Logarithmic: true, Lines: []measure.Line{{Name: "median"}, {Name: "p99"}, {Name: "slowest"}}},
		{Title: "Upkeep (MB)", Lines: []measure.Line{{Name: "Raft log: falls at a checkpoint"}, {Name: "Delta table: falls at a compaction"}}},
	}}
	for i := range min(len(seconds), len(signs)) {
		at := func(percent float64) float64 { return measure.Milliseconds(measure.Percentile(seconds[i], percent)) }
		chart.Add(time.Duration(i+1)*time.Second, at(50), at(99), at(100), signs[i].logMB, signs[i].tableMB)
	}
	return chart
}
