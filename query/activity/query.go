package activity

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

// pressedStall is the part of Limits.Stall that is left to a client while others wait for its place.
const pressedStall = 10

// lane is a set of places, which are given out in the order of arrival.
type lane struct {
	places  chan struct{}
	waiting int // guarded by Board.mu
}

// Query is one that a Board lists. It must be finished.
type Query struct {
	board    *Board
	id       string
	stop     context.CancelCauseFunc
	deadline *time.Timer

	// Guarded by Board.mu.
	record    Record
	lane      *lane // nil unless it has a place
	idleSince time.Time
	watch     *time.Timer
}

// ID names the query on its node.
func (q *Query) ID() string { return q.id }

// Admit waits for a place in a lane, which the query keeps until it is finished. A full queue is fault.Overloaded.
func (q *Query) Admit(ctx context.Context, laneName string) error {
	b := q.board
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.lanes[laneName]
	if l == nil {
		l = &lane{places: make(chan struct{}, b.limits.Concurrency)}
		b.lanes[laneName] = l
	}
	select {
	case l.places <- struct{}{}:
		q.lane = l
		return nil
	default:
	}
	if l.waiting >= b.limits.Queue {
		return fault.New(fault.Overloaded, "%d queries are running and %d are waiting, which is all that this node takes: "+
			"try again later; `freshet queries` lists them", cap(l.places), l.waiting).WithRetryAfter(time.Second)
	}
	l.waiting++
	q.record.State = Queued
	b.mu.Unlock()
	var err error
	select {
	case l.places <- struct{}{}:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	b.mu.Lock()
	l.waiting--
	q.record = q.present()
	if err == nil {
		q.lane, q.record.State = l, Running
	}
	return err
}

// Progress is what a query has done so far.
type Progress struct {
	Rows, BytesProcessed int64
	Cached               bool
}

// Working notes progress, and that the client is waiting for the query.
func (q *Query) Working(progress Progress) {
	q.board.mu.Lock()
	defer q.board.mu.Unlock()
	q.note(progress)
	q.idleSince = time.Time{}
}

// Idle notes progress, and that the query is waiting for its client.
func (q *Query) Idle(progress Progress) {
	q.board.mu.Lock()
	defer q.board.mu.Unlock()
	q.note(progress)
	q.idleSince = time.Now()
	if q.watch == nil {
		q.watch = time.AfterFunc(q.board.limits.Stall/pressedStall, q.checkStall)
	}
}

func (q *Query) note(progress Progress) {
	q.record.Rows, q.record.BytesProcessed, q.record.Cached = progress.Rows, progress.BytesProcessed, progress.Cached
}

func (q *Query) checkStall() {
	b := q.board
	b.mu.Lock()
	defer b.mu.Unlock()
	allowed := b.limits.Stall
	if q.lane != nil && q.lane.waiting > 0 {
		allowed /= pressedStall
	}
	if !q.idleSince.IsZero() && time.Since(q.idleSince) >= allowed {
		q.stop(fmt.Errorf("%w, because its client read nothing for %v", ErrCancelled, allowed))
	} else if b.open[q.id] != nil {
		q.watch.Reset(b.limits.Stall / pressedStall / 4)
	}
}

func (q *Query) present() Record {
	record := q.record
	record.ElapsedMs = float64(time.Since(record.Started).Microseconds()) / 1000
	if record.State == Queued {
		record.QueuedMs = record.ElapsedMs
	}
	return record
}

// Finish frees the query's place, ends its context and remembers how it went.
func (q *Query) Finish(progress Progress, err error) {
	b := q.board
	b.mu.Lock()
	q.note(progress)
	record := q.present()
	switch {
	case err == nil:
		record.State = Finished
	case errors.Is(err, ErrCancelled) || errors.Is(err, context.Canceled):
		record.State, record.Error = Cancelled, abridge(err.Error())
	default:
		record.State, record.Error = Failed, abridge(err.Error())
	}
	b.recent = append(b.recent[max(0, len(b.recent)+1-maxRemembered):], record)
	q.leave()
	b.mu.Unlock()
	if b.Ended != nil {
		b.Ended(record)
	}
	if record.ElapsedMs >= float64(b.limits.Slow.Microseconds())/1000 {
		b.logger.Warn("slow query", "id", record.ID, "key", record.Key, "via", record.Via, "engine", record.Engine, "state", record.State,
			"elapsedMs", record.ElapsedMs, "queuedMs", record.QueuedMs, "rows", record.Rows, "bytes", record.BytesProcessed, "sql", record.SQL)
	}
}

// Drop is Finish for a query that is not worth remembering.
func (q *Query) Drop() {
	q.board.mu.Lock()
	defer q.board.mu.Unlock()
	q.leave()
}

func (q *Query) leave() {
	delete(q.board.open, q.id)
	q.deadline.Stop()
	if q.watch != nil {
		q.watch.Stop()
	}
	if q.lane != nil {
		<-q.lane.places
		q.lane = nil
	}
	q.stop(nil)
}
