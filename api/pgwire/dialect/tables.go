package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// table reads one item of FROM, with its alias if that has to change.
func (t *translator) table(c *cursor) *node {
	if c.peek(0).opens("(") {
		if first := c.peek(0).inner().at(0); first.startsQuery() {
			return t.brackets(c.next(), atStatement)
		}
		return t.brackets(c.next(), atTable)
	}
	name := c.dotted()
	if c.peek(0).opens("(") {
		return t.tableFunction(name, c)
	}
	if len(name) == 5 && name[0].Value() == catalog.Name {
		name = name[2:]
	}
	last := name[len(name)-1]
	schema := name[0].Value()
	if len(name) == 1 {
		if t.ctes[sqltext.Fold(last.Value())] {
			return last
		}
		if schema = t.schemaOf(last); schema != "" {
			name = nodes{text(last, catalog.QuoteName(schema)), {Token: Token{Text: ".", Start: last.Start}, made: true}, last}
		}
	}
	t.Introspects, t.readsData = t.Introspects || isCatalogSchema(schema), t.readsData || !isCatalogSchema(schema)
	if schema == catalog.SystemSchema && last.Value() == settingsView {
		return aliased(t.settingsTable(last), c, last, false)
	}
	return join(name...)
}

const settingsView = "pg_settings"

// schemaOf follows the search path. It returns nothing if no schema has the table, which the service then reports.
func (t *translator) schemaOf(table *node) string {
	if _, found := catalog.Find(catalog.SystemSchema, table.Value()); found || table.Value() == settingsView {
		return catalog.SystemSchema
	}
	path := t.session.SearchPath()
	if len(path) == 1 && path[0] != AnySchema {
		return path[0]
	}
	owners, err := t.session.SchemasWith(table.Value())
	if err != nil && t.err == nil {
		t.err = err
	}
	if _, found := catalog.Find(catalog.InformationSchema, table.Value()); found && slices.Contains(path, catalog.InformationSchema) {
		owners = append(owners, catalog.InformationSchema)
	}
	for _, schema := range path {
		switch {
		case slices.ContainsFunc(owners, func(owner string) bool { return strings.EqualFold(owner, schema) }):
			return schema
		case schema == AnySchema && len(owners) == 1:
			return owners[0]
		case schema == AnySchema && len(owners) > 1:
			t.refuse(table, ambiguousTable, fmt.Sprintf("the table %q is in the schemas %s; name one, or SET search_path", table.Value(), strings.Join(owners, " and ")))
		}
	}
	return ""
}

// Functions in FROM whose one column PostgreSQL names after the alias.
var (
	seriesFunctions = setOf("generate_series unnest")
	valueFunctions  = setOf(`string_to_array current_schemas current_schema current_database version now regexp_split_to_table string_to_table
		generate_subscripts json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text json_object_keys
		jsonb_object_keys`)
)

func (t *translator) tableFunction(name nodes, c *cursor) *node {
	last := name[len(name)-1]
	switch function := last.Value(); {
	case seriesFunctions[function]:
		call := join(last, t.brackets(c.next(), atStatement))
		if c.take("with", "ordinality") {
			call = join(call, text(last, "WITH ORDINALITY"))
		}
		return aliased(call, c, last, true)
	case strings.Contains(function, "_array_elements") && valueFunctions[function]:
		return aliased(fill(last, "(SELECT $1 AS value, value AS $2)", t.call(name, c), aliasOf(c, last)), c, last, false)
	case valueFunctions[function]:
		return aliased(fill(last, "(SELECT $1)", t.call(name, c)), c, last, true)
	case function == "pg_get_keywords":
		c.next()
		t.Introspects = true
		return aliased(fill(last, "(SELECT unnest(string_split($1, ' ')) AS word, 'R' AS catcode)", literal(last, catalog.Keywords)), c, last, false)
	}
	return join(join(name...), t.brackets(c.next(), atStatement))
}

// aliasOf returns the alias that comes next, or else the name.
func aliasOf(c *cursor, name *node) *node {
	switch {
	case c.peek(0).Is("as") && c.peek(1).IsName():
		return c.peek(1)
	case c.peek(0).IsName() && !c.peek(0).isKeyword():
		return c.peek(0)
	}
	return name
}

// aliased reads the alias of a table, or gives it one. It may give the first column the same name.
func aliased(table *node, c *cursor, name *node, namesColumn bool) *node {
	alias := aliasOf(c, name)
	if alias != name {
		c.take("as")
		c.next()
	}
	switch {
	case alias != name && c.peek(0).opens("("):
		return join(table, text(alias, "AS"), alias, c.next())
	case namesColumn:
		return join(table, text(alias, "AS "+alias.Text+"("+alias.Text+")"))
	}
	return join(table, text(alias, "AS "+alias.Text))
}

func (t *translator) settingsTable(at *node) *node {
	var rows []string
	for _, setting := range t.session.Settings() {
		rows = append(rows, "("+sqltext.String(setting.Name)+", "+sqltext.String(setting.Value)+")")
	}
	return fill(at, "(SELECT *, NULL::VARCHAR AS unit, NULL::VARCHAR AS short_desc FROM (VALUES $1) AS settings(name, setting))", text(at, strings.Join(rows, ", ")))
}
