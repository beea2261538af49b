// Derived keeps shop.customers, with each customer's number of orders and their sum, current from the feed of
// shop.orders. Run as many copies as you like: they share the customers, and take over from each other.
//
//	FRESHET_KEY=$(cat data/key) go run ./examples/derived -address 127.0.0.1:8082
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/freshetdb/freshet/api/client"
)

// Order is a document of shop.orders, which is partitioned by /customer.
type Order struct {
	ID       string `json:"id"`
	Customer string `json:"customer"`
	Cents    int64  `json:"cents"`
}

// Customer is a document of shop.customers.
type Customer struct {
	ID     string `json:"id"`
	Orders int    `json:"orders"`
	Cents  int64  `json:"cents"`
	Seq    uint64 `json:"seq"` // of the last change that is counted
}

func main() {
	address := flag.String("address", "127.0.0.1:8082", "the gRPC address of a node")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, client.Config{Addresses: []string{*address}, Key: os.Getenv("FRESHET_KEY")}); ctx.Err() == nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, config client.Config) error {
	c, err := client.Connect(ctx, config)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := createMissing(ctx, c); err != nil {
		return err
	}
	orders := client.ContainerOf[Order](c, "shop", "orders")
	customers := client.ContainerOf[Customer](c, "shop", "customers")
	// The snapshot gives the orders that exist when the group is made, and then come all their changes.
	group := client.ConsumeOptions{Group: "customers", From: client.Snapshot, AllVersions: true}
	return orders.Consume(ctx, group, func(ctx context.Context, change client.Change[Order]) error {
		for {
			// A copy that has just lost this customer may still be writing.
			if err := count(ctx, customers, change); !errors.Is(err, client.ErrPreconditionFailed) && !errors.Is(err, client.ErrConflict) {
				return err
			}
		}
	})
}

func createMissing(ctx context.Context, c *client.Client) error {
	for _, err := range []error{
		c.CreateDatabase(ctx, "shop"),
		c.CreateContainer(ctx, "shop", client.ContainerDefinition{ID: "orders", PartitionKey: []string{"/customer"}}),
		c.CreateContainer(ctx, "shop", client.ContainerDefinition{ID: "customers"}),
	} {
		if err != nil && !errors.Is(err, client.ErrConflict) {
			return err
		}
	}
	return nil
}

// count applies a change once, although it may be delivered again: a customer's changes come in the order of Seq.
func count(ctx context.Context, customers *client.Container[Customer], change client.Change[Order]) error {
	previous := cmp.Or(change.Previous, &Order{})
	name := cmp.Or(change.Document.Customer, previous.Customer)
	if name == "" {
		return nil // an order with no customer, or a purge, which leaves nothing to subtract
	}
	stored, err := customers.Read(ctx, name)
	if err != nil && !errors.Is(err, client.ErrNotFound) {
		return err
	}
	customer := stored.Value
	if change.Seq <= customer.Seq {
		return nil
	}
	if change.Op != client.OpDelete {
		customer.Orders++
	}
	if change.Previous != nil {
		customer.Orders--
	}
	customer.ID, customer.Seq = name, change.Seq
	customer.Cents += change.Document.Cents - previous.Cents
	if stored.ETag == "" {
		_, err = customers.Create(ctx, customer)
	} else {
		_, err = customers.Replace(ctx, customer, client.IfMatch(stored.ETag))
	}
	return err
}
