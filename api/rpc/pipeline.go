package rpc

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// pipeline is one stream of calls.
//
// One goroutine receives, and waits for nothing but the stream's budget: it submits each write, and gives the reads
// of each message to a reader. Another sends the answers of writes as they complete. A call counts against the budget
// until its answer is sent, so a client that does not read soon stops being read.
type pipeline struct {
	*handlers
	stream grpc.BidiStreamingServer[pb.Calls, pb.Answers]
	ctx    context.Context
	local  context.Context // ctx, for what must not wait
	budget *budget

	idleReaders chan []*pb.Call
	reading     chan struct{} // bounds the readers that hold documents

	mu        sync.Mutex
	completed []completion
	wake      chan struct{}
	abandoned bool // nobody sends any more

	sendMu       sync.Mutex
	sendingSince atomic.Pointer[time.Time]
}

// completion is a write whose answer is still to be sent.
type completion struct {
	ticket
	results []docstore.Result
	err     error
}

// ticket is what is kept of a write while it commits.
type ticket struct {
	tag      uint64
	isBatch  bool
	cost     int64
	reserved int64 // of the node's request memory
}

func (h *handlers) Pipeline(stream grpc.BidiStreamingServer[pb.Calls, pb.Answers]) error {
	p := &pipeline{
		handlers: h, stream: stream, ctx: stream.Context(), local: asIs(stream.Context()), budget: newBudget(),
		idleReaders: make(chan []*pb.Call), reading: make(chan struct{}, runtime.GOMAXPROCS(0)), wake: make(chan struct{}, 1),
	}
	accepting, stopAccepting := h.whileServing(p.ctx)
	defer stopAccepting(nil)
	context.AfterFunc(accepting, p.budget.close)
	// Only the handler's return interrupts a Recv or a Send, so the handler does neither.
	h.background.Go(func() { stopAccepting(p.receive()) })
	h.background.Go(p.answerWrites)
	for check := time.Tick(h.stallLimit / 4); ; {
		select {
		case <-p.budget.settled:
			if cause := context.Cause(accepting); !errors.Is(cause, io.EOF) {
				return cause
			}
			return nil
		case <-p.ctx.Done():
			return p.ctx.Err()
		case <-check:
			if since := p.sendingSince.Load(); since != nil && time.Since(*since) > h.stallLimit {
				return fault.New(fault.OutcomeUnknown, "the stream was closed with calls unanswered, because its client read nothing for %s", h.stallLimit)
			}
		}
	}
}

func (p *pipeline) receive() error {
	for {
		message, err := p.stream.Recv()
		if err != nil {
			return err
		}
		reads := message.Calls[:0]
		for _, call := range message.Calls {
			cost := costOf(call)
			if !p.budget.tryTake(cost) {
				p.startReads(reads) // the room that is awaited may be theirs
				if reads = nil; !p.budget.take(cost) {
					return nil
				}
			}
			if call.GetRead() != nil {
				reads = append(reads, call)
			} else {
				p.startWrite(call, cost)
			}
		}
		p.startReads(reads)
	}
}

func (p *pipeline) startWrite(call *pb.Call, cost int64) {
	t, request := ticket{tag: call.Tag, isBatch: true, cost: cost}, call.GetBatch()
	if write := call.GetWrite(); write != nil {
		t.isBatch, request = false, batchOfOne(write)
	} else if request == nil {
		p.complete(t, nil, fault.New(fault.Invalid, "a call must be a read, a write or a batch"))
		return
	}
	if err := p.service.Reserve(cost); err != nil {
		p.complete(t, nil, err)
		return
	}
	t.reserved = cost
	c, err := p.service.Container(p.local, nameOf(request))
	if err != nil {
		p.background.Go(func() { // the container may be so new that it takes a barrier to find it
			results, err := p.write(p.ctx, request)
			p.complete(t, results, err)
		})
		return
	}
	write, err := writeOf(c, request)
	if err != nil {
		p.complete(t, nil, err)
		return
	}
	p.service.SubmitWrite(p.ctx, c, write, func(results []docstore.Result, err error) { p.complete(t, results, err) })
}

// complete queues the answer to a write. It never blocks.
func (p *pipeline) complete(t ticket, results []docstore.Result, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.abandoned {
		p.service.Release(t.reserved)
		return
	}
	if p.completed = append(p.completed, completion{t, results, err}); len(p.completed) == 1 {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *pipeline) answerWrites() {
	out := outbox{pipeline: p}
	var ready []completion
	for over := false; !over; {
		select {
		case <-p.wake:
		case <-p.ctx.Done():
			over = true
		}
		p.mu.Lock()
		ready, p.completed, p.abandoned = p.completed, ready[:0], over
		p.mu.Unlock()
		var reserved int64
		for _, done := range ready {
			reserved += done.reserved
			if done.isBatch && done.err == nil {
				out.add(&pb.Answer{Tag: done.tag, Response: &pb.Answer_Batch{Batch: p.batchResponse(p.ctx, done.results)}}, done.cost)
			} else {
				result, err := soleResult(done.results, done.err)
				out.add(p.answer(done.tag, result, err), done.cost)
			}
		}
		out.flush()
		p.service.Release(reserved)
		clear(ready)
	}
}

func (p *pipeline) answer(tag uint64, result *pb.Result, err error) *pb.Answer {
	if err != nil {
		return &pb.Answer{Tag: tag, Response: &pb.Answer_Error{Error: p.describe(p.ctx, err)}}
	}
	return &pb.Answer{Tag: tag, Response: &pb.Answer_Result{Result: result}}
}
