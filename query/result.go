package query

import (
	"errors"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Stats describe the work of a query. Statistics and Bloom filters skip files before the engine sees them. Bytes are
// the compressed size of the columns that the statement names, so the engine, which also skips within a file and
// stops at a LIMIT, may read less than BytesRead.
type Stats struct {
	ElapsedMs    float64 `json:"elapsedMs"`
	Rows         int64   `json:"rows"`
	FilesRead    int     `json:"filesRead"`
	FilesSkipped int     `json:"filesSkipped"`
	BytesRead    int64   `json:"bytesRead"`
	BytesSkipped int64   `json:"bytesSkipped"`
}

var errClosed = errors.New("the result is closed")

// Result is a running query.
type Result struct {
	statement Statement
	explain   func(error) error
	release   func()
	columns   []Column
	schema    *arrow.Schema
	stats     Stats
	started   time.Time
	batch     arrow.RecordBatch
	unread    bool  // batch has not been returned yet
	ended     error // what Next returns from now on
}

// Columns lists the result's columns.
func (r *Result) Columns() []Column { return r.columns }

// Schema is that of every batch.
func (r *Result) Schema() *arrow.Schema { return r.schema }

// Next returns the next batch, or io.EOF after the last. The Result owns the batch, which is valid until the next call
// of Next or Close unless the caller retains it.
func (r *Result) Next() (arrow.RecordBatch, error) {
	if !r.unread && r.ended == nil {
		r.fetch()
	}
	r.unread = false
	return r.batch, r.ended
}

func (r *Result) fetch() {
	r.dropBatch()
	batch, err := r.statement.Next()
	switch {
	case errors.Is(err, io.EOF):
		r.end(io.EOF)
	case err != nil:
		r.end(r.explain(err))
	default:
		r.batch, r.unread = batch, true
		r.stats.Rows += batch.NumRows()
	}
}

func (r *Result) dropBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *Result) end(cause error) {
	r.stats = r.Stats()
	r.ended = cause
	r.dropBatch()
	r.statement.Close()
	r.release()
}

// Stats describes the work so far. It is final once Next has returned an error.
func (r *Result) Stats() Stats {
	stats := r.stats
	if r.ended == nil {
		stats.ElapsedMs = float64(time.Since(r.started).Microseconds()) / 1000
	}
	return stats
}

// Close stops the query and lets go of its files. It may be called more than once.
func (r *Result) Close() {
	if r.ended == nil {
		r.end(errClosed)
	}
}
