package client

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const (
	// queueBytes is how much may wait for the stream before callers do.
	queueBytes   = 256 << 10
	maxCallBytes = pb.MaxMessageBytes - 2*queueBytes
	callsField   = 1 // of pb.Calls
)

// pipe carries the calls of many goroutines on one stream. Whatever is waiting goes into one message.
//
// Each caller encodes its own call, so that one that cannot be encoded fails alone, and so that nothing refers to
// the caller's memory once it has given up.
type pipe struct {
	session *session
	wake    chan struct{}
	slots   sync.Pool // of chan *pb.Answer
	callers atomic.Int64

	mu      sync.Mutex
	queue   []byte        // an encoded pb.Calls
	room    chan struct{} // closed when a full queue is taken
	lastTag uint64
	waiting map[uint64]chan *pb.Answer
	broken  error
}

func newPipe(session *session) *pipe {
	p := &pipe{session: session, wake: make(chan struct{}, 1), waiting: map[uint64]chan *pb.Answer{}}
	p.slots.New = func() any { return make(chan *pb.Answer, 1) }
	return p
}

func (p *pipe) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting) > 0
}

// do sends a call once, and waits for its answer.
func (p *pipe) do(ctx context.Context, call *pb.Call) (*pb.Answer, error) {
	p.callers.Add(1)
	defer p.callers.Add(-1)
	slot := p.slots.Get().(chan *pb.Answer)
	if err := p.enqueue(ctx, call, slot); err != nil {
		return nil, err
	}
	select {
	case answer := <-slot:
		p.slots.Put(slot)
		if answer == nil {
			return nil, errNoAnswer(p.broken)
		}
		if failure := answer.GetError(); failure != nil {
			return nil, errorFrom(failure)
		}
		return answer, nil
	case <-ctx.Done():
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, call.Tag)
		return nil, errNoAnswer(ctx.Err())
	}
}

func (p *pipe) enqueue(ctx context.Context, call *pb.Call, slot chan *pb.Answer) error {
	p.mu.Lock()
	for p.room != nil {
		room := p.room
		p.mu.Unlock()
		select {
		case <-room:
		case <-ctx.Done():
			return errNotSent(ctx.Err())
		}
		p.mu.Lock()
	}
	defer p.mu.Unlock()
	if p.broken != nil {
		return errNotSent(p.broken)
	}
	p.lastTag++
	call.Tag = p.lastTag
	size := proto.Size(call)
	if size > maxCallBytes {
		return newError(ErrTooLarge, "the request has %d MB, and a document or a batch may have at most 2 MB", size>>20)
	}
	queue := protowire.AppendVarint(protowire.AppendTag(p.queue, callsField, protowire.BytesType), uint64(size))
	queue, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(queue, call)
	if err != nil {
		return newError(ErrInvalid, "the request cannot be sent: %w", err)
	}
	if len(p.queue) == 0 {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
	if p.queue, p.waiting[call.Tag] = queue, slot; len(queue) >= queueBytes {
		p.room = make(chan struct{})
	}
	return nil
}

// takeQueue gives callers an empty queue in place of the one that it returns. The lock is held.
func (p *pipe) takeQueue(empty []byte) []byte {
	queue := p.queue
	if p.queue = empty; p.room != nil {
		close(p.room)
		p.room = nil
	}
	return queue
}

// run serves the pipe until its stream ends, and then retires the link.
func (p *pipe) run(l *link) {
	var sender sync.WaitGroup
	defer sender.Wait()
	stream, err := l.Pipeline(l.inService)
	if err == nil {
		sender.Go(func() { p.send(l.inService, stream) })
		err = p.receive(stream)
	}
	l.retire()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broken = errors.New("the connection to " + l.address + " was lost: " + status.Convert(err).Message())
	p.takeQueue(nil)
	for _, slot := range p.waiting {
		slot <- nil
	}
	clear(p.waiting)
}

func (p *pipe) send(ctx context.Context, stream grpc.BidiStreamingClient[pb.Calls, pb.Answers]) {
	var message pb.Calls
	var encoded []byte
	for {
		select {
		case <-p.wake:
		case <-ctx.Done():
			return
		}
		if p.callers.Load() > 1 {
			runtime.Gosched() // so that callers that are ready to run add their calls first
		}
		p.mu.Lock()
		encoded = p.takeQueue(encoded[:0])
		p.mu.Unlock()
		// Unknown fields are written as they are, which is how to send what is encoded already.
		if message.ProtoReflect().SetUnknown(encoded); stream.Send(&message) != nil {
			return // receive learns why
		}
		if cap(encoded) > 4*queueBytes {
			encoded = nil
		}
	}
}

func (p *pipe) receive(stream grpc.BidiStreamingClient[pb.Calls, pb.Answers]) error {
	for {
		message, err := stream.Recv()
		if err != nil {
			return err
		}
		p.session.advance(message.SessionToken)
		p.mu.Lock()
		for _, answer := range message.Answers {
			if slot := p.waiting[answer.Tag]; slot != nil {
				delete(p.waiting, answer.Tag)
				slot <- answer
			}
		}
		p.mu.Unlock()
	}
}
