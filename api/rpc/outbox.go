package rpc

import (
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// answersBytes is the size at which answers go out without waiting for the others that are ready.
// It is small, so that the client works on some while the node reads the next.
const answersBytes = 20 << 10

// outbox gathers one goroutine's answers into messages.
type outbox struct {
	*pipeline
	message pb.Answers
	bytes   int64
	cost    int64
}

func (o *outbox) add(answer *pb.Answer, cost int64) {
	o.message.Answers = append(o.message.Answers, answer)
	o.cost += cost
	o.bytes += int64(len(answer.GetResult().GetDocument()))
	if o.bytes >= answersBytes || o.cost >= streamBudget/16 {
		o.flush()
	}
}

func (o *outbox) flush() {
	if len(o.message.Answers) == 0 {
		return
	}
	o.message.SessionToken = o.service.SessionToken()
	o.sendMu.Lock()
	o.sendingSince.Store(new(time.Now()))
	if o.ctx.Err() == nil {
		_ = o.stream.Send(&o.message) // a failure ends the stream's context
	}
	o.sendingSince.Store(nil)
	o.sendMu.Unlock()
	o.budget.give(o.cost)
	clear(o.message.Answers)
	o.message.Answers, o.bytes, o.cost = o.message.Answers[:0], 0, 0
}
