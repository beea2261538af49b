package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// resolve finds out whether a table is a view or an external table, and expands a view.
func (c *checker) resolve(table *Table, w *walker) (err error) {
	if table.Argument == ContainerName {
		return nil
	}
	if c.Lookup != nil {
		if table.Definition, err = c.Lookup(table.Database, table.Container); err != nil {
			return err
		}
	}
	definition, first := table.Definition, table.references[0]
	switch bare := slices.IndexFunc(table.references, func(ref *reference) bool { return ref.bare }); {
	case definition == nil && bare >= 0:
		return w.unknownTable(table.references[bare].node)
	case definition == nil || definition.Kind == query.KindContainer:
		return nil
	case table.Argument != NoArgument:
		return w.refuse(first.node, "AT applies to containers, and the %s %s has no past versions", definition.Kind, table.SQL())
	case definition.Kind == query.KindExternal:
		table.External = definition.Files
		return nil
	}
	return c.expand(table)
}

func (c *checker) expand(table *Table) error {
	name := table.View.Folded()
	switch c.expansions++; {
	case slices.Contains(c.expanding, name):
		return fault.New(fault.Invalid, "the view %s reads itself", table.SQL())
	case len(c.expanding) >= maxViewDepth || c.expansions > maxViews:
		return fault.New(fault.Invalid, "the statement reads more than %d views, or views more than %d deep", maxViews, maxViewDepth)
	}
	c.expanding = append(c.expanding, name)
	defer func() { c.expanding = c.expanding[:len(c.expanding)-1] }()
	sql := table.Definition.SQL
	table.Body = &Statement{source: sql}
	err := c.query(table.Body, lex(sql), table.Definition.DefaultDatabase, table)
	if err == nil {
		err = table.Body.fitsView()
	}
	if err != nil {
		return fmt.Errorf("in the view %s: %w", table.SQL(), err)
	}
	for _, inner := range table.Body.Leaves() {
		inner.Within = cmp.Or(inner.Within, table.SQL())
	}
	return nil
}

func (s *Statement) fitsView() error {
	switch {
	case len(s.Parameters) > 0:
		return fault.New(fault.Invalid, "a view takes no parameters")
	case s.Pivots:
		return fault.New(fault.Invalid, "the columns of a view cannot depend on the data: list the PIVOT's values, as in ON city IN ('Oslo', 'Rome')")
	}
	return nil
}

// projection is the query of a view in which each row, or each group, of one table makes one row by itself.
// What the view's reader needs of the view can then be asked of that table.
type projection struct {
	table *reference
	items []node
	star  bool // a plain * is among items, and nothing else depends on the columns that it stands for
}

// projectionOf returns nil for any other query.
func projectionOf(w *walker) *projection {
	n := w.tree.root.Child("node")
	from := n.Child("from_table")
	if len(w.references) != 1 || w.references[0].position != w.tree.position(from) || from.Text("type") != "BASE_TABLE" ||
		from["column_name_alias"] != nil || w.positional || w.reshapes || w.volatile || n["qualify"] != nil || len(n.Children("group_sets")) > 1 {
		return nil
	}
	for _, modifier := range n.Children("modifiers") {
		if modifier.Text("type") != "ORDER_MODIFIER" {
			return nil
		}
	}
	p := &projection{table: w.references[0], items: n.Children("select_list")}
	p.star = w.stars == 1 && slices.ContainsFunc(p.items, isPlainStar)
	if w.stars > 0 && (!p.star || n["modifiers"] != nil || n["group_expressions"] != nil || n.Text("aggregate_handling") != "STANDARD_HANDLING") {
		return nil
	}
	return p
}

func isPlainStar(n node) bool {
	for key, value := range n {
		if key != "class" && key != "type" && !strings.HasPrefix(key, "query_location") && value != false {
			return false
		}
	}
	return n.Text("class") == "STAR"
}

// filters turns filters on the view's columns into those on the table's.
func (p *projection) filters(outer []query.Filter) (inner []query.Filter) {
	for _, filter := range outer {
		if filter.Path = p.source(filter.Path); filter.Path != nil {
			inner = append(inner, filter)
		}
	}
	return inner
}

// source returns the path in the table that a path in the view passes on unchanged, or nil.
func (p *projection) source(path []string) []string {
	for _, item := range p.items {
		names, name := item.Texts("column_names"), item.Text("alias")
		if name == "" && len(names) > 0 {
			name = names[len(names)-1]
		}
		if isPlainStar(item) {
			return path
		}
		if sqltext.Fold(name) == sqltext.Fold(path[0]) {
			if column := p.table.columnPath(names); column != nil {
				return slices.Concat(column, path[1:])
			}
			return nil
		}
	}
	return nil
}
