package dialect

import (
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/guard"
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
	with := p.with(n.child("cte_map").children("map"))
	var body string
	switch n.text("type") {
	case "SELECT_NODE":
		body = p.selection(n)
	case "SET_OPERATION_NODE":
		p.only(n, "cte_map", "modifiers", "setop_type", "setop_all", "children")
		body = p.setOperation(n, n.text("setop_type"), n["setop_all"] == true, n.children("children"))
	case "RECURSIVE_CTE_NODE":
		p.only(n, "cte_map", "modifiers", "cte_name", "union_all", "left", "right", "aliases")
		body = p.setOperation(n, "UNION", n["union_all"] == true, []node{n.child("left"), n.child("right")})
	default:
		p.lacks(n, "this kind of query")
	}
	return with + body + join(n.children("modifiers"), "", p.modifier)
}

// with leaves the expressions in scope.
func (p *printer) with(entries []node) string {
	if entries == nil {
		return ""
	}
	keyword := "WITH "
	definitions := join(entries, ", ", func(entry node) string {
		value := entry.child("value")
		p.only(value, "aliases", "materialized", "query_node")
		p.ctes++
		defined := &cte{name: cteName(entry.text("key")), printed: Name("with#" + strconv.Itoa(p.ctes)), outer: p.scope}
		if value.child("query_node").text("type") == "RECURSIVE_CTE_NODE" {
			keyword, p.scope = "WITH RECURSIVE ", defined
		}
		body := p.query(value.child("query_node"))
		p.scope = defined
		return defined.printed + columnList(value.texts("aliases")) + " AS (" + body + ")"
	})
	return keyword + definitions + " "
}

func columnList(names []string) string {
	if names == nil {
		return ""
	}
	return "(" + join(names, ", ", Name) + ")"
}

func (p *printer) setOperation(n node, kind string, all bool, operands []node) string {
	operator := map[string]string{"UNION": " UNION ", "EXCEPT": " EXCEPT ", "INTERSECT": " INTERSECT "}[kind]
	if operator == "" {
		return p.lacks(n, strings.ReplaceAll(kind, "_", " "))
	}
	if all {
		operator += "ALL "
	}
	return join(operands, operator, func(operand node) string { return "(" + p.query(operand) + ")" })
}

func (p *printer) selection(n node) string {
	p.only(n, "cte_map", "modifiers", "select_list", "from_table", "where_clause", "group_expressions", "group_sets",
		"aggregate_handling", "having", "qualify")
	from := p.from(n.child("from_table")) // first, since it decides how columns may be named
	keyword := "SELECT "
	for _, modifier := range n.children("modifiers") {
		if modifier.text("type") == "DISTINCT_MODIFIER" {
			keyword = "SELECT DISTINCT "
		}
	}
	p.unnests = 0
	return keyword + join(n.children("select_list"), ", ", p.item) + clause("FROM", from) +
		clause("WHERE", p.condition(n.child("where_clause"))) + clause("GROUP BY", p.groups(n)) +
		clause("HAVING", p.condition(n.child("having"))) + clause("QUALIFY", p.condition(n.child("qualify")))
}

func (p *printer) item(n node) string {
	name := n.text("alias")
	if name == "" && n.text("class") != "COLUMN_REF" && n.text("class") != "STAR" && !generators[n.function()] {
		name = strings.ReplaceAll(label(n), "${", "$ {")
	}
	if name == "" {
		return p.expression(n)
	}
	return p.expression(n) + " AS " + Name(name)
}

func (p *printer) groups(n node) string {
	if n.text("aggregate_handling") == "FORCE_AGGREGATES" {
		return "ALL"
	}
	keys := convert(n["group_expressions"], func(key any) string { return p.expression(asNode(key)) })
	sets := convert(n["group_sets"], func(set any) string {
		return join(convert(set, as[float64]), ", ", func(index float64) string { return p.repeat(keys[int(index)]) })
	})
	if len(sets) == 0 || len(sets) == 1 && sets[0] != "" {
		return strings.Join(sets, "")
	}
	return "GROUPING SETS (" + join(sets, ", ", func(set string) string { return "(" + set + ")" }) + ")"
}

func (p *printer) modifier(n node) string {
	switch n.text("type") {
	case "DISTINCT_MODIFIER":
		p.only(n)
		return ""
	case "ORDER_MODIFIER":
		p.only(n, "orders")
		return p.orderBy(n.children("orders"))
	case "LIMIT_MODIFIER":
		if p.only(n, "limit", "offset", "limit_type"); n.text("limit_type") == "ROW_COUNT" {
			return clause("LIMIT", p.rowCount(n.child("limit"))) + clause("OFFSET", p.rowCount(n.child("offset")))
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
	return clause("ORDER BY", join(orders, ", ", func(order node) string {
		p.only(order, "null_order", "expression")
		key, direction, nulls := "ALL", " ASC", " NULLS LAST"
		if all := order.child("expression"); all["columns"] == true {
			p.only(all, "columns")
		} else {
			key = p.expression(all)
		}
		if order.text("type") == "DESCENDING" {
			direction = " DESC"
		}
		if order.text("null_order") == "NULLS FIRST" {
			nulls = " NULLS FIRST"
		}
		return key + direction + nulls
	}))
}
