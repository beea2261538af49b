package rpc_test

import (
	"context"
	"io"
	"runtime"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/freshetdb/freshet/api/auth"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/api/rpc"
)

func awaitCode(t *testing.T, want codes.Code, call func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if err := call(); status.Code(err) == want {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
}

func TestUnreadAnswersAreBoundedAndSpareSmallCalls(t *testing.T) {
	f := start(t)
	must(f.Write(f.ctx, upsert("large", 1<<20)))
	defer must(f.node.Service.ReserveAnswer(250 << 20))()
	page := &pb.ListRequest{Database: "shop", Container: "orders"}
	list := func() error { return errorOf(f.List(f.ctx, page)) }
	for range 20 {
		check(list()) // an answer that is read gives its room back
	}
	for _, end := range []string{"cancel", "disconnect"} {
		conn := must(grpc.NewClient(f.conn.Target(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(1<<16)))
		ctx, cancel := context.WithCancel(f.ctx)
		awaitCode(t, codes.ResourceExhausted, func() error {
			unread := must(conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, pb.Freshet_List_FullMethodName))
			check(unread.SendMsg(page))
			must(unread.Header())
			return list()
		})
		read := &pb.BatchRequest{Database: "shop", Container: "orders", Operations: []*pb.Operation{{Kind: pb.Operation_READ, Id: "large"}}}
		wantCode(t, errorOf(f.Batch(f.ctx, read)), codes.ResourceExhausted)
		must(f.Write(f.ctx, upsert("small", 0)))
		must(f.Read(f.ctx, &pb.ReadRequest{Database: "shop", Container: "orders", Id: "small"}))
		if end == "cancel" {
			cancel()
			awaitCode(t, codes.OK, list)
		}
		check(conn.Close())
		awaitCode(t, codes.OK, func() error { runtime.GC(); return list() })
		cancel()
	}
}

func (f *fixture) openLoad(ctx context.Context) grpc.ClientStreamingClient[pb.LoadRequest, pb.LoadResponse] {
	load := must(f.Load(ctx))
	check(load.Send(&pb.LoadRequest{Database: "shop", Container: "orders", Upsert: true}))
	return load
}

func TestIdleLoadsRefuseOnlyOtherLoads(t *testing.T) {
	f := start(t)
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	loadNothing := func() error { return errorOf(f.openLoad(f.ctx).CloseAndRecv()) }
	awaitCode(t, codes.ResourceExhausted, func() error { f.openLoad(ctx); return loadNothing() })
	must(f.Write(f.ctx, upsert("a", 1<<20)))
	cancel()
	awaitCode(t, codes.OK, loadNothing)
}

func TestAnIdleLoadIsEnded(t *testing.T) {
	f := start(t, func(s *rpc.Server) { s.SetStallLimit(10 * time.Millisecond) })
	wantCode(t, f.openLoad(f.ctx).RecvMsg(&pb.LoadResponse{}), codes.InvalidArgument)
}

func TestALoadEndsWithItsKey(t *testing.T) {
	f := start(t)
	admin := must(f.node.Service.Authenticate(t.Context(), "Bearer "+string(f.node.Key)))
	key := must(f.node.Service.CreateKey(admin, auth.Key{Name: "loader"}))
	load := f.openLoad(withKey(t.Context(), key.Secret))
	send := func(id string) {
		if err := load.Send(&pb.LoadRequest{JsonLines: append(upsert(id, 1<<20).Operation.Document, '\n')}); err != io.EOF { //nolint:errorlint // gRPC returns it bare
			check(err)
		}
	}
	read := func(id string) error {
		return errorOf(f.Read(f.ctx, &pb.ReadRequest{Database: "shop", Container: "orders", Id: id}))
	}
	send("before")
	awaitCode(t, codes.OK, func() error { return read("before") })
	check(f.node.Service.RevokeKey(admin, "loader"))
	send("after")
	if got := must(load.CloseAndRecv()); got.Lines != 1 || got.Stopped.GetKind() != pb.Error_UNAUTHORIZED {
		t.Errorf("got %v", got)
	}
	wantCode(t, read("after"), codes.NotFound)
}
