package dialect

import (
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/parsetree"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// cte is the chain of common table expressions that a name can mean, innermost first.
type cte struct {
	name    guard.View // folded
	printed string     // unique in the statement, so that Spark's rules of scope decide nothing
	outer   *cte
}

func cteName(name string) guard.View { return guard.View{Name: name}.Folded() }

func (p *printer) query(n node) string {
	outer, unnests := p.scope, p.unnests
	defer func() { p.scope, p.unnests = outer, unnests }()
	with := p.with(n.Child("cte_map").Children("map"))
	var body string
	switch n.Text("type") {
	case "SELECT_NODE":
		body = p.selection(n)
	case "SET_OPERATION_NODE":
		p.only(n, "cte_map", "modifiers", "setop_type", "setop_all", "children")
		body = p.setOperation(n, n.Text("setop_type"), n["setop_all"] == true, n.Children("children"))
	case "RECURSIVE_CTE_NODE":
		p.only(n, "cte_map", "modifiers", "cte_name", "union_all", "left", "right", "aliases")
		body = p.setOperation(n, "UNION", n["union_all"] == true, []node{n.Child("left"), n.Child("right")})
	default:
		p.lacks(n, "this kind of query")
	}
	return with + body + sqltext.Join(n.Children("modifiers"), "", p.modifier)
}

// with leaves the expressions in scope.
func (p *printer) with(entries []node) string {
	if entries == nil {
		return ""
	}
	keyword := "WITH "
	definitions := sqltext.List(entries, func(entry node) string {
		value := entry.Child("value")
		p.only(value, "aliases", "materialized", "query_node")
		p.ctes++
		defined := &cte{name: cteName(entry.Text("key")), printed: Name("with#" + strconv.Itoa(p.ctes)), outer: p.scope}
		if value.Child("query_node").Text("type") == "RECURSIVE_CTE_NODE" {
			keyword, p.scope = "WITH RECURSIVE ", defined
		}
		body := p.query(value.Child("query_node"))
		p.scope = defined
		return defined.printed + columnList(value.Texts("aliases")) + " AS (" + body + ")"
	})
	return keyword + definitions + " "
}

func columnList(names []string) string {
	if names == nil {
		return ""
	}
	return "(" + sqltext.List(names, Name) + ")"
}

func (p *printer) setOperation(n node, kind string, all bool, operands []node) string {
	operator := map[string]string{"UNION": " UNION ", "EXCEPT": " EXCEPT ", "INTERSECT": " INTERSECT "}[kind]
	if operator == "" {
		return p.lacks(n, strings.ReplaceAll(kind, "_", " "))
	}
	if all {
		operator += "ALL "
	}
	return sqltext.Join(operands, operator, func(operand node) string { return "(" + p.query(operand) + ")" })
}

func (p *printer) selection(n node) string {
	p.only(n, "cte_map", "modifiers", "select_list", "from_table", "where_clause", "group_expressions", "group_sets",
		"aggregate_handling", "having", "qualify")
	from := p.from(n.Child("from_table")) // first, since it decides how columns may be named
	keyword := "SELECT "
	for _, modifier := range n.Children("modifiers") {
		if modifier.Text("type") == "DISTINCT_MODIFIER" {
			keyword = "SELECT DISTINCT "
		}
	}
	p.unnests = 0
	return keyword + sqltext.List(n.Children("select_list"), p.item) + clause("FROM", from) +
		clause("WHERE", p.condition(n.Child("where_clause"))) + clause("GROUP BY", p.groups(n)) +
		clause("HAVING", p.condition(n.Child("having"))) + clause("QUALIFY", p.condition(n.Child("qualify")))
}

func (p *printer) item(n node) string {
	name := n.Text("alias")
	if name == "" && n.Text("class") != "COLUMN_REF" && n.Text("class") != "STAR" && !generators[n.Function()] {
		name = strings.ReplaceAll(label(n), "${", "$ {")
	}
	if name == "" {
		return p.expression(n)
	}
	return p.expression(n) + " AS " + Name(name)
}

func (p *printer) groups(n node) string {
	if n.Text("aggregate_handling") == "FORCE_AGGREGATES" {
		return "ALL"
	}
	keys := parsetree.Map(n["group_expressions"], func(key any) string { return p.expression(parsetree.Of(key)) })
	sets := parsetree.Map(n["group_sets"], func(set any) string {
		return sqltext.List(parsetree.Map(set, parsetree.As[float64]), func(index float64) string { return p.repeat(keys[int(index)]) })
	})
	if len(sets) == 0 || len(sets) == 1 && sets[0] != "" {
		return strings.Join(sets, "")
	}
	return "GROUPING SETS (" + sqltext.List(sets, func(set string) string { return "(" + set + ")" }) + ")"
}

func (p *printer) modifier(n node) string {
	switch n.Text("type") {
	case "DISTINCT_MODIFIER":
		p.only(n)
		return ""
	case "ORDER_MODIFIER":
		p.only(n, "orders")
		return p.orderBy(n.Children("orders"))
	case "LIMIT_MODIFIER":
		if p.only(n, "limit", "offset", "limit_type"); n.Text("limit_type") == "ROW_COUNT" {
			return clause("LIMIT", p.rowCount(n.Child("limit"))) + clause("OFFSET", p.rowCount(n.Child("offset")))
		}
	}
	return p.lacks(n, "LIMIT with a percentage")
}

// rowCount is empty where there is no limit.
func (p *printer) rowCount(n node) string {
	if n == nil || p.isNull(n) {
		return ""
	}
	return "CAST(" + p.expression(n) + " AS INT)"
}

// orderBy always says where NULL goes, since Spark would put it first.
func (p *printer) orderBy(orders []node) string {
	return clause("ORDER BY", sqltext.List(orders, func(order node) string {
		p.only(order, "null_order", "expression")
		key, direction, nulls := "ALL", " ASC", " NULLS LAST"
		if all := order.Child("expression"); all["columns"] == true {
			p.only(all, "columns")
		} else {
			key = p.expression(all)
		}
		if order.Text("type") == "DESCENDING" {
			direction = " DESC"
		}
		if order.Text("null_order") == "NULLS FIRST" {
			nulls = " NULLS FIRST"
		}
		return key + direction + nulls
	}))
}
