package rest_test

import (
	"net/http"
	"testing"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/docstore"
)

// Making the container again after it has been looked up gives what a follower sees while it lags.
func TestAWriteReachesAContainerThatTheNodeDidNotKnowYet(t *testing.T) {
	e := startShop(t)
	ctx, err := e.node.Service.Authenticate(t.Context(), "Bearer "+string(e.node.Key))
	if err != nil {
		t.Fatal(err)
	}
	// The old definition passes the first write on to the log, and refuses the second.
	for _, next := range []struct{ path, key string }{{"/id", `["1"]`}, {"/k", `["a"]`}} {
		lagging := true
		results, err := e.node.Service.WriteTo(ctx, api.Name{Database: "shop", Container: "orders"}, func(c *docstore.Container) (docstore.Write, error) {
			if lagging {
				e.want(http.StatusNoContent, "DELETE", "/dbs/shop/colls/orders", "")
				e.want(http.StatusCreated, "POST", "/dbs/shop/colls", `{"id":"orders","partitionKey":{"paths":["`+next.path+`"]}}`)
			}
			lagging = false
			key, err := c.Definition.Key.ParseKey(next.key)
			return docstore.Write{Operations: []docstore.Operation{{Kind: docstore.Create, Key: key, Body: []byte(`{"id":"1","k":"a"}`)}}}, err
		})
		if err != nil || results[0].Err != nil {
			t.Fatalf("partitioned by %s: %v %v", next.path, err, results)
		}
		e.expect(http.StatusOK, `"_count":1`, "GET", docs, "")
	}
}
