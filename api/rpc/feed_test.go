package rpc_test

import (
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/freshetdb/freshet/api/auth"
	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

func TestARevokedKeyGetsNoLaterChange(t *testing.T) {
	f := start(t)
	admin := must(f.node.Service.Authenticate(t.Context(), "Bearer "+string(f.node.Key)))
	for _, group := range []string{"", "billing"} {
		key := must(f.node.Service.CreateKey(admin, auth.Key{Name: "subscriber", Database: "shop"}))
		request := &pb.FeedRequest{Database: "shop", Container: "orders", Start: "now", Follow: true, Group: group}
		stream := must(f.Feed(withKey(t.Context(), key.Secret), request))
		message, err := stream.Recv()
		check(err)
		check(f.node.Service.RevokeKey(admin, "subscriber"))
		must(f.Write(f.ctx, upsert("secret", 0)))
		for ; err == nil; message, err = stream.Recv() {
			if len(message.Changes) > 0 {
				t.Fatalf("got %v", message)
			}
		}
		wantCode(t, err, codes.Unauthenticated)
	}
}
