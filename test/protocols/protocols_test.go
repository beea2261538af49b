package protocols

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/grpc/status"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/suite"
)

// protocol makes a call, and gives its answer in the stream's form.
type protocol func(*pb.Call) *pb.Answer

func overStream(ctx context.Context, rpc pb.FreshetClient) protocol {
	stream := must(rpc.Pipeline(ctx))
	return func(call *pb.Call) *pb.Answer {
		check(stream.Send(&pb.Calls{Calls: []*pb.Call{call}}))
		return must(stream.Recv()).Answers[0]
	}
}

func overUnary(ctx context.Context, rpc pb.FreshetClient) protocol {
	return func(call *pb.Call) *pb.Answer {
		var result pb.Answer_Result
		var batch pb.Answer_Batch
		answer := &pb.Answer{Response: &result}
		var err error
		switch request := call.Request.(type) {
		case *pb.Call_Read:
			result.Result, err = rpc.Read(ctx, request.Read)
		case *pb.Call_Write:
			result.Result, err = rpc.Write(ctx, request.Write)
		case *pb.Call_Batch:
			answer.Response = &batch
			batch.Batch, err = rpc.Batch(ctx, request.Batch)
		}
		if err != nil {
			failure := status.Convert(err).Details()[0].(*pb.Error)
			failure.Message, answer.Response = status.Convert(err).Message(), &pb.Answer_Error{Error: failure}
		}
		return answer
	}
}

func overREST(ctx context.Context, rest *restclient.Client) protocol {
	return func(call *pb.Call) *pb.Answer {
		r := restRequestOf(call)
		response, err := rest.Do(ctx, r.method, r.path, r.header, strings.NewReader(r.body))
		if err != nil {
			failure := fault.From(err)
			return &pb.Answer{Response: &pb.Answer_Error{Error: &pb.Error{Kind: pb.Error_Kind(failure.Kind), Message: failure.Message, Substatus: int32(failure.Substatus)}}}
		}
		defer response.Body.Close()
		body := must(io.ReadAll(response.Body))
		if call.GetBatch() == nil {
			result := restResult{StatusCode: response.StatusCode, ETag: response.Header.Get("Etag"), ResourceBody: body}
			return &pb.Answer{Response: &pb.Answer_Result{Result: result.translate(cmp.Or(call.GetWrite().GetOperation().GetKind(), pb.Operation_READ))}}
		}
		var results []restResult
		check(json.Unmarshal(body, &results))
		batch := &pb.BatchResponse{}
		for i, result := range results {
			batch.Results = append(batch.Results, result.translate(call.GetBatch().Operations[i].Kind))
		}
		return &pb.Answer{Response: &pb.Answer_Batch{Batch: batch}}
	}
}

type restRequest struct {
	method, path, body string
	header             http.Header
}

func restRequestOf(call *pb.Call) restRequest {
	if read := call.GetRead(); read != nil {
		return restRequest{
			method: http.MethodGet, path: restclient.ContainerPath(read.Database, read.Container) + "/docs/" + url.PathEscape(read.Id),
			header: suite.Header(wire.HeaderPartitionKey, read.PartitionKey, "X-Ms-Consistency-Level", read.Consistency.GetLevel()),
		}
	}
	if batch := call.GetBatch(); batch != nil {
		var operations []string
		for _, op := range batch.Operations {
			head := must(json.Marshal(map[string]string{"operationType": op.Kind.String(), "id": op.Id, "ifMatch": op.IfMatch, "partitionKey": op.PartitionKey}))
			operations = append(operations, `{"resourceBody":`+cmp.Or(string(op.Document), "null")+","+string(head[1:]))
		}
		return restRequest{
			method: http.MethodPost, path: restclient.ContainerPath(batch.Database, batch.Container) + "/docs", body: "[" + strings.Join(operations, ",") + "]",
			header: suite.Header(wire.HeaderIsBatch, "true", wire.HeaderBatchAtomic, strconv.FormatBool(batch.Mode == pb.BatchRequest_ATOMIC),
				wire.HeaderBatchContinue, strconv.FormatBool(batch.Mode == pb.BatchRequest_INDEPENDENT)),
		}
	}
	write, op := call.GetWrite(), call.GetWrite().Operation
	r := restRequest{
		method: http.MethodPost, path: restclient.ContainerPath(write.Database, write.Container) + "/docs", body: string(op.Document),
		header: suite.Header(wire.HeaderPartitionKey, op.PartitionKey, "If-Match", op.IfMatch, wire.HeaderIsUpsert, strconv.FormatBool(op.Kind == pb.Operation_UPSERT)),
	}
	if method, named := map[pb.Operation_Kind]string{pb.Operation_REPLACE: http.MethodPut, pb.Operation_DELETE: http.MethodDelete}[op.Kind]; named {
		r.method, r.path = method, r.path+"/"+url.PathEscape(op.Id)
	}
	if !write.ReturnDocument {
		r.header.Set("Prefer", "return=minimal")
	}
	return r
}

type restResult struct {
	StatusCode    int
	SubStatusCode int32
	ETag, Message string
	ResourceBody  json.RawMessage
}

func (r restResult) translate(kind pb.Operation_Kind) *pb.Result {
	result := &pb.Result{Etag: r.ETag, Document: r.ResourceBody}
	switch {
	case r.StatusCode >= http.StatusBadRequest:
		result.Error = &pb.Error{Kind: pb.Error_Kind(wire.Kind(r.StatusCode)), Message: r.Message, Substatus: r.SubStatusCode}
	case r.StatusCode == http.StatusCreated:
		result.Status = pb.Result_CREATED
	case r.StatusCode == http.StatusNoContent:
		result.Status = pb.Result_DELETED
	case kind == pb.Operation_READ:
		result.Status = pb.Result_FOUND
	default:
		result.Status = pb.Result_REPLACED
	}
	return result
}
