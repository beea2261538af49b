package rpc

import (
	"errors"
	"io"

	"google.golang.org/grpc"

	"github.com/freshetdb/freshet/api/importer/bulk"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

func (h *handlers) Load(stream grpc.ClientStreamingServer[pb.LoadRequest, pb.LoadResponse]) error {
	first, err := stream.Recv()
	if errors.Is(err, io.EOF) {
		return fault.New(fault.Invalid, "a load needs a first message that names the container")
	} else if err != nil {
		return err
	}
	ctx, lines := stream.Context(), &loadReader{stream: stream, unread: first.JsonLines}
	result, err := h.service.Import(ctx, nameOf(first), lines, bulk.Mode{Upsert: first.Upsert, KeepGoing: first.KeepGoing})
	if err != nil {
		return err
	}
	describe := func(failure bulk.Failure) *pb.Error {
		return h.describe(ctx, &fault.Error{Kind: wire.Kind(failure.Status), Message: failure.Message})
	}
	response := &pb.LoadResponse{Lines: int64(result.Lines), Created: result.Created, Replaced: result.Replaced, Unchanged: result.Unchanged}
	for _, failure := range result.Failures {
		response.Failures = append(response.Failures, &pb.LoadResponse_Failure{Line: int64(failure.Line), Error: describe(failure)})
	}
	if result.Stopped != nil {
		response.Stopped = describe(*result.Stopped)
	}
	return stream.SendAndClose(response)
}

// loadReader joins the parts of a load.
type loadReader struct {
	stream grpc.ClientStreamingServer[pb.LoadRequest, pb.LoadResponse]
	unread []byte
}

func (r *loadReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		part, err := r.stream.Recv()
		if err != nil {
			return 0, err
		}
		r.unread = part.JsonLines
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
