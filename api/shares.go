package api

import (
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxImports     = 16
	maxAnswerBytes = 256 << 20
	// SmallAnswerBytes is what a connection's own buffers take, so an answer up to this size needs no reservation.
	SmallAnswerBytes = 64 << 10
)

// shares bounds the work whose duration is up to the client. It is apart from the memory of requests, so that slow
// clients cannot get writes refused.
type shares struct{ imports, answerBytes share }

type share struct{ used atomic.Int64 }

func (s *share) take(amount, limit int64) bool {
	if s.used.Add(amount) <= limit {
		return true
	}
	s.give(amount)
	return false
}

func (s *share) give(amount int64) { s.used.Add(-amount) }

func errBusy(format string, args ...any) error {
	return fault.New(fault.Overloaded, "the node is already "+format+": try again shortly", args...).WithRetryAfter(overloadDelay)
}

// ReserveAnswer accounts for an answer above SmallAnswerBytes while its client has not taken it. It fails with
// fault.Overloaded rather than let memory grow.
func (s *Service) ReserveAnswer(bytes int64) (release func(), err error) {
	if !s.shares.answerBytes.take(bytes, maxAnswerBytes) {
		return nil, errBusy("sending %d MiB of large answers", maxAnswerBytes>>20)
	}
	return func() { s.shares.answerBytes.give(bytes) }, nil
}
