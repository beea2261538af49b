package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
)

// mix is a core workload of the Yahoo! Cloud Serving Benchmark. As there, a write changes one field.
type mix struct {
	row, work  string
	writeShare float64
	readsFirst bool
}

func mixes() []mix {
	return []mix{
		{row: "ycsb-a", work: "YCSB A: half reads, half updates", writeShare: 0.5},
		{row: "ycsb-b", work: "YCSB B: 95% reads, 5% updates", writeShare: 0.05},
		{row: "ycsb-f", work: "YCSB F: half reads, half read-modify-writes", writeShare: 0.5, readsFirst: true},
	}
}

func (m mix) load(editor system.Editor, keys measure.Zipfian) measure.Load {
	buffers := make([][]byte, callers)
	return measure.Load{Callers: callers, Operation: func(ctx context.Context, caller int) error {
		id, writes := orders.ID(keys.At(rand.Float64())), rand.Float64() < m.writeShare
		if !writes || m.readsFirst {
			if err := readOrder(ctx, editor, id, &buffers[caller]); err != nil || !writes {
				return err
			}
		}
		return editor.SetReference(ctx, id, fmt.Sprintf("%0*x", referenceLength, rand.Uint64()))
	}}
}

func (s *suite) ycsb(ctx context.Context) (rows []measure.Row, err error) {
	l, err := s.lineUpAll(ctx)
	if err != nil {
		return nil, err
	}
	keys := measure.NewZipfian(s.documents)
	for _, m := range mixes() {
		if !s.wants(m.row) {
			continue
		}
		row := measure.Row{Name: m.row, Work: m.work + ", Zipfian keys, 64 callers, Go client", Unit: "operations/s", Target: 2}
		load := func(store system.Store) measure.Load { return m.load(store.(system.Editor), keys) }
		contest := s.writing()
		if m.writeShare < 0.1 {
			contest = s.writingLightly()
		}
		measured, err := compare(ctx, contest, row, load, l.client, l.peers...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.row, err)
		}
		rows = append(rows, measured...)
	}
	return rows, s.checkAfterWrites(ctx)
}
