package duckdb

import (
	"context"
	"errors"
	"os"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/filescan"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// prober runs the queries with which package filescan looks into files.
type prober struct {
	*session
	scratch func() (string, error)
}

func (p prober) TempFile() (*os.File, error) {
	dir, err := p.scratch()
	if err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, "*.csv")
}

func (p prober) Columns(ctx context.Context, sql string) ([]filescan.Column, error) {
	prepared, err := p.prepare(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer api.DestroyPrepare(&prepared)
	columns := make([]filescan.Column, api.PreparedStatementColumnCount(prepared))
	for i := range api.IdxT(len(columns)) {
		columns[i] = filescan.Column{Name: api.PreparedStatementColumnName(prepared, i), Type: fileType(api.PreparedStatementColumnLogicalType(prepared, i))}
	}
	return columns, nil
}

func (p prober) Text(ctx context.Context, sql string) (string, error) {
	prepared, err := p.prepare(ctx, sql)
	if err != nil {
		return "", err
	}
	defer api.DestroyPrepare(&prepared)
	return p.text(ctx, prepared)
}

// fileType destroys logical.
func fileType(logical api.LogicalType) (t filescan.Type) {
	switch api.GetTypeId(logical) {
	case api.TypeList:
		t.Element = new(fileType(api.ListTypeChildType(logical)))
	case api.TypeMap:
		t.Name = "MAP(" + fileType(api.MapTypeKeyType(logical)).SQL() + ", " + fileType(api.MapTypeValueType(logical)).SQL() + ")"
	case api.TypeStruct:
		t.Fields = make([]filescan.Column, api.StructTypeChildCount(logical))
		for i := range api.IdxT(len(t.Fields)) {
			t.Fields[i] = filescan.Column{Name: api.StructTypeChildName(logical, i), Type: fileType(api.StructTypeChildType(logical, i))}
		}
	default:
		return filescan.Type{Name: describeType(logical).name}
	}
	api.DestroyLogicalType(&logical)
	return t
}

func shownColumns(columns []filescan.Column) []query.Column {
	shown := make([]query.Column, len(columns))
	for i, column := range columns {
		shown[i] = query.Column{Name: column.Name, Type: column.Type.Spell(sqltext.ShortName)}
	}
	return shown
}

func (s *statement) defineExternal(table *guard.Table, relation *query.Relation) error {
	files, err := filescan.Open(s.ctx, relation.External, prober{s.session, s.scratch}, &s.session.instance.shapes)
	var definition string
	if err == nil {
		definition, err = files.Query(s.ctx, table.Use, table.Described)
	}
	if err == nil {
		err = s.session.redefine(s.ctx, table.View, definition)
	}
	if err != nil {
		return s.fileFailure(relation.External, err)
	}
	for _, column := range files.Columns {
		relation.Names = append(relation.Names, column.Name)
	}
	return nil
}

// fileFailure describes an error in reading external files, which are the user's to mend.
func (s *statement) fileFailure(set *external.Set, err error) error {
	failed, ok := errors.AsType[*engineError](err)
	if !ok || failed.invalidates() || failed.Type == "Out of Memory" {
		return s.ownFailure(err)
	}
	message, _ := set.Rename(failed.Message)
	return fault.New(fault.Invalid, "cannot read %q of the data source %s as %s: %s", set.Location, set.Source, strings.ToUpper(string(set.Format)), filescan.Explain(message))
}

// ExternalColumns finds the columns of external files, for another engine to read them alike.
func (e *Engine) ExternalColumns(ctx context.Context, set *external.Set) ([]query.Column, error) {
	s, err := e.begin(ctx, nil, query.Scope{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	files, err := filescan.Open(s.ctx, set, prober{s.session, s.scratch}, &s.session.instance.shapes)
	if err != nil {
		return nil, s.fileFailure(set, err)
	}
	return shownColumns(files.Columns), nil
}
