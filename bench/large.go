package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
)

const (
	largeFactor = 10
	// bytesPerDocument gives a limit of 2 GB at ten million documents.
	bytesPerDocument = 200
	leastLimit       = 512 << 20
)

// limitedNode is a node under --memory that holds so many orders.
type limitedNode struct {
	*system.Freshet
	name      string
	documents int
	anonymous func() float64 // its peak so far, in megabytes
}

// large compares a node with ten times the documents to one with the usual number, under the same limit.
func (s *suite) large(ctx context.Context) ([]measure.Row, error) {
	limit := max(largeFactor*s.documents*bytesPerDocument, leastLimit)
	large, err := s.startLimited(ctx, largeFactor*s.documents, limit)
	if err != nil {
		return nil, err
	}
	defer large.Close()
	usual, err := s.startLimited(ctx, s.documents, limit)
	if err != nil {
		return nil, err
	}
	defer usual.Close()
	scans, err := s.largeScans(ctx, large, usual)
	if err != nil {
		return nil, err
	}
	// The index lets changes wait until it has many, and only from then on does each pay its way.
	largeLoad, err := large.upserting(ctx, s.orders)
	if err != nil {
		return nil, err
	}
	if err := forEach(s.documents, func(caller, _ int) error { return largeLoad.Operation(ctx, caller) }); err != nil {
		return nil, err
	}
	usualLoad, err := usual.upserting(ctx, s.orders)
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "large-upserts", Unit: "writes/s", Target: 0.7, Work: "Durable upserts, 64 callers, Go client, among " + large.name}
	writes, err := race(ctx, s.writing(), row, large.doing(largeLoad), usual.doing(usualLoad))
	if err != nil {
		return nil, err
	}
	// Once more, for the memory that queries take when files have deleted rows.
	if err := large.askAll(ctx); err != nil {
		return nil, err
	}
	peak, err := settledPeak(ctx, large.Freshet, large.documents)
	row = measure.Row{Name: "large-memory", Unit: "MB", Work: fmt.Sprintf(
		"The node's peak resident memory through their import, queries and upserts; without mapped files, %.0f MB", large.anonymous())}
	return append(writes, scans, row.Under(measure.Summarize("Freshet", measure.Sample{Value: peak}), float64(limit)/1e6)), err
}

func (s *suite) startLimited(ctx context.Context, documents, limit int) (_ *limitedNode, err error) {
	n := &limitedNode{name: count(documents) + " documents", documents: documents}
	if n.Freshet, err = system.StartFreshet(ctx, s.binary, s.scratch, 1); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			n.Close()
		}
	}()
	node := n.Nodes[0]
	node.Flags = append(node.Flags, "--memory", strconv.Itoa(limit))
	if err := node.Stop(); err != nil {
		return nil, err
	}
	if err := node.Start(ctx); err != nil {
		return nil, err
	}
	n.anonymous = system.WatchAnonymous(ctx, node.PID())
	start := time.Now()
	if _, err := n.Import(ctx, system.Import{Container: mainContainer, Stdin: &lineReader{size: documents, next: appendOrder}}); err != nil {
		return nil, err
	}
	s.logger.Info("imported "+n.name, "took", time.Since(start).Round(time.Second))
	// Compacting so much can outlast the patience of one Settle.
	for range 3 {
		if err = n.Settle(ctx); err == nil {
			s.logger.Info("settled", "took", time.Since(start).Round(time.Second))
			return n, checkCount(ctx, n.Freshet, documents)
		}
	}
	return nil, err
}

func (s *suite) largeScans(ctx context.Context, large, usual *limitedNode) (measure.Row, error) {
	contest := s.reading()
	contest.Length /= 2
	// A node copies the columns that queries keep scanning.
	for _, n := range []*limitedNode{large, usual} {
		for range 5 {
			if err := n.askAll(ctx); err != nil {
				return measure.Row{}, err
			}
		}
		if err := n.Settle(ctx); err != nil {
			return measure.Row{}, err
		}
	}
	var parts []measure.Row
	for _, q := range questions() {
		rows, err := race(ctx, contest, measure.Row{Name: q.name, Unit: "rows/s"}, large.scanning(q.sql), usual.scanning(q.sql))
		if err != nil {
			return measure.Row{}, fmt.Errorf("%s: %w", q.name, err)
		}
		parts = append(parts, rows...)
	}
	row := measure.Row{Name: "large-scans", Unit: "rows/s", Target: 1, Work: "Five analytical queries on them, geometric mean"}
	return measure.GeometricMean(row, parts...), nil
}

func (n *limitedNode) askAll(ctx context.Context) error {
	for _, q := range questions() {
		if _, err := n.Query(ctx, q.sql); err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
	}
	return nil
}

func (n *limitedNode) scanning(sql string) measure.Contestant {
	var first system.Answer
	load := measure.Load{Callers: 1, Operation: func(ctx context.Context, _ int) error {
		answer, err := n.Query(ctx, sql)
		if err != nil {
			return err
		}
		if first == nil {
			first = answer
		}
		return checkAnswers(first, answer)
	}}
	return measure.Contestant{Name: n.name, System: n.Freshet, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		sample, err := load.Run(ctx, length)
		sample.Value *= float64(n.documents)
		return sample, err
	}}
}

// upserting writes under every id, with the contents of the orders that are at hand.
func (n *limitedNode) upserting(ctx context.Context, contents *corpus) (measure.Load, error) {
	container, err := n.Container(ctx, mainContainer)
	buffers := make([][]byte, callers)
	return measure.Load{Callers: callers, Operation: func(ctx context.Context, caller int) error {
		const opening = `{"id":"`
		id := orders.ID(rand.IntN(n.documents))
		oldID, document := contents.entry(rand.IntN(contents.size()))
		buffers[caller] = append(append(append(buffers[caller][:0], opening...), id...), document[len(opening)+len(oldID):]...)
		return container.Upsert(ctx, id, buffers[caller])
	}}, err
}

func (n *limitedNode) doing(load measure.Load) measure.Contestant {
	return measure.Contestant{Name: n.name, System: n.Freshet, Turn: load.Run}
}
