package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/test/tpch"
)

func (r staticRace) tpch(ctx context.Context) (measure.Row, error) {
	scale := float64(r.documents) / 1e6
	queries, err := r.loadTPCH(ctx, scale)
	if err != nil {
		return measure.Row{}, err
	}
	ours := func(ctx context.Context, sql string) (system.Answer, error) {
		return r.node.Ask(ctx, wire.SQLRequest{SQL: sql, Database: tpch.Database})
	}
	work := rivals{"tpch", r.passes("Freshet", ours, queries), r.passes(staticName, r.static.Query, queries)}
	return r.compareOne(ctx, work, fmt.Sprintf("The 22 queries of TPC-H in a row, scale factor %g, 1%% changed", scale))
}

func (r staticRace) loadTPCH(ctx context.Context, scale float64) ([]tpch.Query, error) {
	dir, err := os.MkdirTemp(r.scratch, "tpch")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	reference, err := tpch.Generate(ctx, dir, scale)
	if err != nil {
		return nil, err
	}
	defer reference.Close()
	client := r.node.Nodes[0].Client()
	if err := errors.Join(reference.Load(ctx, client), r.node.Settle(ctx)); err != nil {
		return nil, err
	}
	for round := range 2 { // each changes half a percent
		if err := reference.Change(ctx, client, round); err != nil {
			return nil, err
		}
	}
	views, err := reference.ExportParquet(ctx, r.static.Dir)
	if err != nil {
		return nil, err
	}
	if err := r.static.Exec(ctx, strings.Join(views, "; ")); err != nil {
		return nil, err
	}
	return reference.Queries(ctx)
}

// passes runs all queries at least once, and checks their answers off the clock.
func (r staticRace) passes(name string, ask querier, queries []tpch.Query) func(context.Context, time.Duration) (measure.Sample, error) {
	return func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		var latencies []time.Duration
		var elapsed time.Duration
		for elapsed <= length {
			for _, q := range queries {
				start := time.Now()
				answer, err := ask(ctx, q.SQL)
				took := time.Since(start)
				if err == nil {
					err = q.Check(answer, 1e-12)
				}
				if err != nil {
					return measure.Sample{}, err
				}
				latencies, elapsed = append(latencies, took), elapsed+took
			}
		}
		r.logger.Debug("the last pass", "system", name, "times", latencies[len(latencies)-len(queries):])
		sample := measure.Rate(len(latencies), elapsed)
		sample.Latencies = latencies
		return sample, nil
	}
}
