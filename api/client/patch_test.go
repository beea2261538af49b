package client_test

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/internal/expect"
)

func TestPatch(t *testing.T) {
	_, orders := open[json.RawMessage](t)
	ctx := t.Context()
	must(orders.Create(ctx, []byte(`{"id":"a","tags":["x"],"old":1,"gone":2}`)))
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() { must(orders.Patch(ctx, "a", new(client.Patch).Increment("/n", 1))) })
	}
	writers.Wait()

	patch := &client.Patch{Condition: "FROM c WHERE c.n = 20"}
	patch.Add("/tags/0", "w").Set("/none", nil).Replace("/n", 0).Move("/old", "/new").Remove("/gone")
	const want = `{"id":"a","tags":["w","x"],"n":0,"none":null,"new":1,"_rid"`
	if got := must(orders.Patch(ctx, "a", patch, client.ReturnDocument())); !strings.HasPrefix(string(got.Value), want) {
		t.Fatalf("got %s", got.Value)
	}
	expect.ErrorIs(t, errorOf(orders.Patch(ctx, "a", patch)), client.ErrPreconditionFailed)
	expect.ErrorIs(t, errorOf(orders.Patch(ctx, "b", patch)), client.ErrNotFound)
	expect.ErrorIs(t, errorOf(orders.Patch(ctx, "a", new(client.Patch))), client.ErrInvalid)

	var batch client.Batch[json.RawMessage]
	batch.Patch("a", new(client.Patch).Increment("/n", 7))
	batch.Read("a")
	if got := must(orders.Commit(ctx, &batch))[1].Value; !strings.Contains(string(got), `"n":7`) {
		t.Fatalf("got %s", got)
	}
}
