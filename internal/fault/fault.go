// Package fault gives errors a kind that every protocol can translate.
//
// The message of a fault is written for the user: it names the cause and, where there is one, the way out.
// An error that carries no fault is Internal.
package fault

import (
	"errors"
	"fmt"
	"time"
)

// Kind says what a caller can do about an error. A Kind is itself an error, so that
// errors.Is(err, fault.NotFound) works. Its numbers are stored and sent: append, never reorder.
type Kind uint8

// The kinds of fault.
const (
	Internal           Kind = iota // a defect or damaged data
	Invalid                        // the request is wrong, and would be wrong again
	Unauthorized                   // no key, or an unknown one
	Forbidden                      // the key does not allow this
	NotFound                       // no such database, container or document
	Conflict                       // the name or identity is taken
	PreconditionFailed             // an etag or a condition no longer holds
	TooLarge                       // past a stated size limit
	Aborted                        // not applied, because another operation of its batch failed
	Gone                           // a position that retention or a new epoch has taken away
	Overloaded                     // not applied; try again after RetryAfter
	Unavailable                    // not applied; the node cannot serve this now
	DiskFull                       // not applied; the data disk has no room
	OutcomeUnknown                 // the write may or may not have been applied
)

var kindNames = [...]string{
	"internal error", "invalid request", "unauthorized", "forbidden", "not found", "conflict", "precondition failed",
	"too large", "aborted", "gone", "overloaded", "unavailable", "disk full", "outcome unknown",
}

func (k Kind) Error() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return fmt.Sprintf("fault %d", uint8(k))
}

// Cosmos DB substatus codes.
const (
	SubstatusKeyMismatch   = 1001
	SubstatusRangeGone     = 1002
	SubstatusParentMissing = 1003
)

// Error is an error with a kind.
type Error struct {
	Kind       Kind
	Message    string
	Substatus  int           // 0 if none
	RetryAfter time.Duration // 0 if the server has no advice
}

// New formats a fault of the given kind.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// WithSubstatus sets the substatus and returns e.
func (e *Error) WithSubstatus(substatus int) *Error {
	e.Substatus = substatus
	return e
}

// WithRetryAfter sets the delay before a retry and returns e.
func (e *Error) WithRetryAfter(delay time.Duration) *Error {
	e.RetryAfter = delay
	return e
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the kind, for errors.Is.
func (e *Error) Unwrap() error { return e.Kind }

// From describes any error as a fault. The message is that of the whole chain.
func From(err error) *Error {
	described := Error{}
	if inner, ok := errors.AsType[*Error](err); ok {
		described = *inner
	} else if kind, ok := errors.AsType[Kind](err); ok {
		described.Kind = kind
	}
	described.Message = err.Error()
	return &described
}
