package client

import (
	"context"
	"encoding/json"
	"maps"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// ContainerDefinition holds the settings of a container.
type ContainerDefinition struct {
	ID string
	// PartitionKey is one to three paths, such as "/customer". The default is "/id".
	PartitionKey []string
	// Settings holds the other members of the definition as REST shows it, such as "defaultTtl" and "lake".
	Settings map[string]any
	// ETag is set by the server, for IfMatch.
	ETag string
}

// encode gives the partition key the members of defaults, unless Settings has them.
func (d ContainerDefinition) encode(defaults map[string]any) (string, error) {
	members := map[string]any{}
	maps.Copy(members, d.Settings)
	if members["id"] = d.ID; len(d.PartitionKey) > 0 {
		key := map[string]any{"kind": "Hash"}
		maps.Copy(key, defaults)
		if len(d.PartitionKey) > 1 {
			key["kind"] = "MultiHash"
		}
		stored, _ := members["partitionKey"].(map[string]any)
		maps.Copy(key, stored)
		key["paths"], members["partitionKey"] = d.PartitionKey, key
	}
	text, err := encode(members)
	return string(text), err
}

func definitionOf(resource *pb.Resource, err error) (ContainerDefinition, error) {
	if err != nil {
		return ContainerDefinition{}, err
	}
	var known struct{ PartitionKey struct{ Paths []string } }
	if err := json.Unmarshal([]byte(resource.Json), &known); err != nil {
		return ContainerDefinition{}, err
	}
	definition := ContainerDefinition{ID: resource.Name, PartitionKey: known.PartitionKey.Paths, ETag: resource.Etag}
	err = decode([]byte(resource.Json), &definition.Settings)
	return definition, err
}

// CreateDatabase makes a database, or fails with ErrConflict.
func (c *Client) CreateDatabase(ctx context.Context, database string) error {
	_, err := unary(ctx, c, notRepeated, pb.FreshetClient.CreateDatabase, &pb.DatabaseRequest{Database: database})
	return err
}

// Databases returns the names of the databases, sorted.
func (c *Client) Databases(ctx context.Context) ([]string, error) {
	list, err := unary(ctx, c, harmless, pb.FreshetClient.ListDatabases, &pb.Empty{})
	var names []string
	for _, database := range list.GetResources() {
		names = append(names, database.Name)
	}
	return names, err
}

// DropDatabase drops a database with its containers. It takes Confirm.
func (c *Client) DropDatabase(ctx context.Context, database string, options ...Option) error {
	guard, err := guardOf(options)
	if err == nil {
		_, err = unary(ctx, c, notRepeated, pb.FreshetClient.DropDatabase, &pb.DropDatabaseRequest{Database: database, Guard: guard})
	}
	return err
}

// CreateContainer makes a container, or fails with ErrConflict.
func (c *Client) CreateContainer(ctx context.Context, database string, definition ContainerDefinition) error {
	text, err := definition.encode(map[string]any{"version": 2})
	if err == nil {
		_, err = unary(ctx, c, notRepeated, pb.FreshetClient.CreateContainer, &pb.CreateContainerRequest{Database: database, Definition: text})
	}
	return err
}

// Containers returns the definitions of a database's containers, sorted by name.
func (c *Client) Containers(ctx context.Context, database string) ([]ContainerDefinition, error) {
	list, err := unary(ctx, c, harmless, pb.FreshetClient.ListContainers, &pb.DatabaseRequest{Database: database})
	definitions := make([]ContainerDefinition, len(list.GetResources()))
	for i, resource := range list.GetResources() {
		definitions[i], err = definitionOf(resource, err)
	}
	return definitions, err
}

// Definition returns the settings of a container.
func (c *Client) Definition(ctx context.Context, database, container string) (ContainerDefinition, error) {
	return definitionOf(unary(ctx, c, harmless, pb.FreshetClient.GetContainer, &pb.ContainerRequest{Database: database, Container: container}))
}

// ReplaceContainer gives a container new settings: all of them, so start from [Client.Definition].
// It takes IfMatch and Confirm.
func (c *Client) ReplaceContainer(ctx context.Context, database string, definition ContainerDefinition, options ...Option) error {
	request := &pb.ReplaceContainerRequest{Database: database, Container: definition.ID}
	var err error
	if request.Guard, err = guardOf(options); err != nil {
		return err
	}
	if request.Definition, err = definition.encode(nil); err == nil {
		_, err = unary(ctx, c, notRepeated, pb.FreshetClient.ReplaceContainer, request)
	}
	return err
}

// DropContainer drops a container. It takes IfMatch and Confirm.
func (c *Client) DropContainer(ctx context.Context, database, container string, options ...Option) error {
	guard, err := guardOf(options)
	if err == nil {
		_, err = unary(ctx, c, notRepeated, pb.FreshetClient.DropContainer, &pb.DropContainerRequest{Database: database, Container: container, Guard: guard})
	}
	return err
}

// UndropContainer brings back the container that was last dropped under a name.
func (c *Client) UndropContainer(ctx context.Context, database, container string) error {
	_, err := unary(ctx, c, notRepeated, pb.FreshetClient.UndropContainer, &pb.ContainerRequest{Database: database, Container: container})
	return err
}

// Flush returns once the lake holds every write to a container that was acknowledged before the call.
// SQL needs no flush.
func (c *Client) Flush(ctx context.Context, database, container string) error {
	_, err := unary(ctx, c, harmless, pb.FreshetClient.Flush, &pb.ContainerRequest{Database: database, Container: container})
	return err
}
