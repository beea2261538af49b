package query

import (
	"context"

	"github.com/freshetdb/freshet/query/catalog"
)

// catalogRelation gives the used columns of a relation of information_schema or pg_catalog.
func (in *inputs) catalogRelation(ctx context.Context, table *Table, found catalog.Relation) (relation *Relation, err error) {
	relation = &Relation{}
	for _, field := range found.Fields() {
		if relation.Names = append(relation.Names, field.Name); table.Use.Field(field.Name) != nil {
			relation.Columns = append(relation.Columns, field)
		}
	}
	if !table.Described {
		relation.Rows, err = found.Rows(catalogSource{in, ctx}, relation.Columns)
	}
	return relation, err
}

// catalogSource shows the catalog what the caller may see.
type catalogSource struct {
	in  *inputs
	ctx context.Context //nolint:containedctx // lives for one call
}

func (s catalogSource) Schemas() ([]string, error) { return s.in.listDatabases(s.ctx) }

func (s catalogSource) Tables() ([]catalog.Table, error) {
	all, err := s.in.listTables(s.ctx)
	tables := make([]catalog.Table, len(all))
	for i, listed := range all {
		tables[i] = catalog.Table{
			Schema: listed.Database, Name: listed.Name, View: listed.Kind == KindView, Definition: listed.Definition,
			Columns: func() (described []catalog.Column, err error) {
				columns, err := s.in.listColumns(s.ctx, listed)
				for _, column := range columns {
					described = append(described, catalog.Column(column))
				}
				return described, err
			},
		}
	}
	return tables, err
}
