package rpc

import (
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// readerIdleLimit is how long a reader waits for more work. Its grown stack is what makes it worth keeping.
const readerIdleLimit = time.Second

// answersRoom holds the documents of one message. Send has copied them when it returns.
type answersRoom [answersBytes]byte

// freshness is the comparable form of a Consistency.
type freshness struct{ level, sessionToken string }

func freshnessOf(call *pb.Call) freshness {
	consistency := call.GetRead().Consistency
	return freshness{consistency.GetLevel(), consistency.GetSessionToken()}
}

// startReads gives each consistency among the calls a reader of its own, so that none waits for a stricter one.
func (p *pipeline) startReads(calls []*pb.Call) {
	if len(calls) == 0 {
		return
	}
	var others map[freshness][]*pb.Call
	first, alike := freshnessOf(calls[0]), calls[:0]
	for _, call := range calls {
		if wanted := freshnessOf(call); wanted == first {
			alike = append(alike, call)
		} else if others == nil {
			others = map[freshness][]*pb.Call{wanted: {call}}
		} else {
			others[wanted] = append(others[wanted], call)
		}
	}
	p.startReader(alike)
	for _, group := range others {
		p.startReader(group)
	}
}

func (p *pipeline) startReader(calls []*pb.Call) {
	select {
	case p.idleReaders <- calls:
	default:
		p.background.Go(func() { p.runReader(calls) })
	}
}

func (p *pipeline) runReader(calls []*pb.Call) {
	out := outbox{pipeline: p}
	idle := time.NewTicker(readerIdleLimit)
	defer idle.Stop()
	for {
		p.answerReads(calls, &out)
		select {
		case calls = <-p.idleReaders:
		case <-idle.C:
			return
		case <-p.ctx.Done():
			return
		}
	}
}

// answerReads answers reads of one consistency, after one barrier.
func (p *pipeline) answerReads(calls []*pb.Call, out *outbox) {
	stale := p.awaitFresh(p.ctx, calls[0].GetRead().Consistency)
	p.reading <- struct{}{}
	defer func() { <-p.reading }()
	room := p.rooms.Get().(*answersRoom)
	defer p.rooms.Put(room)
	for _, call := range calls {
		var result *pb.Result
		err := stale
		if err == nil {
			err = p.ctx.Err()
		}
		if err == nil {
			result, err = p.read(p.local, call.GetRead(), room[out.bytes:])
		}
		out.add(p.answer(call.Tag, result, err), costOf(call))
	}
	out.flush()
}
