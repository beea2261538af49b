package system

import (
	"context"
	"encoding/json"

	"github.com/freshetdb/freshet/api/client"
)

// Container is a container as seen through the Go client, with documents as bytes. It is an Editor.
type Container struct {
	*client.Container[json.RawMessage]
}

// Container names a container, on a new connection with default settings, which lasts until Close.
func (f *Freshet) Container(ctx context.Context, name string) (Container, error) {
	connection, err := client.Connect(ctx, client.Config{Addresses: []string{f.Nodes[0].Addresses["grpc"]}, Key: f.Nodes[0].Key})
	if err != nil {
		return Container{}, err
	}
	f.connections = append(f.connections, connection)
	return Container{client.ContainerOf[json.RawMessage](connection, Database, name)}, nil
}

// Upsert implements Store.
func (c Container) Upsert(ctx context.Context, _ string, document []byte) error {
	_, err := c.Container.Upsert(ctx, document)
	return err
}

// Read implements Store.
func (c Container) Read(ctx context.Context, id string, _ []byte) ([]byte, error) {
	document, err := c.Container.Read(ctx, id)
	return document.Value, err
}

// SetReference implements Editor.
func (c Container) SetReference(ctx context.Context, id, reference string) error {
	_, err := c.Patch(ctx, id, new(client.Patch).Set("/payment/reference", reference))
	return err
}
