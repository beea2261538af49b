package importer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	chunkBytes   = 8 << 20
	chunkEntries = 1 << 16
	// patience is how long the sender waits for a chunk to fill, so that a slow pipe is stored as it arrives.
	patience = 200 * time.Millisecond
)

// place is where a record stands in the inputs.
type place struct {
	input        int32
	line, number int64
}

// entry is a record in a chunk. One with a problem has no line in the chunk's body.
type entry struct {
	place
	identity             uint64
	problem              string
	bodyEnd, originalEnd int
	isObject             bool // whether its original is a JSON object, or other text
}

// chunk is the records of one request.
type chunk struct {
	entries   []entry
	body      []byte // JSON Lines
	originals []byte // for the rejects file
	last      bool
	err       error // what ended the reading
}

// starts returns where entry i begins in body and in originals.
func (c *chunk) starts(i int) (body, original int) {
	if i == 0 {
		return 0, 0
	}
	return c.entries[i-1].bodyEnd, c.entries[i-1].originalEnd
}

// queue hands chunks from the reader to the sender.
type queue struct {
	current atomic.Pointer[input]

	mutex   sync.Mutex // held while a chunk is handed over, so that the next cannot overtake it
	filling *chunk
	full    chan *chunk
	spare   chan *chunk
}

func newQueue() *queue {
	return &queue{filling: &chunk{}, full: make(chan *chunk), spare: make(chan *chunk, 2)}
}

func (q *queue) add(ctx context.Context, e entry, document, original []byte) error {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	c := q.filling
	if e.problem == "" {
		c.body = append(append(c.body, document...), '\n')
	}
	c.originals = append(c.originals, original...)
	e.bodyEnd, e.originalEnd = len(c.body), len(c.originals)
	c.entries = append(c.entries, e)
	if max(len(c.body), len(c.originals)) < chunkBytes && len(c.entries) < chunkEntries {
		return nil
	}
	return q.handOver(ctx)
}

// finish hands over the last chunk.
func (q *queue) finish(ctx context.Context, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.filling.last, q.filling.err = true, err
	_ = q.handOver(ctx) // fails only when the sender has left
}

func (q *queue) handOver(ctx context.Context) error {
	select {
	case q.full <- q.filling:
		q.renew()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *queue) renew() {
	select {
	case c := <-q.spare:
		*c = chunk{entries: c.entries[:0], body: c.body[:0], originals: c.originals[:0]}
		q.filling = c
	default:
		q.filling = &chunk{}
	}
}

// take returns the next chunk, which may be empty. Give it back with release.
func (q *queue) take(ctx context.Context) (*chunk, error) {
	for timeout := time.After(patience); ctx.Err() == nil; {
		select {
		case c := <-q.full:
			return c, nil
		case <-ctx.Done():
		case <-timeout:
			if q.mutex.TryLock() {
				defer q.mutex.Unlock()
				c := q.filling
				q.renew()
				return c, nil
			}
			timeout = time.After(time.Millisecond)
		}
	}
	return nil, ctx.Err()
}

func (q *queue) release(c *chunk) {
	select {
	case q.spare <- c:
	default:
	}
}
