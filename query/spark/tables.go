package spark

import (
	"fmt"
	"strings"
	"time"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

// tableQuery returns the Spark SQL that gives a table's columns, and nothing else of what stores them.
func (s *statement) tableQuery(table *query.Table, relation *query.Relation) (string, error) {
	switch {
	case relation.External != nil:
		return s.externalQuery(table, relation.External)
	case relation.Misfits != nil:
		return "", fault.New(fault.Invalid, "on Spark, %s cannot be joined with other tables; the embedded engine can do that", table.Name())
	case relation.Lake != nil:
		location, err := s.engine.locate(relation.Lake.Location)
		columns := selectList(relation.Columns, func(_ int, column *schema.Field) string { return dialect.Name(column.Name) })
		scan := fmt.Sprintf("SELECT %s FROM delta.%s VERSION AS OF %d", columns, dialect.Name(location), relation.Lake.Version)
		if s.namesMetadata { // a hidden column passes through a select list, but not through a union
			scan += " UNION ALL " + inlineRows(relation)
		}
		return scan, err
	}
	return inlineRows(relation), nil
}

// locate returns Spark's name for a table of the lake, which lies two folders deep.
func (e *Engine) locate(location string) (string, error) {
	if parts := strings.Split(location, "/"); e.lake != "" {
		location = strings.Join(append([]string{e.lake}, parts[len(parts)-2:]...), "/")
	}
	if strings.HasPrefix(location, "azblob://") {
		return "", fault.New(fault.Invalid, "Spark knows the lake by another name: add it to --spark, as in /;lake=abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH")
	}
	return Location(location), nil
}

// noColumns stands in a select list when a statement only counts rows.
const noColumns = "true AS `freshet#`"

func selectList(columns []*schema.Field, value func(i int, column *schema.Field) string) string {
	items := []string{noColumns}
	if len(columns) > 0 {
		items = make([]string, len(columns))
	}
	for i, column := range columns {
		if items[i] = value(i, column); column.Type.Kind == schema.Null {
			items[i] = "NULL" // unlike the lake's string, it goes with numbers too
		}
		if name := dialect.Name(column.Name); items[i] != name {
			items[i] += " AS " + name
		}
	}
	return strings.Join(items, ", ")
}

// inlineRows serves system views, and containers that have no table yet.
func inlineRows(relation *query.Relation) string {
	if len(relation.Rows) == 0 {
		return "SELECT " + selectList(relation.Columns, func(_ int, column *schema.Field) string { return "CAST(NULL AS " + typeOf(column) + ")" }) + " WHERE false"
	}
	rows := make([]string, len(relation.Rows))
	for i, row := range relation.Rows {
		cells := []string{"true"}
		for _, value := range row {
			cells = append(cells, cellText(value))
		}
		rows[i] = "(" + strings.Join(cells, ", ") + ")"
	}
	columns := selectList(relation.Columns, func(i int, column *schema.Field) string { return fmt.Sprintf("CAST(col%d AS %s)", i+2, typeOf(column)) })
	return "SELECT " + columns + " FROM VALUES " + strings.Join(rows, ", ")
}

func cellText(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case time.Time:
		return dialect.String(value.UTC().Format(time.RFC3339Nano))
	}
	return dialect.String(fmt.Sprint(value))
}

func typeOf(field *schema.Field) string {
	switch kind := field.Type.Kind; {
	case kind.IsText():
		return "STRING"
	case kind == schema.Timestamp:
		return "TIMESTAMP_LTZ"
	case kind == schema.List:
		return "ARRAY<" + typeOf(field.Element) + " >"
	case kind == schema.Struct:
		members := make([]string, len(field.Fields))
		for i, member := range field.Fields {
			members[i] = dialect.Name(member.Name) + ": " + typeOf(member)
		}
		return "STRUCT<" + strings.Join(members, ", ") + " >"
	}
	return dialect.Type(field.Type.String())
}
