package rpc

import (
	"errors"
	"fmt"
	"io"
	"time"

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
	ctx, lines := stream.Context(), &loadReader{handlers: h, stream: stream, unread: first.JsonLines}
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
	*handlers
	stream grpc.ClientStreamingServer[pb.LoadRequest, pb.LoadResponse]
	unread []byte
}

func (r *loadReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		part, err := r.receive()
		if err != nil {
			return 0, err
		}
		r.unread = part.JsonLines
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// receive gives up on a client that sends nothing. Only the handler's return interrupts the Recv that is left behind.
func (r *loadReader) receive() (*pb.LoadRequest, error) {
	part, received := new(pb.LoadRequest), make(chan error, 1)
	r.background.Go(func() { received <- r.stream.RecvMsg(part) })
	select {
	case err := <-received:
		return part, err
	case <-time.After(r.stallLimit):
		return nil, fmt.Errorf("the client sent nothing for %s", r.stallLimit)
	}
}
