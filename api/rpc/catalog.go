package rpc

import (
	"context"
	"encoding/json"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/docstore"
)

func databaseResource(db *docstore.Database, err error) (*pb.Resource, error) {
	if err != nil {
		return nil, err
	}
	return &pb.Resource{Name: db.Name, Etag: db.ETag(), Json: string(db.AppendJSON(nil))}, nil
}

func containerResource(c *docstore.Container, err error) (*pb.Resource, error) {
	if err != nil {
		return nil, err
	}
	return &pb.Resource{Name: c.Name, Etag: c.ETag(), Json: string(c.AppendJSON(nil))}, nil
}

func resources[T any](all []T, describe func(T, error) (*pb.Resource, error)) *pb.Resources {
	list := &pb.Resources{Resources: make([]*pb.Resource, len(all))}
	for i, item := range all {
		list.Resources[i], _ = describe(item, nil) // it only passes an error on
	}
	return list
}

func guardOf(guard *pb.Guard) docstore.Guard {
	return docstore.Guard{IfMatch: guard.GetIfMatch(), Confirmed: guard.GetConfirm()}
}

func (h *handlers) ListDatabases(ctx context.Context, _ *pb.Empty) (*pb.Resources, error) {
	databases, err := h.service.Databases(ctx)
	return resources(databases, databaseResource), err
}

func (h *handlers) CreateDatabase(ctx context.Context, request *pb.DatabaseRequest) (*pb.Resource, error) {
	return databaseResource(h.service.CreateDatabase(ctx, request.Database))
}

func (h *handlers) GetDatabase(ctx context.Context, request *pb.DatabaseRequest) (*pb.Resource, error) {
	return databaseResource(h.service.Database(ctx, request.Database))
}

func (h *handlers) DropDatabase(ctx context.Context, request *pb.DropDatabaseRequest) (*pb.Empty, error) {
	return &pb.Empty{}, h.service.DropDatabase(ctx, request.Database, guardOf(request.Guard))
}

func (h *handlers) ListContainers(ctx context.Context, request *pb.DatabaseRequest) (*pb.Resources, error) {
	_, containers, err := h.service.Containers(ctx, request.Database)
	return resources(containers, containerResource), err
}

func (h *handlers) CreateContainer(ctx context.Context, request *pb.CreateContainerRequest) (*pb.Resource, error) {
	return containerResource(h.service.CreateContainer(ctx, request.Database, []byte(request.Definition)))
}

func (h *handlers) GetContainer(ctx context.Context, request *pb.ContainerRequest) (*pb.Resource, error) {
	return containerResource(h.service.Container(ctx, nameOf(request)))
}

func (h *handlers) ReplaceContainer(ctx context.Context, request *pb.ReplaceContainerRequest) (*pb.Resource, error) {
	return containerResource(h.service.ReplaceContainer(ctx, nameOf(request), []byte(request.Definition), guardOf(request.Guard)))
}

func (h *handlers) DropContainer(ctx context.Context, request *pb.DropContainerRequest) (*pb.Empty, error) {
	return &pb.Empty{}, h.service.DropContainer(ctx, nameOf(request), guardOf(request.Guard))
}

func (h *handlers) UndropContainer(ctx context.Context, request *pb.ContainerRequest) (*pb.Resource, error) {
	return containerResource(h.service.UndropContainer(ctx, nameOf(request)))
}

func (h *handlers) GetSchema(ctx context.Context, request *pb.ContainerRequest) (*pb.Schema, error) {
	schema, err := h.service.Schema(ctx, nameOf(request))
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(schema)
	return &pb.Schema{Json: string(text)}, err
}

func (h *handlers) Flush(ctx context.Context, request *pb.ContainerRequest) (*pb.Empty, error) {
	_, err := h.service.Flush(ctx, nameOf(request))
	return &pb.Empty{}, err
}
