package spark

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/spark/connect"
	"github.com/freshetdb/freshet/query/spark/connect/wire"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

type statement struct {
	ctx      context.Context //nolint:containedctx // the statement lives within it
	engine   *Engine
	checked  *guard.Statement
	params   query.Params
	timeZone string
	// namesMetadata is set if a name may be that of the hidden column in which Spark describes a row's file.
	namesMetadata bool

	sources map[string]*wire.Relation_Source
	stream  *connect.Stream
	schema  *arrow.Schema
}

func (s *statement) Tables() (tables []*query.Table) {
	for _, table := range s.checked.Leaves() {
		tables = append(tables, &table.Table)
	}
	return tables
}

func (s *statement) Execute(relations []*query.Relation) ([]query.Column, *arrow.Schema, error) {
	return s.start(relations, "", "")
}

func (s *statement) start(relations []*query.Relation, before, after string) (columns []query.Column, _ *arrow.Schema, err error) {
	tables := map[*guard.Table]string{}
	s.sources = map[string]*wire.Relation_Source{}
	for i, table := range s.checked.Leaves() {
		if tables[table], err = s.tableQuery(&table.Table, relations[i]); err != nil {
			return nil, nil, err
		}
	}
	sql, err := dialect.Print(s.checked, s.params, tables)
	if err != nil {
		return nil, nil, err
	}
	if s.OnlyPlans() {
		before, after = "EXPLAIN FORMATTED ", ""
	}
	s.stream, err = s.engine.client.Run(s.ctx, connect.Query{SQL: before + sql + after, Sources: s.sources, TimeZone: cmp.Or(s.timeZone, "UTC")})
	if err != nil {
		return nil, nil, blameValues(err)
	}
	columns, s.schema, err = describe(s.stream.Schema())
	return columns, s.schema, err
}

// blameValues lets the runner name a widening that may be behind an error.
func blameValues(err error) error {
	if errors.Is(err, fault.Invalid) {
		return query.ValueError{Fault: fault.From(err)}
	}
	return err
}

// OnlyPlans implements query.Planner.
func (s *statement) OnlyPlans() bool { return s.checked.Explain != "" }

// NeedsRows implements query.Describer.
func (s *statement) NeedsRows() bool { return false }

// Describe implements query.Describer. Spark infers no types for parameters, so one that has none is taken for text.
func (s *statement) Describe(relations []*query.Relation) (description *query.Description, err error) {
	description = &query.Description{}
	byNumber := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(slices.Values(s.checked.Parameters), byNumber) {
		param := query.Column{Name: name, Type: "VARCHAR"}
		if given := s.params[name]; given != nil {
			param.Type = cmp.Or(given.SQLType, param.Type)
		}
		description.Params = append(description.Params, param)
	}
	description.Columns, description.Schema, err = s.start(relations, "SELECT * FROM (", ") LIMIT 0")
	return description, err
}

func (s *statement) Next() (arrow.RecordBatch, error) {
	batch, err := s.stream.Next()
	if err != nil {
		return nil, blameValues(err)
	}
	return convert(batch, s.schema), nil
}

func (s *statement) Close() {
	if s.stream != nil {
		s.stream.Close()
	}
}
