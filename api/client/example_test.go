package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/freshetdb/freshet/api/client"
)

type Order struct {
	ID       string `json:"id"`
	Customer string `json:"customer"`
	Cents    int64  `json:"cents"`
}

func Example() {
	ctx := context.Background()
	c, err := client.Connect(ctx, client.Config{Addresses: []string{os.Getenv("FRESHET_GRPC")}, Key: os.Getenv("FRESHET_KEY")})
	check(err)
	defer c.Close()
	if err := c.CreateDatabase(ctx, "store"); !errors.Is(err, client.ErrConflict) {
		check(err)
		check(c.CreateContainer(ctx, "store", client.ContainerDefinition{ID: "orders", PartitionKey: []string{"/customer"}}))
	}

	orders := client.ContainerOf[Order](c, "store", "orders")
	_, err = orders.Upsert(ctx, Order{ID: "1", Customer: "ann", Cents: 1250})
	check(err)
	order, err := orders.Read(ctx, "1", client.PartitionKey("ann"))
	check(err)
	fmt.Println(order.Value)

	total, err := client.QueryOne[int64](ctx, c, "SELECT sum(cents) FROM store.orders WHERE customer = ?", "ann")
	check(err)
	fmt.Println(total)
	// Output:
	// {1 ann 1250}
	// 1250
}

func ExampleIfMatch() {
	ctx, c := context.Background(), openShop()
	defer c.Close()
	orders := client.ContainerOf[Order](c, "shop", "orders")
	first, err := orders.Create(ctx, Order{ID: "1", Cents: 100})
	check(err)

	_, err = orders.Replace(ctx, Order{ID: "1", Cents: 200}, client.IfMatch(first.ETag))
	fmt.Println(err)
	_, err = orders.Replace(ctx, Order{ID: "1", Cents: 300}, client.IfMatch(first.ETag))
	fmt.Println(errors.Is(err, client.ErrPreconditionFailed))
	// Output:
	// <nil>
	// true
}

func ExampleContainer_Commit() {
	ctx, c := context.Background(), openShop()
	defer c.Close()
	orders := client.ContainerOf[Order](c, "shop", "orders")

	var batch client.Batch[Order]
	batch.Create(Order{ID: "1"})
	batch.Delete("no such order")
	_, err := orders.Commit(ctx, &batch)
	if failed, ok := errors.AsType[*client.ItemError](err); ok {
		fmt.Println(failed.Index, errors.Is(err, client.ErrNotFound))
	}
	_, err = orders.Read(ctx, "1")
	fmt.Println(errors.Is(err, client.ErrNotFound))
	// Output:
	// 1 true
	// true
}

func ExampleContainer_Load() {
	ctx, c := context.Background(), openShop()
	defer c.Close()
	orders := client.ContainerOf[Order](c, "shop", "orders")

	loaded, err := orders.Load(ctx, slices.Values([]Order{{ID: "1"}, {ID: "2"}}))
	check(err)
	fmt.Printf("%+v\n", loaded)
	for order, err := range orders.List(ctx) {
		check(err)
		fmt.Println(order.Value.ID)
	}
	// Output:
	// {Created:2 Replaced:0 Unchanged:0}
	// 1
	// 2
}

func ExampleQuery() {
	ctx, c := context.Background(), openShop()
	defer c.Close()
	_, err := client.ContainerOf[Order](c, "shop", "orders").Load(ctx, slices.Values([]Order{{"1", "ann", 100}, {"2", "bob", 50}, {"3", "ann", 25}}))
	check(err)

	type Spending struct {
		Customer string
		Total    int64
	}
	const sql = "SELECT customer, sum(cents) AS total FROM shop.orders WHERE cents >= $least GROUP BY ALL ORDER BY total DESC"
	for row, err := range client.Query[Spending](ctx, c, sql, client.Named{"least": 25}) {
		check(err)
		fmt.Println(row.Customer, row.Total)
	}
	// Output:
	// ann 125
	// bob 50
}

func ExampleClient_QueryArrow() {
	ctx, c := context.Background(), openShop()
	defer c.Close()

	result, err := c.QueryArrow(ctx, "SELECT range AS n FROM range(3)")
	check(err)
	defer result.Close()
	batches, err := ipc.NewReader(result)
	check(err)
	defer batches.Release()
	for batches.Next() {
		fmt.Println(batches.RecordBatch().Column(0))
	}
	check(batches.Err())
	// Output: [0 1 2]
}

func ExampleContainer_Feed() {
	ctx, c := context.Background(), openShop()
	defer c.Close()
	orders := client.ContainerOf[Order](c, "shop", "orders")
	_, err := orders.Load(ctx, slices.Values([]Order{{ID: "1", Cents: 100}, {ID: "1", Cents: 200}}), client.Overwrite())
	check(err)
	check(orders.Delete(ctx, "1"))

	for change, err := range orders.Feed(ctx, client.FeedOptions{AllVersions: true}) {
		check(err)
		fmt.Println(change.Op, change.ID, change.Document.Cents, change.Previous)
	}
	// Output:
	// create 1 100 <nil>
	// replace 1 200 &{1  100}
	// delete 1 0 &{1  200}
}

func ExampleContainer_Consume() {
	ctx, c := context.Background(), openShop()
	defer c.Close()
	orders := client.ContainerOf[Order](c, "shop", "orders")

	for _, id := range []string{"1", "2"} {
		_, err := orders.Create(ctx, Order{ID: id})
		check(err)
		// A service would leave out StopAtPresent. Each run goes on where the last one ended.
		check(orders.Consume(ctx, client.ConsumeOptions{Group: "billing", StopAtPresent: true},
			func(_ context.Context, change client.Change[Order]) error {
				fmt.Println("bill order", change.ID)
				return nil
			}))
	}
	// Output:
	// bill order 1
	// bill order 2
}
