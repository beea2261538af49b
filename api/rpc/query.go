package rpc

import (
	"bufio"
	"slices"

	"google.golang.org/grpc"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/encode"
)

const (
	minPartBytes = 32 << 10 // the encoders write many small pieces
	maxPartBytes = 1 << 20  // well within what gRPC clients accept by default
)

func (h *handlers) Query(request *pb.QueryRequest, stream grpc.ServerStreamingServer[pb.QueryResponse]) error {
	write := encode.Arrow
	if request.Format == pb.QueryRequest_JSON {
		write = encode.JSON
	} else if request.Format != pb.QueryRequest_ARROW {
		return fault.New(fault.Invalid, "the format must be ARROW or JSON")
	}
	ctx, err := asFresh(stream.Context(), request.Consistency)
	if err != nil {
		return err
	}
	result, err := h.service.SQL(ctx, wire.SQLRequest{
		SQL: request.Sql, Params: []byte(request.Params), Engine: request.Engine, Database: request.Database, Via: "grpc",
	})
	if err != nil {
		return err
	}
	defer result.Close()
	parts := bufio.NewWriterSize(partWriter{stream}, minPartBytes)
	if err := write(parts, result); err != nil {
		return err
	}
	if err := parts.Flush(); err != nil {
		return err
	}
	stats := result.Stats()
	return stream.Send(&pb.QueryResponse{SessionToken: h.service.SessionToken(), Stats: &pb.QueryResponse_Stats{
		ElapsedMs: stats.ElapsedMs, Rows: stats.Rows, FilesRead: int64(stats.FilesRead), FilesSkipped: int64(stats.FilesSkipped),
		BytesRead: stats.BytesRead, BytesSkipped: stats.BytesSkipped,
	}})
}

// partWriter sends what it is given as the parts of a result.
type partWriter struct {
	stream grpc.ServerStreamingServer[pb.QueryResponse]
}

func (w partWriter) Write(data []byte) (int, error) {
	for part := range slices.Chunk(data, maxPartBytes) {
		if err := w.stream.Send(&pb.QueryResponse{Data: part}); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}
