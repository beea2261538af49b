package connect

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/freshetdb/freshet/internal/fault"
)

var errSessionGone = errors.New("it has ended the session")

// failure describes the error of a call. It is fault.Invalid if Spark blames the statement or the values that it met.
func (c *Client) failure(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failed := status.Convert(err)
	var class, state string
	for _, detail := range failed.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			class, state = info.GetMetadata()["errorClass"], info.GetMetadata()["sqlState"]
		}
	}
	// What follows is about the statement that Spark was sent, which the user has not seen, or is a stack trace.
	message, _, _ := strings.Cut(failed.Message(), " SQLSTATE: ")
	message, _, _ = strings.Cut(message, "\n\tat ")
	switch code := failed.Code(); {
	case code == codes.Unauthenticated || code == codes.PermissionDenied:
		return fault.New(fault.Unavailable, "Spark at %s refuses this node (%s): check the token in --spark", c.address, message)
	case code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Unimplemented || code == codes.Canceled:
		return fault.New(fault.Unavailable, "Spark Connect does not answer at %s (%s): start it, or use the embedded engine", c.address, message)
	case strings.HasPrefix(class, "INVALID_HANDLE.SESSION"):
		return sessionGone{fault.New(fault.Unavailable, "Spark at %s has restarted or ended the session: run the query again", c.address)}
	case slices.Contains([]string{"PATH_NOT_FOUND", "DELTA_PATH_DOES_NOT_EXIST", "DELTA_MISSING_DELTA_TABLE", "DELTA_TABLE_NOT_FOUND"}, class):
		return fault.New(fault.Unavailable, "Spark cannot see a table's files, which must be shared with its driver and workers: %s", message)
	case slices.Contains([]string{"UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY", "DELTA_CONFIGURE_SPARK_SESSION_WITH_EXTENSION_AND_CATALOG"}, class):
		return fault.New(fault.Unavailable, "Spark at %s needs Delta Lake's jars, extension and catalog: %s", c.address, message)
	case len(state) > 2 && slices.Contains([]string{"0A", "21", "22", "42", "54", "P0"}, state[:2]):
		return fault.New(fault.Invalid, "Spark: %s", message)
	}
	return fault.New(fault.Unavailable, "the query failed on Spark: %s", message)
}

type sessionGone struct{ error }

func (e sessionGone) Unwrap() []error { return []error{e.error, errSessionGone} }
