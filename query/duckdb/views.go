package duckdb

import (
	"fmt"
	"slices"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/scan"
)

// maxAssumedColumns bounds the columns that a container with no documents is taken to have.
const maxAssumedColumns = 200

// defineViews makes a view of the session stand for each table. Its error is ready for the user.
func (s *statement) defineViews(relations []*query.Relation) error {
	s.relations, s.assumed = map[*guard.Table]*query.Relation{}, map[*guard.Table][]*schema.Field{}
	for i, table := range s.checked.Leaves() {
		s.relations[table] = relations[i]
	}
	s.wantsCopies = s.engine.wantsCopies(relations)
	err := s.defineTables()
	if err == nil {
		s.readFractions()
	}
	return err
}

func (s *statement) defineTables() error {
	for _, table := range s.checked.Tables {
		var err error
		switch relation := s.relations[table]; {
		case table.Body != nil:
			err = s.defineStoredView(table)
		case relation.External != nil:
			err = s.defineExternal(table, relation)
		default:
			err = s.ownFailure(s.defineRelation(table, relation))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// defineStoredView takes the view's query for the statement meanwhile, so that errors are told in that query's terms.
func (s *statement) defineStoredView(table *guard.Table) error {
	relation := &query.Relation{}
	for _, column := range table.Definition.Columns {
		relation.Names = append(relation.Names, column.Name)
	}
	s.relations[table] = relation
	outer := s.checked
	s.checked = table.Body
	defer func() { s.checked = outer }()
	err := s.defineTables()
	if err == nil && s.session.redefine(s.ctx, table.View, s.checked.SQL) != nil {
		err = s.userFailure(s.assuming(func() error {
			prepared, err := s.prepare("", "")
			api.DestroyPrepare(&prepared)
			return err
		}))
		if err == nil {
			err = s.userFailure(s.session.redefine(s.ctx, table.View, s.checked.SQL))
		}
	}
	if err != nil {
		return fmt.Errorf("in the view %s: %w", table.SQL(), err)
	}
	return nil
}

// defineRelation reads a copy of the relation's columns where there is one.
func (s *statement) defineRelation(table *guard.Table, relation *query.Relation) error {
	var cover *scan.Cover
	if s.wantsCopies {
		if lease := s.session.instance.copies.Open(relation, table.Use); lease != nil {
			s.leases, cover = append(s.leases, lease), lease.Cover
		}
	}
	definition, err := scan.Query(relation, table.Use, cover, s.session.inputs)
	if err != nil {
		return err
	}
	return s.session.define(s.ctx, table.View, definition)
}

// assuming tries again for as long as an attempt fails on a column that can be assumed.
func (s *statement) assuming(attempt func() error) error {
	err := attempt()
	for n := 0; n < maxAssumedColumns && s.assumeColumn(err); n++ {
		err = attempt()
	}
	return err
}

// assumeColumn gives the column that err misses to a container that has no documents yet, and reports whether it did.
func (s *statement) assumeColumn(err error) bool {
	owners, name := s.owners(s.missingColumn(err))
	for _, table := range owners {
		relation := s.relations[table]
		if relation.Unwritten && !slices.ContainsFunc(s.assumed[table], func(field *schema.Field) bool { return field.Name == name }) {
			s.assumed[table] = append(s.assumed[table], s.checked.LikelyField(name))
			return s.session.define(s.ctx, table.View, scan.Blank(relation, table.Use, s.assumed[table])) == nil
		}
	}
	return false
}

// owners returns the tables that a column reference could belong to, and its top-level column.
func (s *statement) owners(names []string) (tables []*guard.Table, column string) {
	if len(names) == 0 {
		return nil, ""
	}
	for _, table := range s.checked.Tables {
		if column := table.ColumnOf(names); column != "" {
			return []*guard.Table{table}, column
		}
	}
	return s.checked.Tables, names[0]
}
