package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/test/tpch"
)

func (r staticRace) tpch(ctx context.Context) ([]measure.Row, error) {
	scale := float64(r.documents) / 1e6
	queries, err := r.loadTPCH(ctx, scale)
	if err != nil {
		return nil, err
	}
	if err := r.warmUp(ctx, staticName, r.static, r.static.Query, textsOf(queries)...); err != nil {
		return nil, err
	}
	first, later, err := r.afterUpdate(ctx, rivals{"tpch", r.passes("Freshet", r.askTPCH, queries), r.passes(staticName, r.static.Query, queries)})
	if err != nil {
		return nil, err
	}
	first[0].Name, first[0].Work = "tpch-first", fmt.Sprintf("The 22 queries of TPC-H, scale factor %g, familiar, once after 1%% was changed", scale)
	later[0].Work = "The same queries repeated from then on, with no further writes"
	return append(first, later...), nil
}

func (r staticRace) askTPCH(ctx context.Context, sql string) (system.Answer, error) {
	return r.node.Ask(ctx, wire.SQLRequest{SQL: sql, Database: tpch.Database})
}

func textsOf(queries []tpch.Query) (texts []string) {
	for _, q := range queries {
		texts = append(texts, q.SQL)
	}
	return texts
}

// loadTPCH has Freshet answer the queries before the rows change, and returns them with their answers afterwards.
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
	if err := reference.Load(ctx, client); err != nil {
		return nil, err
	}
	before, err := reference.Queries(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.warmUp(ctx, "Freshet", r.node, r.askTPCH, textsOf(before)...); err != nil {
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
