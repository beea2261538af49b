package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/catalog"
)

const systemDatabase = "sys"

// SystemTable is a view in the database sys. Its methods may be called concurrently. A request that is limited to a
// database sees only the rows whose column "database" names it, and none if there is no such column.
type SystemTable interface {
	// Name is in lower case, without "sys.".
	Name() string
	Columns() []SystemColumn
	// Rows is called only for a statement that names the view. Values are as in Relation.Rows.
	Rows(ctx context.Context) ([][]any, error)
}

// SystemColumn is a column of a SystemTable.
type SystemColumn struct {
	Name string
	Kind schema.Kind // Boolean, BigInt, Double, Timestamp or String
}

type systemView struct {
	columns []SystemColumn
	fill    func(ctx context.Context, in *inputs, table *Table, relation *Relation) error
}

func (v systemView) relation(ctx context.Context, in *inputs, table *Table) (*Relation, error) {
	if table.At != (analytical.At{}) {
		return nil, fault.New(fault.Invalid, "%s has no past versions; AT applies to containers", table.Name())
	}
	if found, ok := catalog.Find(table.Database, table.Container); ok {
		return in.catalogRelation(ctx, table, found)
	}
	relation := &Relation{}
	for _, column := range v.columns {
		relation.Names = append(relation.Names, column.Name)
		relation.Columns = append(relation.Columns, &schema.Field{Name: column.Name, Type: schema.Type{Kind: column.Kind}})
	}
	if table.Described {
		return relation, nil
	}
	err := v.fill(ctx, in, table, relation)
	if in.database != "" {
		owner := slices.Index(relation.Names, "database")
		relation.Rows = slices.DeleteFunc(slices.Clone(relation.Rows), func(row []any) bool { return owner < 0 || row[owner] != in.database })
	}
	return relation, err
}

func addedView(added SystemTable) systemView {
	return systemView{added.Columns(), func(ctx context.Context, _ *inputs, _ *Table, relation *Relation) (err error) {
		relation.Rows, err = added.Rows(ctx)
		return err
	}}
}

// containerRows gathers one container's part of a view.
type containerRows struct {
	*inputs
	analytical.Container
	table    *Table
	relation *Relation
}

func (c containerRows) add(values ...any) {
	c.relation.Rows = append(c.relation.Rows, append([]any{c.Database, c.Name}, values...))
}

func keyed(columns ...SystemColumn) []SystemColumn {
	return append([]SystemColumn{{"database", schema.String}, {"container", schema.String}}, columns...)
}

// perContainer makes a view that starts with the columns database and container. Filters on those spare the others' work.
func perContainer(fill func(containerRows, context.Context) error, columns ...SystemColumn) systemView {
	return systemView{keyed(columns...), func(ctx context.Context, in *inputs, table *Table, relation *Relation) error {
		all, err := in.containers(ctx)
		for _, c := range all {
			if err == nil && table.admits("database", c.Database) && table.admits("container", c.Name) {
				err = fill(containerRows{in, c, table, relation}, ctx)
			}
		}
		return err
	}}
}

func (t *Table) admits(column, value string) bool {
	return !slices.ContainsFunc(t.Filters, func(f Filter) bool {
		return f.Comparison == Equal && slices.Equal(f.Path, []string{column}) && !slices.ContainsFunc(f.Values, func(wanted any) bool {
			text, isText := wanted.(string)
			return !isText || text == value
		})
	})
}

func builtinViews() map[string]systemView {
	const text, integer, boolean, timestamp = schema.String, schema.BigInt, schema.Boolean, schema.Timestamp
	type c = SystemColumn
	return map[string]systemView{
		"containers": perContainer(containerRows.containers, c{"rows", integer}, c{"position", integer}),
		"columns": perContainer(containerRows.columns, c{"path", text}, c{"name", text}, c{"type", text}, c{"pinned", boolean},
			c{"excluded", boolean}, c{"reason", text}, c{"document_id", text}, c{"document_seq", integer}),
		"misfits": perContainer(containerRows.misfits, c{"id", text}, c{"_seq", integer}, c{"_ts", timestamp}, c{"path", text}, c{"value", schema.JSON}),
		"history": perContainer(containerRows.history, c{"version", integer}, c{"time", timestamp}, c{"operation", text}, c{"position", integer}),
		"files":   perContainer(containerRows.files, c{"file", text}, c{"in_lake", boolean}, c{"rows", integer}, c{"deleted_rows", integer}, c{"bytes", integer}),
		"sync": {keyed(c{"enabled", boolean}, c{"position", integer}, c{"lake_position", integer}, c{"lag_changes", integer}, c{"lag_seconds", schema.Double},
			c{"cause", text}, c{"version", integer}, c{"files", integer}, c{"rows", integer}, c{"bytes", integer}, c{"location", text}), fillSync},
	}
}

func orNull[T comparable](value, none T) any {
	if value == none {
		return nil
	}
	return value
}

// fillSync needs neither the leader nor the lake, so it answers when other queries cannot.
func fillSync(_ context.Context, in *inputs, _ *Table, relation *Relation) error {
	for _, s := range in.tables.Status() {
		relation.Rows = append(relation.Rows, []any{
			s.Database, s.Container, s.Sync, s.Position, s.LakePosition, s.LagChanges, s.Lag.Round(time.Millisecond).Seconds(),
			orNull(s.Cause, ""), orNull(s.Version, -1), s.Files, s.Rows, s.Bytes, s.Location,
		})
	}
	return nil
}

func (c containerRows) allFiles(ctx context.Context) ([]analytical.File, error) {
	snapshot, err := c.point.Snapshot(ctx, c.ID, analytical.At{}, []string{})
	if err != nil {
		return nil, err
	}
	return snapshot.Files, nil
}

func deletedRows(file analytical.File) int64 {
	if file.Deleted == nil {
		return 0
	}
	return int64(file.Deleted.GetCardinality()) //nolint:gosec // at most 2^32
}

func (c containerRows) containers(ctx context.Context) (err error) {
	var files []analytical.File
	if c.table.Use.Field("rows") != nil {
		files, err = c.allFiles(ctx)
	}
	var rows int64
	for _, file := range files {
		rows += file.Rows - deletedRows(file)
	}
	c.add(rows, c.Position)
	return err
}

func (c containerRows) files(ctx context.Context) error {
	files, err := c.allFiles(ctx)
	for _, file := range files {
		c.add(orNull(file.Name, ""), file.Name != "", file.Rows, deletedRows(file), file.Bytes)
	}
	return err
}

func (c containerRows) columns(ctx context.Context) error {
	columns, err := c.point.Columns(ctx, c.ID, analytical.At{})
	for _, column := range columns {
		var reasons []string
		var newest schema.Cause
		for _, note := range column.Notes {
			reasons, newest = append(reasons, note.String()), note.Cause
		}
		c.add(column.Path, column.Name(), column.Type.String(), column.Pinned, column.Excluded,
			orNull(strings.Join(reasons, "; "), ""), orNull(newest.ID, ""), orNull(newest.Seq, 0))
	}
	return err
}

func (c containerRows) history(ctx context.Context) error {
	versions, err := c.tables.History(ctx, c.ID)
	for _, version := range versions {
		c.add(version.Version, version.Time, version.Operation, version.Position)
	}
	return err
}

func (c containerRows) misfits(ctx context.Context) error {
	layout, err := c.point.Layout(ctx, c.ID, analytical.At{})
	if err != nil || layout.Field(schema.MisfitsColumn) == nil {
		return err
	}
	whole := &Table{Use: &Use{whole: true}}
	relation, err := c.inputs.relation(ctx, c.Container, whole, named(layout, schema.IDColumn, schema.SeqColumn, schema.TimeColumn, schema.MisfitsColumn))
	c.relation.Misfits = append(c.relation.Misfits, MisfitSource{c.Database, c.Name, relation})
	return err
}
