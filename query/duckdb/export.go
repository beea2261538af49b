package duckdb

import (
	"path"
	"path/filepath"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/filescan"
)

// Definition implements query.Definer.
func (s *statement) Definition() *query.Command { return s.checked.Command }

// Bind implements query.Definer.
func (s *statement) Bind(relations []*query.Relation) ([]query.Column, error) {
	columns, err := s.resultColumns(relations)
	return shownColumns(columns), err
}

// resultColumns asks for no row, which also gives parameters their types, and columns of the same name their suffixes.
func (s *statement) resultColumns(relations []*query.Relation) ([]filescan.Column, error) {
	if err := s.defineViews(relations); err != nil {
		return nil, err
	}
	if err := s.assuming(func() error { return s.start("FROM (", "\n) LIMIT 0") }); err != nil {
		return nil, s.userFailure(err)
	}
	defer s.closeStream()
	columns := make([]filescan.Column, len(s.stream.names))
	for i, name := range s.stream.names {
		columns[i] = filescan.Column{Name: s.checked.Restore(name), Type: fileType(api.ColumnLogicalType(s.stream.result, api.IdxT(i)))}
	}
	return columns, nil
}

// Export implements query.Definer.
func (s *statement) Export(relations []*query.Relation, name string) (*query.Export, error) {
	columns, err := s.resultColumns(relations)
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		if err := filescan.CheckWritable(column, s.checked.Command.Files.Format); err != nil {
			return nil, err
		}
	}
	dir, err := s.scratch()
	if err != nil {
		return nil, err
	}
	export := &query.Export{Path: filepath.Join(dir, "result"+path.Ext(name)), Columns: shownColumns(columns)}
	statement := filescan.NewCopy(*s.checked.Command.Files, columns, export.Path)
	export.Spec = statement.Spec
	prepared, err := s.prepare(statement.Before, statement.After)
	defer api.DestroyPrepare(&prepared)
	if err == nil {
		err = bind(prepared, s.params)
	}
	if err == nil {
		err = s.session.call(s.ctx, func() string {
			var result api.Result
			defer api.DestroyResult(&result)
			api.ExecutePrepared(prepared, &result)
			export.Rows = int64(api.RowsChanged(&result)) //nolint:gosec // a count of rows
			return api.ResultError(&result)
		})
	}
	return export, s.userFailure(err)
}
