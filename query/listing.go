package query

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// Listed is a name that SQL can read.
type Listed struct {
	Database, Name string
	Kind           Kind
	Definition     string // a view's query

	container analytical.Container
	columns   []Column
}

// TableInfo is a Listed with its columns. Those of a view or an external table are as they were when it was made.
type TableInfo struct {
	Listed
	Columns []Column
}

// Tables lists the containers, views and external tables that a caller sees, by database and name.
func (r *Runner) Tables(ctx context.Context, caller Caller) ([]TableInfo, error) {
	in := r.newInputs(Request{Caller: caller})
	defer in.close()
	listed, err := in.listTables(ctx)
	tables := make([]TableInfo, len(listed))
	for i := 0; i < len(listed) && err == nil; i++ {
		tables[i].Listed = listed[i]
		tables[i].Columns, err = in.listColumns(ctx, listed[i])
	}
	return tables, err
}

func (in *inputs) listTables(ctx context.Context) ([]Listed, error) {
	containers, err := in.containers(ctx)
	if err != nil {
		return nil, err
	}
	known, err := in.definitions(ctx)
	if err != nil {
		return nil, err
	}
	var all []Listed
	for _, c := range containers {
		all = append(all, Listed{Database: c.Database, Name: c.Name, Kind: KindContainer, container: c})
	}
	for _, d := range known.All {
		if in.sees(d.Database) && !in.isContainer(d.Database, d.Name) {
			all = append(all, Listed{Database: d.Database, Name: d.Name, Kind: d.Kind, Definition: d.SQL, columns: d.Columns})
		}
	}
	slices.SortFunc(all, func(a, b Listed) int { return cmp.Or(cmp.Compare(a.Database, b.Database), cmp.Compare(a.Name, b.Name)) })
	return all, nil
}

func (in *inputs) listColumns(ctx context.Context, table Listed) ([]Column, error) {
	if table.Kind != KindContainer {
		return table.columns, nil
	}
	layout, err := in.point.Layout(ctx, table.container.ID, analytical.At{})
	if err != nil {
		return nil, err
	}
	var columns []Column
	for _, field := range columnsOf(layout, &Table{}) {
		columns = append(columns, Column{field.Name, TypeOf(field, nil, sqltext.ShortName)})
	}
	return columns, nil
}

func (in *inputs) listDatabases(ctx context.Context) ([]string, error) {
	known, err := in.definitions(ctx)
	if err != nil {
		return nil, err
	}
	names := append([]string{DefaultDatabase}, known.Databases...)
	for _, c := range in.point.Containers() {
		names = append(names, c.Database)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !in.sees(name) }), nil
}

func isSystemDatabase(name string) bool {
	return slices.Contains([]string{systemDatabase, "information_schema", "pg_catalog"}, strings.ToLower(name))
}

func (in *inputs) findSystemView(table *Table) (systemView, bool) {
	if _, ok := catalog.Find(table.Database, table.Container); ok {
		return systemView{}, true // catalogRelation serves it
	}
	inSys := strings.EqualFold(table.Database, systemDatabase)
	if view, ok := listingViews()[strings.ToLower(table.Container)]; ok && inSys {
		return view, true
	}
	view, ok := in.system[strings.ToLower(table.Container)]
	return view, ok && inSys
}

func listingViews() map[string]systemView {
	const text = schema.String
	return map[string]systemView{
		"databases":     {[]SystemColumn{{"database", text}}, fillDatabases},
		"tables":        {[]SystemColumn{{"database", text}, {"name", text}, {"kind", text}, {"definition", text}}, fillTables},
		"table_columns": {[]SystemColumn{{"database", text}, {"table", text}, {"position", schema.BigInt}, {"name", text}, {"type", text}}, fillTableColumns},
	}
}

func fillDatabases(ctx context.Context, in *inputs, _ *Table, relation *Relation) error {
	names, err := in.listDatabases(ctx)
	for _, name := range names {
		relation.Rows = append(relation.Rows, []any{name})
	}
	return err
}

func fillTables(ctx context.Context, in *inputs, _ *Table, relation *Relation) error {
	all, err := in.listTables(ctx)
	for _, t := range all {
		relation.Rows = append(relation.Rows, []any{t.Database, t.Name, string(t.Kind), orNull(t.Definition, "")})
	}
	return err
}

func fillTableColumns(ctx context.Context, in *inputs, table *Table, relation *Relation) error {
	all, err := in.listTables(ctx)
	for _, t := range all {
		if err == nil && table.admits("database", t.Database) && table.admits("table", t.Name) {
			var columns []Column
			columns, err = in.listColumns(ctx, t)
			for i, column := range columns {
				relation.Rows = append(relation.Rows, []any{t.Database, t.Name, i + 1, column.Name, column.Type})
			}
		}
	}
	return err
}
