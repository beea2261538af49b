// Package protocols tests that REST, gRPC and the Go client agree, and that the client's writes are applied once
// whatever happens on the way, against real processes.
package protocols

import (
	"log"
	"os"
	"testing"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

type order struct {
	ID string `json:"id"`
}

// connect returns shop.orders through a client that is given one address.
func connect(t *testing.T, node *suite.Node, address string) (*client.Client, *client.Container[order]) {
	t.Helper()
	c, err := client.Connect(t.Context(), client.Config{Addresses: []string{address}, Key: node.Key})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(c.Close()) })
	return c, client.ContainerOf[order](c, "shop", "orders")
}

func startShop(t *testing.T) *suite.Node {
	node := suite.Start(t, binary)
	node.CreateContainer("shop", `{"id":"orders"}`)
	return node
}
