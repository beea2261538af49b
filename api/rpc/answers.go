package rpc

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/freshetdb/freshet/api"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/document"
)

// maxLoadingReads bounds the unary reads that hold documents which are not yet accounted for.
const maxLoadingReads = 16

// withinMemory accounts for a unary call's request while it is handled, and for a large answer until it is sent.
func (h *handlers) withinMemory(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	size := int64(proto.Size(request.(proto.Message)))
	if err := h.service.Reserve(size); err != nil {
		return nil, err
	}
	defer h.service.Release(size)
	answer := sync.OnceValues(func() (any, error) { return handle(ctx, request) })
	var answerSize int64
	switch request := request.(type) {
	case *pb.ReadRequest, *pb.ListRequest:
		response, err := answer()
		if err != nil {
			return nil, err
		}
		answerSize = int64(proto.Size(response.(proto.Message)))
	// A write cannot be refused afterwards, so it reserves for what it may return.
	case *pb.WriteRequest:
		answerSize = mayReturn(batchOfOne(request), size)
	case *pb.BatchRequest:
		answerSize = mayReturn(request, size)
	}
	if answerSize <= api.SmallAnswerBytes {
		return answer()
	}
	release, err := h.service.ReserveAnswer(answerSize)
	if err != nil {
		return nil, err
	}
	response, err := answer()
	if err != nil {
		release()
		return nil, err
	}
	return encodeReserved(response.(proto.Message), release)
}

func mayReturn(request *pb.BatchRequest, requestSize int64) (size int64) {
	if request.ReturnDocuments {
		size = requestSize + patchedBytes(request.Operations)
	}
	if slices.ContainsFunc(request.Operations, isRead) {
		size += docstore.MaxPageBytes
	}
	return size
}

// patchedBytes bounds the documents that the patches among the operations lead to.
func patchedBytes(operations []*pb.Operation) (size int64) {
	for _, operation := range operations {
		if operation.GetKind() == pb.Operation_PATCH {
			size += document.MaxBytes
		}
	}
	return min(size, docstore.MaxPatchedBytes+document.MaxBytes)
}

func isRead(operation *pb.Operation) bool { return operation.GetKind() == pb.Operation_READ }

// beginRead waits until the node is as fresh as a unary read asks, and then for its turn to load documents.
// In the context that it returns the service waits no more. The caller calls endRead.
func (h *handlers) beginRead(ctx context.Context, consistency *pb.Consistency) (context.Context, error) {
	if err := h.awaitFresh(ctx, consistency); err != nil {
		return nil, err
	}
	h.loading <- struct{}{}
	return asIs(ctx), nil
}

func (h *handlers) endRead() { <-h.loading }

func (h *handlers) awaitFresh(ctx context.Context, consistency *pb.Consistency) error {
	ctx, err := asFresh(ctx, consistency)
	if err == nil {
		_, err = h.service.View(ctx)
	}
	return err
}

// encodeReserved returns the answer in a buffer that ends the reservation when gRPC is done with it, which may be
// long after the handler has returned.
func encodeReserved(response proto.Message, release func()) (any, error) {
	encoded, err := proto.Marshal(response)
	if err != nil || mem.IsBelowBufferPoolingThreshold(cap(encoded)) {
		release()
		return response, err
	}
	release = sync.OnceFunc(release)
	// What is queued on a connection that breaks is left to the collector.
	runtime.AddCleanup(&encoded[0], func(release func()) { release() }, release)
	return mem.NewBuffer(&encoded, releaseOnPut{release: release}), nil
}

type releaseOnPut struct {
	mem.NopBufferPool
	release func()
}

func (r releaseOnPut) Put(*[]byte) { r.release() }

// codec sends a buffer as it is.
type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	if encoded, ok := message.(mem.Buffer); ok {
		return mem.BufferSlice{encoded}, nil
	}
	return c.CodecV2.Marshal(message)
}
