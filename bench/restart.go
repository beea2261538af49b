package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
)

func appendSmall(dst []byte, n int) []byte {
	return fmt.Appendf(dst, `{"id":"%s","status":"placed","total":%d}`, orders.ID(n), rand.IntN(1e6))
}

func (s *suite) restart(ctx context.Context) ([]measure.Row, error) {
	documents := 10 * s.documents
	freshet, err := system.StartFreshet(ctx, s.binary, s.scratch, 1)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	if _, err := freshet.Import(ctx, system.Import{Container: mainContainer, Stdin: &lineReader{size: documents, next: appendSmall}}); err != nil {
		return nil, err
	}
	contest := s.writing()
	contest.WarmUp = 0
	results, err := contest.Run(ctx, measure.Contestant{Name: "Freshet", Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		if err := killUnderLoad(ctx, freshet, documents, length); err != nil {
			return measure.Sample{}, err
		}
		start := time.Now()
		if err := freshet.Nodes[0].Start(ctx); err != nil {
			return measure.Sample{}, err
		}
		sample := measure.Sample{Value: time.Since(start).Seconds()}
		return sample, checkCount(ctx, freshet, documents)
	}})
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "restart", Unit: "s", Work: fmt.Sprintf("From start to healthy after SIGKILL under load, %s small documents", count(documents))}
	return []measure.Row{row.Under(results[0], 5)}, nil
}

// killUnderLoad kills the node after it has taken random updates for the given time, while more are on their way.
func killUnderLoad(ctx context.Context, freshet *system.Freshet, documents int, after time.Duration) error {
	store := freshet.REST(mainContainer)
	var killed atomic.Bool
	dead := make(chan struct{})
	timer := time.AfterFunc(after, func() {
		killed.Store(true)
		freshet.Nodes[0].Kill()
		close(dead)
	})
	_, err := measure.Load{Callers: callers, Operation: func(ctx context.Context, _ int) error {
		n := rand.IntN(documents)
		if err := store.Upsert(ctx, orders.ID(n), appendSmall(nil, n)); !killed.Load() {
			return err
		}
		return context.Canceled
	}}.Run(ctx, 2*after)
	if timer.Stop() {
		return err
	}
	<-dead
	return nil
}
