package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/shapes"
	"github.com/freshetdb/freshet/bench/system"
)

// tour takes some documents through every feature of a node of their own.
type tour struct {
	freshet   *system.Freshet
	documents *corpus
	dir       string
}

// feature is a step of a tour, which handles every document once.
type feature struct {
	name string
	run  func(tour, context.Context) error
}

func features() []feature {
	return []feature{
		{"import, to the lake", tour.load},
		{"`SELECT *`", tour.selectAll},
		{"export", func(t tour, ctx context.Context) error { return t.print(ctx, "export") }},
		{"feed", func(t tour, ctx context.Context) error { return t.print(ctx, "feed") }},
		{"document query", tour.find},
		{"backup and restore", tour.backUp},
		{"reads, REST", tour.read},
		{"upserts, gRPC", tour.upsert},
	}
}

func shapeRows() (names []string) {
	for _, shape := range shapes.All() {
		names = append(names, "wide-"+shape.Name)
	}
	return names
}

// wideShapes compares each shape with the same number of bytes of orders.
func (s *suite) wideShapes(ctx context.Context) ([]measure.Row, error) {
	usual := s.orders.first(max(s.documents/50, 8000))
	var rows []measure.Row
	corpora := []*corpus{usual}
	for _, shape := range shapes.All() {
		if name := "wide-" + shape.Name; s.wants(name) {
			rows = append(rows, measure.Row{Name: name, Unit: "MB/s", Target: shape.Target, Work: shape.Description + " through eight features, geometric mean"})
			corpora = append(corpora, generate(1+len(usual.data)/len(shape.Append(nil, 0)), shape.Append))
		}
	}
	samples := make([][][]measure.Sample, len(corpora)) // by corpus, round and feature
	for range s.bulk().Rounds {
		for i, documents := range corpora {
			round, err := s.takeTour(ctx, documents)
			if err != nil {
				return nil, fmt.Errorf("%.60s: %w", documents.document(0), err)
			}
			samples[i] = append(samples[i], round)
		}
	}
	summary := func(name string, corpus, feature int) measure.Summary {
		var turns []measure.Sample
		for _, round := range samples[corpus] {
			turns = append(turns, round[feature])
		}
		return measure.Summarize(name, turns...)
	}
	for i, row := range rows {
		var parts []measure.Row
		for f, feature := range features() {
			parts = append(parts, measure.Row{Name: feature.name, Unit: row.Unit}.Against(summary("Freshet", i+1, f), summary("orders", 0, f)))
		}
		rows[i] = measure.GeometricMean(row, parts...)
	}
	return rows, nil
}

func (s *suite) takeTour(ctx context.Context, documents *corpus) (samples []measure.Sample, err error) {
	t := tour{documents: documents, dir: filepath.Join(s.scratch, "tour")}
	defer os.RemoveAll(t.dir)
	if t.freshet, err = system.StartFreshet(ctx, s.binary, s.scratch, 1); err != nil {
		return nil, err
	}
	defer t.freshet.Close()
	for _, feature := range features() {
		start := time.Now()
		if err := feature.run(t, ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", feature.name, err)
		}
		samples = append(samples, measure.Sample{Value: float64(len(documents.data)) / 1e6 / time.Since(start).Seconds()})
	}
	return samples, checkCount(ctx, t.freshet, documents.size())
}

func (t tour) load(ctx context.Context) error {
	_, err := importToLake(ctx, t.freshet, t.documents)
	return err
}

func (t tour) selectAll(ctx context.Context) error {
	return fetchCSV(ctx, t.freshet, "SELECT * FROM shop.orders", t.documents.size())
}

func (t tour) print(ctx context.Context, command string) error {
	return printLines(ctx, t.freshet, t.documents.size(), command, system.Database+"."+mainContainer)
}

// find asks what no index can answer.
func (t tour) find(context.Context) error {
	answer, err := t.freshet.REST(mainContainer).Find([]byte(`{"query":"SELECT VALUE COUNT(1) FROM c WHERE LENGTH(c.id) > 1"}`), nil)
	if want := fmt.Appendf(nil, "[%d]", t.documents.size()); err == nil && !bytes.Contains(answer, want) {
		err = fmt.Errorf("got %s, and not %s", answer, want)
	}
	return err
}

func (t tour) backUp(ctx context.Context) error {
	backup := filepath.Join(t.dir, "backup")
	if err := runCommand(ctx, t.freshet, io.Discard, "backup", backup); err != nil {
		return err
	}
	return runCommand(ctx, t.freshet, io.Discard, "restore", backup, "--data", filepath.Join(t.dir, "restored"))
}

func (t tour) read(ctx context.Context) error {
	store, buffers := t.freshet.REST(mainContainer), make([][]byte, callers)
	return forEach(t.documents.size(), func(caller, n int) (err error) {
		id, document := t.documents.entry(n)
		if buffers[caller], err = store.Read(ctx, id, buffers[caller]); err == nil && !bytes.HasPrefix(buffers[caller], document[:len(document)-1]) {
			err = fmt.Errorf("%s came back changed", id)
		}
		return err
	})
}

func (t tour) upsert(ctx context.Context) error {
	container, err := t.freshet.Container(ctx, mainContainer)
	if err != nil {
		return err
	}
	return forEach(t.documents.size(), func(_, n int) error { return container.Upsert(ctx, "", t.documents.document(n)) })
}

// forEach shares the numbers below size among the callers.
func forEach(size int, visit func(caller, n int) error) error {
	var group errgroup.Group
	var taken atomic.Int64
	for caller := range callers {
		group.Go(func() (err error) {
			for n := taken.Add(1) - 1; n < int64(size) && err == nil; n = taken.Add(1) - 1 {
				err = visit(caller, int(n))
			}
			return err
		})
	}
	return group.Wait()
}
