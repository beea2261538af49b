package api

import (
	"context"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/lake"
)

// TableLocation returns the path or URL of a container's Delta table.
func (s *Service) TableLocation(c *docstore.Container) string {
	return s.lake.Table(lake.TableDir(c.Database, c.Name)).Location()
}

// PrepareTable makes a container's Delta table fit for another engine to open: it exists, and holds every write
// acknowledged before the call. It returns the table's columns.
func (s *Service) PrepareTable(ctx context.Context, name Name) (lake.Type, error) {
	c, err := s.Container(linearizable(ctx), name)
	if err != nil {
		return lake.Type{}, err
	}
	if s.store.View().Position(c.ID) == 0 {
		// A table begins with its container's first change, and this one changes no row and no column.
		if _, err := s.change(ctx, docstore.DirectiveCommand(c, schema.ReinferDirective())); err != nil {
			return lake.Type{}, err
		}
	}
	if _, err := s.Flush(ctx, name); err != nil {
		return lake.Type{}, err
	}
	return s.tables.LakeSchema(c.ID)
}
