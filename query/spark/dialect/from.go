package dialect

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/parsetree"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

var joinKinds = map[string]string{
	"INNER": "INNER", "LEFT": "LEFT", "RIGHT": "RIGHT", "FULL": "FULL", "OUTER": "FULL", "SEMI": "LEFT SEMI", "ANTI": "LEFT ANTI",
}

func (p *printer) from(n node) string {
	switch kind := n.Text("type"); kind {
	case "EMPTY":
		p.only(n)
		return ""
	case "BASE_TABLE":
		return p.table(n)
	case "SUBQUERY":
		p.only(n, "subquery", "column_name_alias")
		return "(" + p.query(n.Child("subquery").Child("node")) + ")" + alias(n, "unnamed_subquery")
	case "EXPRESSION_LIST":
		return p.values(n)
	case "TABLE_FUNCTION":
		return p.tableFunction(n)
	case "JOIN":
		return p.join(n)
	case "SHOW_REF":
		return p.lacks(n, "DESCRIBE or SUMMARIZE within a query")
	default:
		return p.lacks(n, kind)
	}
}

// alias names a table, and its columns unless they keep their own names.
func alias(n node, table string, columns ...string) string {
	given := n.Texts("column_name_alias")
	if len(given) < len(columns) {
		given = append(given, columns[len(given):]...)
	}
	return " AS " + Name(cmp.Or(n.Text("alias"), table)) + columnList(given)
}

// table never prints the name that it was given, so nothing of Spark's catalog can be reached.
func (p *printer) table(n node) string {
	p.only(n, "schema_name", "table_name", "qualified_name", "column_name_alias")
	switch path := n.Path(); len(path) {
	case 1:
		for defined := p.scope; defined != nil; defined = defined.outer {
			if defined.name == cteName(path[0]) {
				return defined.printed + alias(n, path[0])
			}
		}
	case 2:
		name := guard.View{Schema: path[0], Name: path[1]}.Folded()
		if table := p.named[name]; table != nil {
			if _, printed := p.tables[table]; !printed && table.Body != nil {
				p.tables[table] = p.statement(table.Body, table.Name())
			}
			p.unaliased[name] = p.unaliased[name] || n.Text("alias") == ""
			return "(" + p.repeat(p.tables[table]) + ")" + alias(n, path[1])
		}
	}
	return p.refuse(n, "there is no table %q", n.Text("table_name"))
}

func (p *printer) values(n node) string {
	p.only(n, "values")
	var columns []string
	rows := sqltext.List(parsetree.As[[]any](n["values"]), func(row any) string {
		cells := parsetree.Map(row, parsetree.Of)
		for len(columns) < len(cells) {
			columns = append(columns, "col"+strconv.Itoa(len(columns)))
		}
		return "(" + p.list(cells) + ")"
	})
	return "VALUES " + rows + alias(n, "valueslist", columns...)
}

func (p *printer) tableFunction(n node) string {
	p.only(n, "function", "column_name_alias", "with_ordinality")
	call := n.Child("function")
	name, arguments, numbered := call.Function(), p.plainArguments(call), n.Text("with_ordinality") == "WITH_ORDINALITY"
	switch {
	case name == "unnest" && len(arguments) == 1 && numbered:
		return "(SELECT col, pos + 1L FROM posexplode(" + p.list(arguments) + "))" + alias(n, name, name, "ordinality")
	case name == "unnest" && len(arguments) == 1:
		return "explode(" + p.list(arguments) + ")" + alias(n, name, name)
	case name == "range" && !numbered:
		return "range(" + p.list(arguments) + ")" + alias(n, name, name)
	case name == "generate_series" && len(arguments) == 2 && !numbered:
		return "range(" + p.expression(arguments[0]) + ", " + p.expression(arguments[1]) + " + 1L)" + alias(n, name, name)
	}
	return p.lacks(n, "this use of the table function "+name)
}

func (p *printer) join(n node) string {
	p.only(n, "left", "right", "condition", "using_columns", "join_type", "ref_type", "is_implicit", "nearest_count", "nearest_order_type")
	if inner := n.Child("right"); n.Text("ref_type") == "CROSS" && startsLaterally(inner) {
		// In a, unnest(a.b) JOIN c, Spark lets unnest see a only if those two are joined first.
		first, second := maps.Clone(n), maps.Clone(inner)
		first["right"], second["left"] = inner["left"], map[string]any(first)
		return p.join(second)
	}
	kind := joinKinds[n.Text("join_type")]
	switch reference := n.Text("ref_type"); {
	case kind == "" || n["alias"] != nil:
		p.lacks(n, "this kind of join")
	case reference == "CROSS":
		kind = "CROSS"
	case reference == "NATURAL":
		kind = "NATURAL " + kind
	case reference != "REGULAR":
		p.lacks(n, reference+" JOIN")
	}
	left, right := p.from(n.Child("left")), p.from(n.Child("right"))
	if n.Child("right").Text("type") == "JOIN" {
		right = "(" + right + ")"
	} else if isLateral(n.Child("left"), n.Child("right")) {
		right = "LATERAL " + right
	}
	return left + " " + kind + " JOIN " + right + clause("ON", p.condition(n.Child("condition"))) + clause("USING", columnList(n.Texts("using_columns")))
}

// startsLaterally reports whether a chain of joins starts with a table function over columns, and would give the
// same rows with more tables on its left.
func startsLaterally(chain node) bool {
	kind, first := chain.Text("join_type"), chain.Child("left")
	return (kind == "INNER" || kind == "LEFT") && chain.Text("ref_type") != "NATURAL" && chain["using_columns"] == nil &&
		(first.Text("type") == "TABLE_FUNCTION" && isLateral(nil, first) || startsLaterally(first))
}

// isLateral guesses what the tree does not keep. Spark must be told, limits what a lateral join may do, and reports a
// column that it cannot find.
func isLateral(left, right node) bool {
	switch from := right.Child("subquery").Child("node").Child("from_table"); {
	case right.Text("type") == "TABLE_FUNCTION", from.Text("type") == "EMPTY", from.Text("type") == "TABLE_FUNCTION":
		return mentions(right, func([]string) bool { return true })
	case right.Text("type") == "SUBQUERY":
		outer, own := qualifiers(left), qualifiers(from)
		return mentions(right, func(names []string) bool {
			return len(names) > 1 && slices.Contains(outer, cteName(names[0])) && !slices.Contains(own, cteName(names[0]))
		})
	}
	return false
}

func qualifiers(from node) []guard.View {
	if from.Text("type") == "JOIN" {
		return append(qualifiers(from.Child("left")), qualifiers(from.Child("right"))...)
	}
	return []guard.View{cteName(cmp.Or(from.Text("alias"), from.Text("table_name")))}
}

// mentions reports whether a tree holds a matching column reference.
func mentions(n node, matches func(names []string) bool) bool {
	if n.Text("class") == "COLUMN_REF" {
		return matches(n.Texts("column_names"))
	}
	for key := range n {
		if slices.ContainsFunc(append(n.Children(key), n.Child(key)), func(child node) bool { return mentions(child, matches) }) {
			return true
		}
	}
	return false
}
