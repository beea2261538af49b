package api

import (
	"context"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query"
)

// Acknowledge records the progress of a group's member, on any node, and renews its lease. A member that has been
// evicted gets fault.PreconditionFailed. Repeating an acknowledgement is harmless.
func (s *Service) Acknowledge(ctx context.Context, name Name, group string, done wire.Acknowledgement) error {
	c, err := s.containerToChange(ctx, name)
	if err != nil {
		return err
	}
	return s.feeds.Acknowledge(ctx, c, group, done)
}

// Groups describes a container's consumer groups, by name.
func (s *Service) Groups(ctx context.Context, name Name) ([]wire.Group, error) {
	c, err := s.Container(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.feeds.Groups(c)
}

// ResetGroup moves a group to a start, written like that of a feed, and evicts its members.
func (s *Service) ResetGroup(ctx context.Context, name Name, group, from string) error {
	c, err := s.containerToChange(ctx, name)
	if err != nil {
		return err
	}
	return s.feeds.ResetGroup(ctx, c, group, from)
}

// DeleteGroup forgets a group, and ends its members' streams with fault.NotFound.
func (s *Service) DeleteGroup(ctx context.Context, name Name, group string) error {
	c, err := s.containerToChange(ctx, name)
	if err != nil {
		return err
	}
	return s.feeds.DeleteGroup(ctx, c, group)
}

// groupsView is sys.feed_groups. The runner keeps the rows of the database that a key is limited to.
type groupsView struct{ service *Service }

func (groupsView) Name() string { return "feed_groups" }

func (groupsView) Columns() []query.SystemColumn {
	return []query.SystemColumn{
		{Name: "database", Kind: schema.String},
		{Name: "container", Kind: schema.String},
		{Name: "name", Kind: schema.String},
		{Name: "members", Kind: schema.BigInt},
		{Name: "position", Kind: schema.BigInt},
		{Name: "lag_changes", Kind: schema.BigInt},
		{Name: "lag_seconds", Kind: schema.Double},
		{Name: "out_of_retention", Kind: schema.Boolean},
	}
}

func (v groupsView) Rows(ctx context.Context) ([][]any, error) {
	view, err := v.service.View(ctx)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, c := range view.Containers() {
		groups, err := v.service.feeds.Groups(c)
		if err != nil {
			return nil, err
		}
		for _, g := range groups {
			rows = append(rows, []any{c.Database, c.Name, g.Name, int64(g.Members), g.Position, g.LagChanges, g.LagSeconds, g.OutOfRetention})
		}
	}
	return rows, nil
}
