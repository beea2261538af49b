package rpc

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

func codeOf(err error) codes.Code {
	switch {
	case errors.Is(err, query.ErrCancelled):
		return codes.Canceled
	case errors.Is(err, query.ErrTimeLimit):
		return codes.DeadlineExceeded
	}
	switch fault.From(err).Kind {
	case fault.Invalid, fault.TooLarge:
		return codes.InvalidArgument
	case fault.Unauthorized:
		return codes.Unauthenticated
	case fault.Forbidden:
		return codes.PermissionDenied
	case fault.NotFound:
		return codes.NotFound
	case fault.Conflict:
		return codes.AlreadyExists
	case fault.PreconditionFailed:
		return codes.FailedPrecondition
	case fault.Aborted:
		return codes.Aborted
	case fault.Gone:
		return codes.OutOfRange
	case fault.Overloaded, fault.DiskFull:
		return codes.ResourceExhausted
	case fault.Unavailable:
		return codes.Unavailable
	case fault.OutcomeUnknown:
		return codes.Unknown // not Unavailable, which gRPC's retry policies take for safe to repeat
	default:
		return codes.Internal
	}
}

// describe turns an error into its message, and logs it if it is a defect.
func (h *handlers) describe(ctx context.Context, err error) *pb.Error {
	failure := fault.From(err)
	if failure.Kind == fault.Internal && ctx.Err() == nil {
		method, _ := grpc.Method(ctx)
		h.logger.Error("request failed", "method", method, "error", err)
	}
	return &pb.Error{
		Kind:         pb.Error_Kind(failure.Kind),
		Message:      strings.ToValidUTF8(failure.Message, "\uFFFD"),
		Substatus:    int32(failure.Substatus),
		RetryAfterMs: failure.RetryAfter.Milliseconds(),
	}
}

// status turns the error of a whole call into a status with details. The library's own errors stay as they are.
func (h *handlers) status(ctx context.Context, err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	failure := fault.From(err)
	if failure.Kind == fault.Internal && ctx.Err() != nil {
		return status.FromContextError(ctx.Err()).Err()
	}
	described := h.describe(ctx, err)
	plain := status.New(codeOf(err), described.Message)
	described.Message = "" // clients limit the size of trailers
	details := []protoadapt.MessageV1{described}
	if failure.RetryAfter > 0 {
		details = append(details, &errdetails.RetryInfo{RetryDelay: durationpb.New(failure.RetryAfter)})
	}
	detailed, err := plain.WithDetails(details...)
	if err != nil {
		return err
	}
	return detailed.Err()
}
