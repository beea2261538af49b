package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
)

func TestCustomersAgreeWithOrders(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	running, ctx := nodetest.Start(t, node.Config{}), t.Context()
	config := client.Config{Addresses: []string{running.GRPCAddress}, Key: string(running.Key)}
	c, err := client.Connect(ctx, config)
	check(err)
	defer c.Close()
	check(createMissing(ctx, c))

	orders, random := client.ContainerOf[Order](c, "shop", "orders"), rand.New(rand.NewPCG(1, 2))
	shop := func() {
		for range 100 {
			order := Order{ID: strconv.Itoa(random.IntN(5)), Customer: "c" + strconv.Itoa(random.IntN(8)), Cents: random.Int64N(1000)}
			_, err := orders.Upsert(ctx, order)
			if check(err); random.IntN(4) == 0 {
				check(orders.Delete(ctx, order.ID, client.PartitionKey(order.Customer)))
			}
		}
	}
	var copies sync.WaitGroup
	t.Cleanup(copies.Wait)
	startCopy := func(ctx context.Context) {
		copies.Go(func() {
			if err := run(ctx, config); !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		})
	}
	wantAgreement := func() {
		for caughtUp := false; !caughtUp; time.Sleep(5 * time.Millisecond) {
			groups, err := orders.Groups(ctx)
			check(err)
			caughtUp = len(groups) == 1 && groups[0].LagChanges == 0 || t.Failed()
		}
		for row, err := range client.Query[[]any](ctx, c, `
			SELECT * FROM (SELECT customer AS id, count(*) AS n, sum(cents) AS total FROM shop.orders GROUP BY ALL)
			FULL JOIN shop.customers USING (id)
			WHERE (coalesce(n, 0), coalesce(total, 0)) IS DISTINCT FROM (orders, cents)`) {
			t.Errorf("they disagree: %v, %v", row, err)
		}
	}

	shop()
	first, stopFirst := context.WithCancel(ctx)
	defer stopFirst()
	startCopy(first)
	wantAgreement()
	startCopy(ctx)
	shop()
	stopFirst()
	shop()
	wantAgreement()
	check(orders.ResetGroup(ctx, "customers", client.Beginning)) // every change comes again
	wantAgreement()
}
