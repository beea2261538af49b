package rpc_test

import (
	"bytes"
	"testing"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

func TestARetriedIncrementAppliesOnce(t *testing.T) {
	f := start(t)
	must(f.Write(f.ctx, upsert("a", 0)))
	for _, attempt := range []struct {
		seq  uint64
		want string
	}{{1, `"count":5,`}, {1, `"count":5,`}, {2, `"count":10,`}, {1, `"count":5,`}, {3, `"count":15,`}} {
		result := must(f.Write(f.ctx, &pb.WriteRequest{
			Database: "shop", Container: "orders", ReturnDocument: true, RequestId: &pb.RequestId{Client: make([]byte, 16), Seq: attempt.seq},
			Operation: &pb.Operation{Kind: pb.Operation_PATCH, Id: "a", Document: []byte(`[{"op":"incr","path":"/count","value":5}]`)},
		}))
		if !bytes.Contains(result.Document, []byte(attempt.want)) {
			t.Fatalf("request %d gave %s; want %s", attempt.seq, result.Document, attempt.want)
		}
	}
}
