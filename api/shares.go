package api

import (
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	overloadDelay = 100 * time.Millisecond

	defaultShareBytes = 256 << 20
	maxImports        = 16
	// SmallAnswerBytes is what a connection's own buffers take, so an answer up to this size needs no reservation.
	SmallAnswerBytes = 64 << 10
)

// shares bounds the memory of the work in progress. Work whose duration is up to the client has shares of its own,
// so that slow clients cannot get writes refused.
type shares struct{ requestBytes, imports, answerBytes share }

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
	if !s.shares.answerBytes.take(bytes, s.config.AnswerBytes) {
		return nil, errBusy("sending %d MiB of large answers", s.config.AnswerBytes>>20)
	}
	return func() { s.shares.answerBytes.give(bytes) }, nil
}

// Reserve accounts for the memory of a request until Release gives the same amount back.
// It fails with fault.Overloaded rather than let memory grow.
func (s *Service) Reserve(bytes int64) error {
	if !s.shares.requestBytes.take(bytes, s.config.RequestBytes) {
		return errBusy("handling %d MiB of requests", s.config.RequestBytes>>20)
	}
	return nil
}

// Release undoes a successful Reserve.
func (s *Service) Release(bytes int64) { s.shares.requestBytes.give(bytes) }
