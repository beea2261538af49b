package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/parsetree"
)

// maxRepeatedBytes bounds the text that is written more than once: tables, views, parameters and operands of casts.
const maxRepeatedBytes = 16 << 20

// Print returns a query, without its EXPLAIN. tables has a query for each leaf of the statement. A parameter that has
// no value is NULL. Errors are fault.Invalid.
func Print(statement *guard.Statement, params query.Params, tables map[*guard.Table]string) (string, error) {
	shared := &printing{params: params, tables: maps.Clone(tables)}
	sql := shared.statement(statement, "")
	if shared.err == nil && strings.Contains(sql, "${") {
		return "", fault.New(fault.Invalid, `Spark takes "${" for the start of a variable, so a query on it cannot use a name that has those characters`)
	}
	return sql, shared.err
}

type node = parsetree.Node

// printing is what a statement shares with its views. After the first error, what is printed means nothing.
type printing struct {
	params   query.Params
	tables   map[*guard.Table]string
	ctes     int
	repeated int
	err      error
}

// printer prints one statement.
type printer struct {
	*printing
	source    *guard.Statement
	view      string // the view whose body this is, if any
	scope     *cte
	named     map[guard.View]*guard.Table
	unaliased map[guard.View]bool // tables whose columns may be written as db.container.column
	unnests   int                 // in the select list at hand
}

func (shared *printing) statement(source *guard.Statement, view string) string {
	p := &printer{printing: shared, source: source, view: view, named: map[guard.View]*guard.Table{}, unaliased: map[guard.View]bool{}}
	for _, table := range source.Tables {
		p.named[table.View.Folded()] = table
	}
	return p.query(source.Tree().Child("node"))
}

// repeat accounts for one more copy of a text.
func (shared *printing) repeat(text string) string {
	if shared.repeated += len(text); shared.repeated > maxRepeatedBytes && shared.err == nil {
		shared.err = fault.New(fault.Invalid, "the statement would pass %d MiB as Spark SQL: use large parameters once, and nest fewer casts", maxRepeatedBytes>>20)
	}
	if shared.err != nil {
		return ""
	}
	return text
}

// fill puts operands into a form, and accounts for each that it names by number, since it may do so more than once.
func (shared *printing) fill(form string, operands ...string) string {
	values := make([]any, len(operands))
	for i, operand := range operands {
		for range strings.Count(form, fmt.Sprintf("%%[%d]s", i+1)) {
			operand = shared.repeat(operand)
		}
		values[i] = operand
	}
	return fmt.Sprintf(form, values...)
}

func (p *printer) refuse(n node, format string, args ...any) string {
	if p.err != nil {
		return ""
	}
	err := fault.New(fault.Invalid, format, args...)
	if p.view != "" {
		err.Message = "in the view " + p.view + ": " + err.Message
	}
	if position, known := n.Position(); known {
		err.Message += p.source.Locate(position)
	}
	p.err = err
	return ""
}

func (p *printer) lacks(n node, what string) string {
	return p.refuse(n, "%s is not available on Spark; the embedded engine has it", what)
}

func (p *printer) differs(n node, what string) string {
	return p.refuse(n, "%s may mean something else on Spark; query the view with the embedded engine, or its tables with Spark", what)
}

// only refuses a node that has a member which its caller does not print.
func (p *printer) only(n node, members ...string) {
	for _, key := range slices.Sorted(maps.Keys(n)) {
		switch key {
		case "class", "type", "alias", "query_location", "query_location_length":
		default:
			if n[key] != false && !slices.Contains(members, key) {
				p.lacks(n, clauseName(key))
			}
		}
	}
}

func clauseName(member string) string {
	if name, ok := map[string]string{
		"distinct_on_targets": "DISTINCT ON", "replace_list": "* REPLACE", "rename_list": "* RENAME", "columns": "COLUMNS()",
		"expr": "COLUMNS()", "sample": "sampling", "key_targets": "USING KEY", "arg_orders": "ORDER BY within a window function",
		"schema": "a function with a dot in its name", "catalog": "a function with a dot in its name",
		"qualified_exclude_list": "EXCLUDE with a table's name", "name": "a named argument",
	}[member]; ok {
		return name
	}
	return "the clause " + member
}

// clause is empty if its body is.
func clause(keyword, body string) string {
	if body == "" {
		return ""
	}
	return " " + keyword + " " + body
}
