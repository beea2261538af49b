package client

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/internal/fault"
)

// Kind says what a caller can do about an error. Match it with errors.Is.
type Kind uint8

// The kinds of error.
const (
	ErrInternal           = Kind(fault.Internal)           // a defect or damaged data
	ErrInvalid            = Kind(fault.Invalid)            // the request is wrong, and would be wrong again
	ErrUnauthorized       = Kind(fault.Unauthorized)       // the key is unknown
	ErrForbidden          = Kind(fault.Forbidden)          // the key does not allow this
	ErrNotFound           = Kind(fault.NotFound)           // no such database, container or document
	ErrConflict           = Kind(fault.Conflict)           // the name or id is taken
	ErrPreconditionFailed = Kind(fault.PreconditionFailed) // the etag no longer matches
	ErrTooLarge           = Kind(fault.TooLarge)           // past a size limit
	ErrAborted            = Kind(fault.Aborted)            // another operation of the batch failed
	ErrGone               = Kind(fault.Gone)               // the feed no longer has this position
	ErrOverloaded         = Kind(fault.Overloaded)         // the node pushed back for as long as the client tried
	ErrUnavailable        = Kind(fault.Unavailable)        // no node could serve for as long as the client tried
	ErrDiskFull           = Kind(fault.DiskFull)           // the data disk has no room
	ErrOutcomeUnknown     = Kind(fault.OutcomeUnknown)     // the write may or may not have been applied
)

func (k Kind) Error() string { return fault.Kind(k).Error() }

// ErrClosed is the cause of the errors that follow [Client.Close].
var ErrClosed = errors.New("the client is closed")

// Error is the type of every error that comes from a node or from the way to it.
// If a context ended the call, errors.Is finds the context's error too.
type Error struct {
	Kind       Kind
	Message    string
	Substatus  int           // as in Cosmos DB; 0 if none
	RetryAfter time.Duration // 0 if the node gave no advice

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the kind, and the cause if there is one.
func (e *Error) Unwrap() []error {
	if e.cause == nil {
		return []error{e.Kind}
	}
	return []error{e.Kind, e.cause}
}

func newError(kind Kind, format string, args ...any) *Error {
	described := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: described.Error(), cause: errors.Unwrap(described)}
}

// errNoAnswer is for a request that may have reached the node.
func errNoAnswer(cause error) *Error { return newError(ErrOutcomeUnknown, "no answer came: %w", cause) }

func errNotSent(cause error) *Error {
	return newError(ErrUnavailable, "the request was not sent: %w", cause)
}

func errorFrom(described *pb.Error) *Error {
	return &Error{
		Kind: Kind(described.Kind), Message: described.Message, Substatus: int(described.Substatus),
		RetryAfter: time.Duration(described.RetryAfterMs) * time.Millisecond,
	}
}

// asError describes the error of a gRPC call.
func asError(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	failed := status.Convert(err)
	for _, detail := range failed.Details() {
		if described, ok := detail.(*pb.Error); ok {
			described.Message = failed.Message()
			return errorFrom(described)
		}
	}
	switch failed.Code() {
	case codes.Unavailable, codes.Canceled, codes.DeadlineExceeded:
		return errNoAnswer(errors.New(failed.Message()))
	case codes.ResourceExhausted:
		return newError(ErrTooLarge, "%s", failed.Message())
	}
	if strings.HasPrefix(failed.Message(), "grpc: error while marshaling") { // the library gives it no type
		return newError(ErrInvalid, "the request cannot be sent: %s", failed.Message())
	}
	return newError(ErrInternal, "%w", err)
}
