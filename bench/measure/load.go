package measure

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Operation is one request. Callers are numbered from 0, and each makes one request at a time.
type Operation func(ctx context.Context, caller int) error

// Load is a number of callers that repeat an operation.
type Load struct {
	Callers int
	// PerSecond, if set, paces all callers together. Latency then counts from when a request was due, so that a stall
	// is charged to every request that it delays.
	PerSecond int
	Operation Operation
	// Observe, if set, is told when each operation was due and how long it took. Callers call it concurrently.
	Observe func(due, latency time.Duration)
}

// Run keeps the load up for about the given time, and returns the operations a second. Each caller makes at least one.
func (l Load) Run(ctx context.Context, length time.Duration) (Sample, error) {
	return l.run(ctx, func(due time.Duration) bool { return due >= length })
}

// Beside is Run with another load in the background, which goes on until the last operation has ended.
func (l Load) Beside(ctx context.Context, length time.Duration, background Load) (front, back Sample, err error) {
	var over atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		back, err = background.run(ctx, func(time.Duration) bool { return over.Load() })
		return err
	})
	group.Go(func() (err error) {
		defer over.Store(true)
		front, err = l.Run(ctx, length)
		return err
	})
	err = group.Wait()
	return front, back, err
}

func (l Load) run(ctx context.Context, isOver func(due time.Duration) bool) (Sample, error) {
	latencies := make([][]time.Duration, l.Callers)
	var issued atomic.Int64
	group, failed := errgroup.WithContext(ctx)
	start := time.Now()
	for caller := range l.Callers {
		group.Go(func() error {
			// Drivers register each request with its context, and callers would contend for a shared one.
			ctx, cancel := context.WithCancel(failed)
			defer cancel()
			for ctx.Err() == nil {
				due := time.Since(start)
				if l.PerSecond > 0 {
					due = time.Duration(issued.Add(1)) * time.Second / time.Duration(l.PerSecond)
				}
				if isOver(due) && len(latencies[caller]) > 0 {
					return nil
				}
				time.Sleep(due - time.Since(start))
				if err := l.Operation(ctx, caller); err != nil {
					return err
				}
				latency := time.Since(start) - due
				if latencies[caller] = append(latencies[caller], latency); l.Observe != nil {
					l.Observe(due, latency)
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	elapsed, all := time.Since(start), slices.Concat(latencies...)
	sample := Rate(len(all), elapsed)
	sample.Latencies = all
	return sample, err
}
