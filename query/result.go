package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/activity"
)

// Stats describe the work of a query. Statistics and Bloom filters skip files before the engine sees them. Bytes are
// the compressed size of the columns that the statement names, so the engine, which also skips within a file and
// stops at a LIMIT, may read less than BytesRead.
type Stats struct {
	QueryID      string  `json:"-"`
	ElapsedMs    float64 `json:"elapsedMs"`
	Rows         int64   `json:"rows"`
	FilesRead    int     `json:"filesRead"`
	FilesSkipped int     `json:"filesSkipped"`
	BytesRead    int64   `json:"bytesRead"`
	BytesSkipped int64   `json:"bytesSkipped"`
	Cached       bool    `json:"cached,omitempty"`
	// Notes tell the user what the rows do not show.
	Notes []string `json:"notes,omitempty"`
}

var errClosed = fmt.Errorf("%w: its result was closed before the last row", ErrCancelled)

// batchSource is a Statement, or a result in the cache.
type batchSource interface {
	Next() (arrow.RecordBatch, error)
	Close()
}

// Result is a running query.
type Result struct {
	ctx     context.Context //nolint:containedctx // the query lives within it
	listed  *activity.Query
	allowed func() error
	started time.Time
	stopped chan struct{}

	source    batchSource // nil if there are no rows to come
	explain   func(error) error
	release   func()
	refund    func()
	starter   Starter // may be nil
	unmetered bool
	recording *recording // nil unless the result may be cached
	columns   []Column
	schema    *arrow.Schema
	command   string

	// The end of ctx ends the query, from another goroutine.
	mu     sync.Mutex
	detach func() bool
	stats  Stats
	batch  arrow.RecordBatch
	unread bool  // batch has not been returned yet
	ended  error // what Next returns from now on
}

func newResult(ctx context.Context, listed *activity.Query, allowed func() error) *Result {
	if allowed == nil {
		allowed = func() error { return nil }
	}
	return &Result{
		ctx: ctx, listed: listed, allowed: allowed, started: time.Now(), stopped: make(chan struct{}),
		explain: func(err error) error { return err }, release: func() {}, refund: func() {},
	}
}

// begin fetches the first rows, unless the query has failed already.
func (r *Result) begin(failure error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case failure != nil:
		r.fail(failure)
	case r.command != "":
		r.columns, r.schema = []Column{}, arrow.NewSchema(nil, nil)
		r.end(io.EOF)
	default:
		r.fetch()
	}
	if r.ended == nil {
		r.refund = func() {}
		r.detach = context.AfterFunc(r.ctx, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.ended == nil {
				r.fail(r.ctx.Err())
			}
		})
	} else if !errors.Is(r.ended, io.EOF) {
		return r.ended
	}
	return nil
}

// Columns lists the result's columns.
func (r *Result) Columns() []Column { return r.columns }

// Schema is that of every batch.
func (r *Result) Schema() *arrow.Schema { return r.schema }

// Command names a statement that gives no rows, such as CREATE VIEW. It is empty for a query.
func (r *Result) Command() string { return r.command }

// Next returns the next batch, or io.EOF after the last. The Result owns the batch, which is valid until the next call
// of Next or Close unless the caller retains it.
func (r *Result) Next() (arrow.RecordBatch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.unread && r.ended == nil {
		r.fetch()
	}
	r.unread = false
	if r.ended != nil {
		r.dropBatch()
	}
	return r.batch, r.ended
}

func (r *Result) fetch() {
	r.dropBatch()
	r.listed.Working(r.progress())
	err := r.ctx.Err()
	if err == nil {
		r.batch, err = r.source.Next()
	}
	if err == nil {
		err = r.allowed()
	}
	switch {
	case errors.Is(err, io.EOF):
		r.recording.keep()
		r.end(io.EOF)
	case err != nil:
		r.dropBatch()
		r.fail(err)
	default:
		r.recording.add(r.batch)
		r.unread = true
		r.stats.Rows += r.batch.NumRows()
		r.listed.Idle(r.progress())
	}
}

func (r *Result) dropBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *Result) fail(err error) {
	if r.ctx.Err() != nil {
		// A write that may have happened must not look like one that was stopped.
		if !errors.Is(err, fault.OutcomeUnknown) {
			err = context.Cause(r.ctx)
		}
		defer close(r.stopped)
	} else if err = r.explain(err); r.neverRan(err) {
		r.refund()
		r.unmetered = true
	}
	r.end(err)
}

// neverRan decides whether a failed query is free. One that ran is not: its error may hold its answer, and its work is done.
func (r *Result) neverRan(err error) bool {
	if r.starter != nil {
		return !r.starter.Ran()
	}
	return errors.Is(err, fault.Invalid) && r.stats.Rows == 0
}

// end leaves the batch alone, since the reader may be using it.
func (r *Result) end(cause error) {
	r.stats = r.statsSoFar()
	r.ended = cause
	if r.detach != nil {
		r.detach()
	}
	if r.source != nil {
		r.source.Close()
	}
	r.release()
	if errors.Is(cause, io.EOF) {
		cause = nil
	}
	r.listed.Finish(r.progress(), cause)
}

func (r *Result) progress() activity.Progress {
	progress := activity.Progress{Rows: r.stats.Rows, Cached: r.stats.Cached}
	if !r.unmetered {
		progress.BytesProcessed = r.stats.BytesRead
	}
	return progress
}

// Stats describes the work so far. It is final once Next has returned an error.
func (r *Result) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.statsSoFar()
}

func (r *Result) statsSoFar() Stats {
	stats := r.stats
	if stats.QueryID = r.listed.ID(); r.ended == nil {
		stats.ElapsedMs = float64(time.Since(r.started).Microseconds()) / 1000
	}
	return stats
}

// Done is closed if the query is stopped: cancelled, out of time or left unread. It has then let go of its place and
// its files, even if nobody calls Next or Close.
func (r *Result) Done() <-chan struct{} { return r.stopped }

// Err says why Done is closed, or is nil.
func (r *Result) Err() error {
	select {
	case <-r.stopped:
		return r.ended
	default:
		return nil
	}
}

// Close stops the query and lets go of its files. It may be called more than once.
func (r *Result) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended == nil {
		r.end(errClosed)
	}
	r.dropBatch()
}
