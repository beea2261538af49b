package rpc

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/api"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

func (h *handlers) Read(ctx context.Context, request *pb.ReadRequest) (*pb.Result, error) {
	ctx, err := h.beginRead(ctx, request.Consistency)
	if err != nil {
		return nil, err
	}
	defer h.endRead()
	result, err := h.read(ctx, request, nil)
	if err == nil {
		result.SessionToken = h.service.SessionToken()
	}
	return result, err
}

// read puts the document in room if it fits.
func (h *handlers) read(ctx context.Context, request *pb.ReadRequest, room []byte) (*pb.Result, error) {
	document, err := h.service.Read(ctx, nameOf(request), request.PartitionKey, request.Id)
	if err != nil {
		return nil, err
	}
	return resultOf(docstore.Found, &document, room), nil
}

func (h *handlers) List(ctx context.Context, request *pb.ListRequest) (*pb.Page, error) {
	ctx, err := h.beginRead(ctx, request.Consistency)
	if err != nil {
		return nil, err
	}
	defer h.endRead()
	_, page, err := h.service.List(ctx, nameOf(request), api.ScopeText{Key: request.PartitionKey},
		api.Paging{Continuation: request.Continuation, Limit: int(request.Limit)})
	if err != nil {
		return nil, err
	}
	response := &pb.Page{Continuation: page.Continuation, SessionToken: h.service.SessionToken()}
	for i := range page.Documents {
		response.Documents = append(response.Documents, resultOf(docstore.Found, &page.Documents[i], nil))
	}
	return response, nil
}

func (h *handlers) Write(ctx context.Context, request *pb.WriteRequest) (*pb.Result, error) {
	result, err := soleResult(h.write(ctx, batchOfOne(request)))
	if err == nil {
		result.SessionToken = h.service.SessionToken()
	}
	return result, err
}

func (h *handlers) Batch(ctx context.Context, request *pb.BatchRequest) (*pb.BatchResponse, error) {
	results, err := h.write(ctx, request)
	if err != nil {
		return nil, err
	}
	response := h.batchResponse(ctx, results)
	response.SessionToken = h.service.SessionToken()
	return response, nil
}

func (h *handlers) write(ctx context.Context, request *pb.BatchRequest) ([]docstore.Result, error) {
	return h.service.WriteTo(ctx, nameOf(request), func(c *docstore.Container) (docstore.Write, error) { return writeOf(c, request) })
}

func batchOfOne(request *pb.WriteRequest) *pb.BatchRequest {
	return &pb.BatchRequest{
		Database: request.Database, Container: request.Container, Operations: []*pb.Operation{request.Operation},
		RequestId: request.RequestId, ReturnDocuments: request.ReturnDocument,
	}
}

// writeOf translates a request. The numbers of modes, kinds and statuses are the same on the wire as in the store.
func writeOf(c *docstore.Container, request *pb.BatchRequest) (write docstore.Write, err error) {
	if _, known := pb.BatchRequest_Mode_name[int32(request.Mode)]; !known {
		return write, fault.New(fault.Invalid, "there is no batch mode %d", request.Mode)
	}
	write.Mode, write.OmitBodies = docstore.Mode(request.Mode), !request.ReturnDocuments
	if id := request.RequestId; id != nil {
		if len(id.Client) != len(write.Request.Client) || id.Seq == 0 {
			return write, fault.New(fault.Invalid, "a request id needs a client of %d random bytes and a seq from 1", len(write.Request.Client))
		}
		write.Request = docstore.RequestID{Client: [16]byte(id.Client), Seq: id.Seq, Oldest: id.Oldest, Age: time.Duration(id.AgeMicros) * time.Microsecond}
	}
	write.Operations = make([]docstore.Operation, len(request.Operations))
	for i, operation := range request.Operations {
		if write.Operations[i], err = operationOf(c, operation); err != nil {
			write.Operations[i].Invalid = err
		}
	}
	return write, nil
}

func operationOf(c *docstore.Container, operation *pb.Operation) (docstore.Operation, error) {
	kind := operation.GetKind()
	if _, known := pb.Operation_Kind_name[int32(kind)]; !known || kind == pb.Operation_KIND_UNSPECIFIED {
		return docstore.Operation{}, fault.New(fault.Invalid, "the operation's kind must be CREATE, UPSERT, REPLACE, DELETE, READ, ENSURE or PATCH")
	}
	key, err := c.Definition.Key.ParseKey(operation.PartitionKey)
	return docstore.Operation{Kind: docstore.OperationKind(kind), ID: operation.Id, Key: key, Body: operation.Document, IfMatch: operation.IfMatch}, err
}

func resultOf(status docstore.Status, document *docstore.Document, room []byte) *pb.Result {
	result := &pb.Result{Status: pb.Result_Status(status)}
	if status != docstore.Deleted {
		result.Etag = document.ETag()
	}
	if document.Body != nil {
		result.Document = document.AppendJSON(room[:0])
	}
	return result
}

func soleResult(results []docstore.Result, err error) (*pb.Result, error) {
	if err != nil {
		return nil, err
	}
	if err := results[0].Err; err != nil {
		return nil, err
	}
	return resultOf(results[0].Status, &results[0].Document, nil), nil
}

func (h *handlers) batchResponse(ctx context.Context, results []docstore.Result) *pb.BatchResponse {
	response := &pb.BatchResponse{Results: make([]*pb.Result, len(results))}
	for i := range results {
		if result := &results[i]; result.Err != nil {
			response.Results[i] = &pb.Result{Error: h.describe(ctx, result.Err)}
		} else {
			response.Results[i] = resultOf(result.Status, &result.Document, nil)
		}
	}
	return response
}
