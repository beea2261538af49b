package guard

import (
	"cmp"
	"slices"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// View names a view in the catalog of a connection.
type View struct{ Schema, Name string }

// Folded is the same for all spellings that DuckDB takes as one name.
func (v View) Folded() View { return View{sqltext.Fold(v.Schema), sqltext.Fold(v.Name)} }

// Argument says what the value of a Table's Constant is.
type Argument uint8

// The kinds of argument.
const (
	NoArgument Argument = iota
	Version
	Timestamp
	ContainerName
)

// Table is what one view must stand for.
type Table struct {
	query.Table
	View View
	// Constant is the text of the expression in AT or documents(). The caller evaluates it to complete Table.
	Constant string
	Argument Argument
	// Definition is set if the name stands for something, and Body if that is a view.
	Definition *query.Definition
	Body       *Statement

	references []*reference
}

// SQL spells the table for a message.
func (t *Table) SQL() string {
	if t.Argument == ContainerName {
		return "FROM documents(" + sqltext.String(t.Documents) + ")"
	}
	if t.Database == "" {
		return "FROM OPENROWSET(...)"
	}
	return sqltext.ShortName(t.Database) + "." + sqltext.ShortName(t.Container)
}

// ColumnOf returns the part of a column reference that follows the table's name or alias, or nothing.
func (t *Table) ColumnOf(names []string) string {
	for i := range min(len(names)-1, 3) {
		for _, ref := range t.references {
			if sqltext.Fold(names[i]) == sqltext.Fold(ref.qualifier()) {
				return names[i+1]
			}
		}
	}
	return ""
}

// tablesOf gathers the references that can share a view. For a view's query, outer is the table that stands for the view.
func tablesOf(w *walker, params query.Params, outer *Table) []*Table {
	var passes *projection
	if outer != nil {
		if passes = projectionOf(w); passes != nil && passes.star {
			passes.table.whole = false
		}
	}
	slices.SortStableFunc(w.references, func(a, b *reference) int { return cmp.Compare(a.position, b.position) })
	var tables []*Table
	current := map[View]*Table{}
	for _, ref := range w.references {
		table := &Table{Table: query.Table{Described: true}, Argument: ContainerName}
		if ref.path != nil {
			table.Database, table.Container, table.View = ref.path[0], ref.path[1], View{ref.path[0], ref.path[1]}
			table.Argument = map[string]Argument{"version": Version, "timestamp": Timestamp}[sqltext.Fold(ref.node.Child("at_clause").Text("unit"))]
		}
		if table.Argument == NoArgument {
			if shared := current[table.View.Folded()]; shared != nil {
				table = shared
			}
			current[table.View.Folded()] = table
		}
		if len(table.references) == 0 {
			tables = append(tables, table)
		}
		table.references = append(table.references, ref)
		table.Described = table.Described && (ref.described || outer != nil && outer.Described)
	}
	columns := distinctNames(w.columns)
	for _, table := range tables {
		table.Use = table.use(columns)
		if w.positional {
			table.Use.Add()
		}
		if ref := table.references[0]; len(table.references) == 1 && ref.path != nil {
			reader := filterReader{ref: ref, params: params}
			reader.read(ref.where)
			table.Filters = reader.filters
		}
		if passes != nil {
			table.Filters = append(table.Filters, passes.filters(outer.Filters)...)
			if passes.star {
				table.Use.Include(outer.Use)
			}
		}
	}
	return tables
}

func distinctNames(mentions []mention) [][]string {
	names := make([][]string, len(mentions))
	for i, m := range mentions {
		names[i] = m.names
	}
	slices.SortFunc(names, slices.Compare)
	return slices.CompactFunc(names, slices.Equal)
}

// use takes every column reference in the statement, in each way that it could be read, to be the table's.
// A value can leave a table only through such a reference or through a star, so no scopes need be followed.
func (t *Table) use(columns [][]string) *query.Use {
	use := &query.Use{}
	qualifiers := map[string]bool{}
	for _, ref := range t.references {
		qualifiers[sqltext.Fold(ref.qualifier())] = true
		if ref.whole || ref.path == nil {
			use.Add()
		}
	}
	for _, names := range columns {
		use.Add(names...)
		for i := range min(len(names), 3) {
			if qualifiers[sqltext.Fold(names[i])] {
				use.Add(names[i+1:]...)
			}
		}
	}
	return use
}
