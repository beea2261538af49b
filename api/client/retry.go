package client

import (
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/grpc"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const (
	firstPause   = 5 * time.Millisecond
	longestPause = 250 * time.Millisecond
)

// effect says what it would do to repeat a call that may have reached a node.
type effect uint8

const (
	harmless    effect = iota // a read, or a change that may be made twice
	appliedOnce               // a write with a request id
	notRepeated               // any other change
)

// retry makes attempts until one succeeds or fails for good. Each is told the age of the first attempt whose outcome
// is unknown, or 0.
func (c *Client) retry(ctx context.Context, effect effect, attempt func(l *link, age time.Duration) error) error {
	if err := ctx.Err(); err != nil {
		return errNotSent(err)
	}
	var failingSince, unsureSince time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		l, err := c.router.link(ctx)
		began := time.Now()
		if err == nil {
			var age time.Duration
			if !unsureSince.IsZero() {
				age = began.Sub(unsureSince)
			}
			if err = attempt(l, age); err == nil {
				return nil
			}
		}
		failure := asError(err)
		if failure.Kind == ErrOutcomeUnknown && effect != harmless {
			unsureSince = cmp.Or(unsureSince, began)
		}
		if failure.transient() && (effect != notRepeated || unsureSince.IsZero()) {
			failingSince = cmp.Or(failingSince, time.Now())
			if time.Since(failingSince) < c.config.RetryFor && c.wait(ctx, l, failure, pause) {
				continue
			}
		}
		if unsureSince.IsZero() || failure.settlesWrite() {
			return c.conclude(ctx, failure)
		}
		last := c.conclude(ctx, failure)
		return &Error{Kind: ErrOutcomeUnknown, Message: "the write may or may not have been applied: " + last.Message, cause: last.cause}
	}
}

func (e *Error) transient() bool {
	return e.Kind == ErrOverloaded || e.Kind == ErrUnavailable || e.Kind == ErrOutcomeUnknown
}

// settlesWrite reports whether the error is the outcome of a write, and so also that of its earlier attempts.
func (e *Error) settlesWrite() bool {
	return e.Kind == ErrNotFound || e.Kind == ErrConflict || e.Kind == ErrPreconditionFailed || e.Kind == ErrInvalid || e.Kind == ErrTooLarge
}

// conclude returns the error of a call that is given up, and that changed nothing.
func (c *Client) conclude(ctx context.Context, failure *Error) *Error {
	if !failure.transient() {
		return failure
	}
	concluded := *failure
	if concluded.Kind == ErrOutcomeUnknown {
		concluded.Kind = ErrUnavailable
	}
	if deadline, limited := ctx.Deadline(); limited && time.Until(deadline) <= 0 {
		<-ctx.Done() // gRPC can notice a deadline before the context does
	}
	if ended := cmp.Or(ctx.Err(), context.Cause(c.router.ctx)); ended != nil && !errors.Is(failure, ended) {
		concluded.Message, concluded.cause = fmt.Sprintf("%v (%s)", ended, failure.Message), ended
	}
	return &concluded
}

// wait pauses before the next attempt, and reports whether to make one. A node's delay holds only for that node.
func (c *Client) wait(ctx context.Context, l *link, failure *Error, pause time.Duration) bool {
	var moved <-chan struct{}
	if l.usable() {
		if moved = l.inService.Done(); failure.Kind != ErrOverloaded && ctx.Err() == nil {
			c.router.doubt()
		}
	}
	select {
	case <-time.After(max(failure.RetryAfter, pause/2) + rand.N(pause/2)):
	case <-moved:
	case <-ctx.Done():
	case <-c.router.ctx.Done():
	}
	return ctx.Err() == nil && c.router.ctx.Err() == nil
}

// method is a unary method of pb.FreshetClient.
type method[Request, Response any] func(pb.FreshetClient, context.Context, *Request, ...grpc.CallOption) (*Response, error)

func (m method[Request, Response]) on(ctx context.Context, l *link, request *Request) (*Response, error) {
	if err := l.use(); err != nil {
		return nil, err
	}
	defer l.release()
	return m(l, ctx, request)
}

func unary[Request, Response any](ctx context.Context, c *Client, effect effect, m method[Request, Response], request *Request) (response *Response, err error) {
	err = c.retry(ctx, effect, func(l *link, _ time.Duration) (err error) {
		response, err = m.on(ctx, l, request)
		return err
	})
	return response, err
}

// write repeats a write under one request id, which it keeps up to date in id.
func (c *Client) write(ctx context.Context, id *pb.RequestId, attempt func(*link) error) error {
	id.Client = c.requests.client[:]
	id.Seq, id.Oldest = c.requests.begin()
	defer c.requests.end(id.Seq)
	return c.retry(ctx, appliedOnce, func(l *link, age time.Duration) error {
		id.AgeMicros = age.Microseconds()
		return attempt(l)
	})
}

// requestIDs numbers a client's writes, and knows the oldest that may still be sent.
type requestIDs struct {
	client [16]byte

	mu     sync.Mutex
	oldest uint64
	ended  []bool // from oldest on
}

func newRequestIDs() *requestIDs {
	ids := &requestIDs{oldest: 1}
	cryptorand.Read(ids.client[:])
	return ids
}

func (ids *requestIDs) begin() (seq, oldest uint64) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	ids.ended = append(ids.ended, false)
	return ids.oldest + uint64(len(ids.ended)-1), ids.oldest
}

func (ids *requestIDs) end(seq uint64) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	for ids.ended[seq-ids.oldest] = true; len(ids.ended) > 0 && ids.ended[0]; ids.oldest++ {
		ids.ended = ids.ended[1:]
	}
}
