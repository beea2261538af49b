package rpc_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/rpc"
)

func readCall(id string, consistency *pb.Consistency) *pb.Call {
	return &pb.Call{Request: &pb.Call_Read{Read: &pb.ReadRequest{Database: "shop", Container: "orders", Id: id, Consistency: consistency}}}
}

func writeCall(request *pb.WriteRequest) *pb.Call {
	return &pb.Call{Request: &pb.Call_Write{Write: request}}
}

// calls tags each call with its position.
func calls(all ...*pb.Call) *pb.Calls {
	for i, call := range all {
		call.Tag = uint64(i)
	}
	return &pb.Calls{Calls: all}
}

// exchange sends one message, closes its side, and returns the answers by tag.
func (f *fixture) exchange(ctx context.Context, t *testing.T, message *pb.Calls) []*pb.Answer {
	pipeline := must(f.Pipeline(ctx))
	check(pipeline.Send(message))
	check(pipeline.CloseSend())
	answers := make([]*pb.Answer, len(message.Calls))
	for received, err := pipeline.Recv(); !errors.Is(err, io.EOF); received, err = pipeline.Recv() {
		check(err)
		for _, answer := range received.Answers {
			if answers[answer.Tag] != nil {
				t.Errorf("call %d was answered twice", answer.Tag)
			}
			answers[answer.Tag] = answer
		}
	}
	if missing := slices.Index(answers, nil); missing >= 0 {
		t.Fatalf("call %d was not answered", missing)
	}
	return answers
}

func TestAMessageLargerThanTheBudgetIsAnsweredWhole(t *testing.T) {
	f := start(t)
	must(f.Write(f.ctx, upsert("a", 0)))
	var all []*pb.Call
	for n := range 10_000 {
		all = append(all, readCall("a", nil), writeCall(upsert(strconv.Itoa(n), 0)))
	}
	for i, answer := range f.exchange(f.ctx, t, calls(all...)) {
		if want := []pb.Result_Status{pb.Result_FOUND, pb.Result_CREATED}[i%2]; answer.GetResult().GetStatus() != want {
			t.Fatalf("got %v", answer)
		}
	}
}

func TestMalformedCallsFailAlone(t *testing.T) {
	f := start(t)
	unnamed, wrapped := upsert("a", 0), upsert("a", 0)
	unnamed.RequestId, wrapped.Operation.Kind = &pb.RequestId{Client: []byte("short"), Seq: 1}, 256+pb.Operation_UPSERT
	batch := &pb.BatchRequest{Database: "shop", Container: "orders", Operations: []*pb.Operation{upsert("a", 0).Operation}, Mode: 9}
	answers := f.exchange(f.ctx, t, calls(
		writeCall(upsert("a", 0)), &pb.Call{}, writeCall(unnamed), writeCall(wrapped), writeCall(&pb.WriteRequest{Database: "shop", Container: "orders"}),
		&pb.Call{Request: &pb.Call_Batch{Batch: batch}}, readCall("a", &pb.Consistency{Level: "Session", SessionToken: "?"}),
	))
	for i, answer := range answers {
		if refused := answer.GetError().GetKind() == pb.Error_INVALID; refused != (i > 0) {
			t.Errorf("got %v", answer)
		}
	}
}

func TestAnOpenStreamObeysTheLimitsOfItsKey(t *testing.T) {
	f := start(t)
	admin := must(f.node.Service.Authenticate(t.Context(), "Bearer "+string(f.node.Key)))
	key := must(f.node.Service.CreateKey(admin, auth.Key{Name: "reader", ReadOnly: true}))
	pipeline := must(f.Pipeline(withKey(t.Context(), key.Secret)))
	wantKind := func(call *pb.Call, want pb.Error_Kind) {
		t.Helper()
		check(pipeline.Send(calls(call)))
		if got := must(pipeline.Recv()).Answers[0]; got.GetError().GetKind() != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	wantKind(writeCall(upsert("a", 0)), pb.Error_FORBIDDEN)
	wantKind(readCall("a", nil), pb.Error_NOT_FOUND)
	check(f.node.Service.RevokeKey(admin, "reader"))
	wantKind(readCall("a", nil), pb.Error_UNAUTHORIZED)
}

func TestASlowBarrierOrWriteHoldsUpNoOtherCall(t *testing.T) {
	f := start(t)
	must(f.Write(f.ctx, upsert("a", 0)))
	pipeline := must(f.Pipeline(f.ctx))
	check(nodetest.Start(t, node.Config{Join: f.node.URL, Key: f.node.Key}).Close()) // which leaves no majority
	lost := upsert("b", 0)
	lost.Container = "missing"
	check(pipeline.Send(calls(readCall("a", nil), writeCall(upsert("b", 0)), writeCall(lost), readCall("a", &pb.Consistency{Level: "Eventual"}))))
	if first := must(pipeline.Recv()).Answers; len(first) != 1 || first[0].Tag != 3 || first[0].GetResult() == nil {
		t.Errorf("got %v", first)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAClientThatDoesNotReadHoldsLittleAndNotForEver(t *testing.T) {
	f := start(t, func(s *rpc.Server) { s.SetStallLimit(time.Second) })
	must(f.Write(f.ctx, upsert("large", 1<<20)))
	free := f.takeAllMemory()
	f.node.Service.Release(free)

	batch := &pb.BatchRequest{Database: "shop", Container: "orders", Operations: []*pb.Operation{{Kind: pb.Operation_READ, Id: "large"}}}
	var all []*pb.Call
	for range 1000 { // whose answers have 2 GB
		all = append(all, readCall("large", nil), &pb.Call{Request: &pb.Call_Batch{Batch: batch}})
	}
	before, pipeline := liveHeap(), must(f.Pipeline(f.ctx))
	check(pipeline.Send(calls(all...)))
	for held, wasHeld := false, false; held || !wasHeld; time.Sleep(50 * time.Millisecond) {
		if grown := liveHeap() - before; grown > 64<<20+int64(runtime.GOMAXPROCS(0))*2<<20 {
			t.Fatalf("the heap grew by %d MB", grown>>20)
		}
		if held = f.node.Service.Reserve(free) != nil; !held {
			f.node.Service.Release(free)
		}
		wasHeld = wasHeld || held
	}
	must(f.Write(f.ctx, upsert("other", 0)))
	var err error
	for err == nil {
		_, err = pipeline.Recv()
	}
	wantCode(t, err, codes.Unknown)
}
