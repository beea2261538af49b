package client_test

import (
	"context"
	"errors"
	"log"
	"os"
	"testing"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/node"
)

// TestMain runs the node that the examples and most tests share. Each has a database of its own.
func TestMain(m *testing.M) {
	data, err := os.MkdirTemp("", "freshet-client")
	check(err)
	running, err := node.Start(context.Background(), node.Config{Data: data})
	check(err)
	check(running.AwaitReady(context.Background()))
	check(errors.Join(os.Setenv("FRESHET_GRPC", running.GRPCAddress), os.Setenv("FRESHET_KEY", string(running.Key))))
	m.Run()
	check(errors.Join(running.Close(), os.RemoveAll(data)))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func sharedConfig() client.Config {
	return client.Config{Addresses: []string{os.Getenv("FRESHET_GRPC")}, Key: os.Getenv("FRESHET_KEY")}
}

// withOrders connects, and makes a database with the empty container "orders".
func withOrders(config client.Config, database string, partitionKey ...string) *client.Client {
	ctx := context.Background()
	c, err := client.Connect(ctx, config)
	check(err)
	if err := c.DropDatabase(ctx, database); !errors.Is(err, client.ErrNotFound) {
		check(err)
	}
	check(c.CreateDatabase(ctx, database))
	check(c.CreateContainer(ctx, database, client.ContainerDefinition{ID: "orders", PartitionKey: partitionKey}))
	return c
}

func openShop() *client.Client { return withOrders(sharedConfig(), "shop") }

func open[T any](t testing.TB, partitionKey ...string) (*client.Client, *client.Container[T]) {
	c := withOrders(sharedConfig(), t.Name(), partitionKey...)
	t.Cleanup(func() { check(c.Close()) })
	return c, client.ContainerOf[T](c, t.Name(), "orders")
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf[T any](_ T, err error) error { return err }
