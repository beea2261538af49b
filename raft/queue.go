package raft

import (
	"bytes"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	batchBytes = 1 << 20 // a larger command has an entry to itself
	// commandOverhead is charged to the queue for each command, so that tiny ones are bounded too.
	commandOverhead = 64
	overloadedRetry = 100 * time.Millisecond
)

// batch is the commands that share an entry.
type batch struct {
	id      batchID
	data    []byte
	done    []func(any, error)
	cost    int
	settled chan struct{} // closed once the batch is committed or has failed
}

func (b *batch) fail(err error) {
	for _, done := range b.done {
		done(nil, err)
	}
}

// queue gathers commands into batches, of which one at a time is on its way to the log.
type queue struct {
	limit  int
	origin uint64
	filled chan struct{} // signals that waiting is no longer empty, or that the queue has closed

	mu      sync.Mutex
	waiting []*batch
	sent    *batch
	cost    int
	batches uint64
	spare   []byte // a buffer in which the next batch can grow
	closed  bool
}

func newQueue(limit int) *queue {
	return &queue{limit: limit, origin: rand.Uint64() | 1, filled: make(chan struct{}, 1)}
}

func (q *queue) add(command []byte, done func(any, error)) error {
	if len(command) > MaxCommandBytes {
		return fault.New(fault.TooLarge, "the write takes %d bytes, and the limit is %d; split it", len(command), MaxCommandBytes)
	}
	cost := len(command) + commandOverhead
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return errClosed()
	}
	if q.cost > 0 && q.cost+cost > q.limit {
		return fault.New(fault.Overloaded, "writes arrive faster than they can be stored; retry shortly").WithRetryAfter(overloadedRetry)
	}
	if len(q.waiting) == 0 {
		signal(q.filled)
	}
	if len(q.waiting) == 0 || q.waiting[len(q.waiting)-1].cost+cost > batchBytes {
		q.batches++
		id := batchID{q.origin, q.batches}
		q.waiting = append(q.waiting, &batch{id: id, data: appendEnvelope(q.spare[:0], id), settled: make(chan struct{})})
		q.spare = nil
	}
	b := q.waiting[len(q.waiting)-1]
	b.data, b.done = appendCommand(b.data, command), append(b.done, done)
	b.cost += cost
	q.cost += cost
	return nil
}

// next waits for a batch and marks it as sent. It returns nil once the queue is closed and empty.
func (q *queue) next() *batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) == 0 {
		if q.closed {
			return nil
		}
		q.mu.Unlock()
		<-q.filled
		q.mu.Lock()
	}
	q.sent, q.waiting[0] = q.waiting[0], nil
	q.waiting = q.waiting[1:]
	q.cost -= q.sent.cost
	// The log keeps the data for a while, so it gets a copy of the exact size and the grown buffer is used again.
	if q.spare == nil && len(q.sent.data) <= batchBytes {
		q.spare, q.sent.data = q.sent.data, bytes.Clone(q.sent.data)
	}
	return q.sent
}

// claim returns the sent batch if it has that id. Whoever claims a batch reports its outcome.
func (q *queue) claim(id batchID) *batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	b := q.sent
	if b == nil || b.id != id {
		return nil
	}
	q.sent = nil
	close(b.settled)
	return b
}

func (q *queue) bytes() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.cost
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	signal(q.filled)
}
