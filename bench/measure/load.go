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
}

// Run keeps the load up for about the given time, and returns the operations a second. Each caller makes at least one.
func (l Load) Run(ctx context.Context, length time.Duration) (Sample, error) {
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
				if due >= length && len(latencies[caller]) > 0 {
					return nil
				}
				time.Sleep(due - time.Since(start))
				if err := l.Operation(ctx, caller); err != nil {
					return err
				}
				latencies[caller] = append(latencies[caller], time.Since(start)-due)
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
