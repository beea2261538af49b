package client

import (
	"context"
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

// Group describes a consumer group.
type Group struct {
	Name           string
	Members        int
	Position       uint64 // every change up to this seq is acknowledged
	LagChanges     uint64
	Lag            time.Duration // the age of the oldest change that is not
	OutOfRetention bool          // it cannot go on until it is reset
}

// Groups describes the container's consumer groups, by name.
func (c *Container[T]) Groups(ctx context.Context) ([]Group, error) {
	list, err := unary(ctx, c.client, harmless, pb.FreshetClient.ListGroups, &pb.ContainerRequest{Database: c.database, Container: c.name})
	var groups []Group
	for _, group := range list.GetGroups() {
		groups = append(groups, Group{
			Name: group.Name, Members: int(group.Members), Position: group.Position, LagChanges: group.LagChanges,
			Lag: time.Duration(group.LagSeconds * float64(time.Second)), OutOfRetention: group.OutOfRetention,
		})
	}
	return groups, err
}

// ResetGroup moves a group to a position. Its running consumers go on from there.
func (c *Container[T]) ResetGroup(ctx context.Context, group string, to Position) error {
	request := &pb.ResetGroupRequest{Database: c.database, Container: c.name, Group: group, Start: string(to)}
	_, err := unary(ctx, c.client, notRepeated, pb.FreshetClient.ResetGroup, request)
	return err
}

// DeleteGroup forgets a group. Its running consumers end with ErrNotFound.
func (c *Container[T]) DeleteGroup(ctx context.Context, group string) error {
	request := &pb.DeleteGroupRequest{Database: c.database, Container: c.name, Group: group}
	_, err := unary(ctx, c.client, notRepeated, pb.FreshetClient.DeleteGroup, request)
	return err
}
