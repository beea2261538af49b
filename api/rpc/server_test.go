package rpc_test

import (
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/rpc"
	"github.com/freshetdb/freshet/internal/fault"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// fixture is a server of its own over a node that has the container shop.orders.
type fixture struct {
	pb.FreshetClient
	ctx    context.Context // with the key
	conn   *grpc.ClientConn
	node   *node.Node
	server *rpc.Server
}

func withKey(ctx context.Context, key auth.Secret) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+string(key))
}

func start(t *testing.T, adjust ...func(*rpc.Server)) *fixture {
	f := &fixture{node: nodetest.Start(t, node.Config{})}
	f.server = rpc.New(f.node.Service, nil, slog.New(slog.NewTextHandler(t.Output(), nil)))
	for _, apply := range adjust {
		apply(f.server)
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { check(f.server.Serve(listener)) }()
	f.conn = must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(1<<16)))
	t.Cleanup(func() {
		check(f.conn.Close())
		f.server.Stop(time.Minute)
	})
	f.FreshetClient, f.ctx = pb.NewFreshetClient(f.conn), withKey(t.Context(), f.node.Key)
	must(f.CreateDatabase(f.ctx, &pb.DatabaseRequest{Database: "shop"}))
	must(f.CreateContainer(f.ctx, &pb.CreateContainerRequest{Database: "shop", Definition: `{"id":"orders"}`}))
	return f
}

func upsert(id string, padding int) *pb.WriteRequest {
	document := `{"id":"` + id + `","text":"` + strings.Repeat("x", padding) + `"}`
	return &pb.WriteRequest{Database: "shop", Container: "orders", Operation: &pb.Operation{Kind: pb.Operation_UPSERT, Document: []byte(document)}}
}

func wantCode(t *testing.T, err error, want codes.Code) {
	t.Helper()
	if status.Code(err) != want {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestEveryMethodNeedsTheKey(t *testing.T) {
	f := start(t)
	methods := []string{grpc_reflection_v1.ServerReflection_ServerReflectionInfo_FullMethodName}
	described := pb.File_freshet_v1_freshet_proto.Services().Get(0)
	for i := range described.Methods().Len() {
		methods = append(methods, "/"+string(described.FullName())+"/"+string(described.Methods().Get(i).Name()))
	}
	for _, method := range methods {
		for _, ctx := range []context.Context{t.Context(), withKey(t.Context(), "d3Jvbmc=")} {
			// No message is sent: the refusal must not wait for one.
			stream := must(f.conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method))
			if err := stream.RecvMsg(&pb.Empty{}); status.Code(err) != codes.Unauthenticated {
				t.Errorf("%s: %v", method, err)
			}
		}
	}
	reflection := must(grpc_reflection_v1.NewServerReflectionClient(f.conn).ServerReflectionInfo(f.ctx))
	check(reflection.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}))
	if listed := must(reflection.Recv()).String(); !strings.Contains(listed, string(described.FullName())) {
		t.Errorf("reflection lists %s", listed)
	}
}

func TestStopEndsStreamsThatHaveNoEnd(t *testing.T) {
	f := start(t)
	health := grpc_health_v1.NewHealthClient(f.conn)
	watch := must(health.Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{}))
	for _, state := range []*grpc_health_v1.HealthCheckResponse{must(watch.Recv()), must(health.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}))} {
		if state.Status != grpc_health_v1.HealthCheckResponse_SERVING {
			t.Errorf("health is %v", state)
		}
	}
	feed := must(f.Feed(f.ctx, &pb.FeedRequest{Database: "shop", Container: "orders", Follow: true}))
	must(feed.Recv())
	pipeline := must(f.Pipeline(f.ctx))
	check(pipeline.Send(calls(readCall("a", nil))))
	must(pipeline.Recv())

	f.server.Stop(time.Hour)
	if state := must(watch.Recv()).Status; state != grpc_health_v1.HealthCheckResponse_NOT_SERVING {
		t.Errorf("health is %v", state)
	}
	wantCode(t, errorOf(pipeline.Recv()), codes.Unavailable)
	var err error
	for err == nil {
		_, err = feed.Recv()
	}
	wantCode(t, err, codes.Unavailable)
}

func TestStopCutsOffWhatOutlastsTheGrace(t *testing.T) {
	f := start(t)
	rows := must(f.Query(f.ctx, &pb.QueryRequest{Sql: "SELECT * FROM range(1000000000)"}))
	must(rows.Recv())
	f.server.Stop(time.Millisecond)
	var err error
	for err == nil {
		_, err = rows.Recv()
	}
	wantCode(t, err, codes.Unavailable)
}

// takeAllMemory reserves what is left of the node's request memory.
func (f *fixture) takeAllMemory() (taken int64) {
	for size := int64(1 << 40); size > 0; size /= 2 {
		if f.node.Service.Reserve(size) == nil {
			taken += size
		}
	}
	return taken
}

func TestOverloadIsRetryableWithADelay(t *testing.T) {
	f := start(t)
	taken := f.takeAllMemory()
	_, err := f.Write(f.ctx, upsert("a", 0))
	wantCode(t, err, codes.ResourceExhausted)
	details := status.Convert(err).Details()
	if len(details) != 2 || details[0].(*pb.Error).Kind != pb.Error_OVERLOADED || details[1].(*errdetails.RetryInfo).RetryDelay.AsDuration() <= 0 {
		t.Errorf("the details are %v", details)
	}
	pipeline := must(f.Pipeline(f.ctx))
	check(pipeline.Send(calls(writeCall(upsert("a", 0)))))
	if got := must(pipeline.Recv()).Answers[0].GetError(); got.GetKind() != pb.Error_OVERLOADED || got.RetryAfterMs <= 0 {
		t.Errorf("got %v", got)
	}
	f.node.Service.Release(taken)
	check(pipeline.Send(calls(writeCall(upsert("a", 0)))))
	if got := must(pipeline.Recv()).Answers[0]; got.GetResult().GetStatus() != pb.Result_CREATED {
		t.Errorf("got %v", got)
	}
}

func TestErrorKindsHaveTheNumbersOfFaults(t *testing.T) {
	for kind := fault.Invalid; !strings.HasPrefix(kind.Error(), "fault "); kind++ {
		if name := strings.ReplaceAll(strings.ToLower(pb.Error_Kind(kind).String()), "_", " "); !strings.HasPrefix(kind.Error(), name) {
			t.Errorf("%q travels as %q", kind, name)
		}
	}
}

func TestLoadJoinsItsParts(t *testing.T) {
	f := start(t)
	load := must(f.Load(f.ctx))
	check(load.Send(&pb.LoadRequest{Database: "shop", Container: "orders", KeepGoing: true}))
	for _, part := range []string{`{"id":"a"}` + "\n" + `{"i`, "", `d":"b"}` + "\n[]\n", `{"id":"a"}`} {
		check(load.Send(&pb.LoadRequest{JsonLines: []byte(part)}))
	}
	got := must(load.CloseAndRecv())
	got.Failures[0].Error.Message = ""
	want := &pb.LoadResponse{Lines: 4, Created: 2, Unchanged: 1, Failures: []*pb.LoadResponse_Failure{{Line: 3, Error: &pb.Error{Kind: pb.Error_INVALID}}}}
	if !proto.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if schema := must(f.GetSchema(f.ctx, &pb.ContainerRequest{Database: "shop", Container: "orders"})); !strings.Contains(schema.Json, `"columns"`) {
		t.Errorf("got %v", schema)
	}
}

func TestALargeResultFitsTheDefaultLimitOfClients(t *testing.T) {
	f := start(t)
	rows := must(f.Query(f.ctx, &pb.QueryRequest{Sql: "SELECT repeat('x', 6000000)"}))
	var size int
	var stats *pb.QueryResponse_Stats
	for part, err := rows.Recv(); !errors.Is(err, io.EOF); part, err = rows.Recv() {
		check(err)
		size, stats = size+len(part.Data), part.Stats
	}
	if size < 6_000_000 || stats.GetRows() != 1 {
		t.Errorf("got %d bytes and %v", size, stats)
	}
}
