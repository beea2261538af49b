package dialect

import (
	"strings"

	"github.com/valyala/fastjson"
)

// condition prints an expression of which it only matters whether it is true. The engines disagree on when IN is NULL
// and when false, so only here does it take the plain form, by which Spark skips files and plans joins.
func (p *printer) condition(n node) string {
	switch kind, operands := n.Text("type"), n.Children("children"); {
	case n == nil || p.err != nil:
		return ""
	case conjunctions[kind] != "":
		return p.conjunction(n, p.condition)
	case isInQuery(n):
		return p.inQuery(n)
	case kind == "OPERATOR_NOT" && len(operands) == 1 && isInQuery(operands[0]):
		return "(NOT " + p.inQuery(operands[0]) + ")"
	case p.isInList(n):
		arguments := p.plainArguments(n)
		return inList(p.expression(arguments[1]), p.expression(arguments[0]))
	}
	return p.expression(n)
}

func isInQuery(n node) bool {
	return n.Text("subquery_type") == "ANY" && n.Text("comparison_type") == "COMPARE_EQUAL"
}

// inQuery is false where SQL has NULL, and so is its negation.
func (p *printer) inQuery(n node) string {
	query, value := p.nestedQuery(n), n.Child("child")
	if value.Function() == "row" {
		return "((" + p.list(p.plainArguments(value)) + ") IN " + query + ")"
	}
	return "(" + p.expression(value) + " IN " + query + ")"
}

func (p *printer) inQueryValue(n node) string {
	return p.fill("CASE WHEN %[1]s THEN true WHEN NOT %[1]s THEN false END", p.inQuery(n))
}

// isInList reports whether n is value IN list, which the parser turns into a call.
func (p *printer) isInList(n node) bool {
	arguments := n.Arguments()
	if n.Text("class") != "FUNCTION" || n.Function() != "contains" || len(arguments) != 2 {
		return false
	}
	param := p.paramOf(arguments[0])
	return arguments[0].Function() == "list_value" ||
		param != nil && (param.Type() == fastjson.TypeArray || strings.HasSuffix(param.SQLType, "[]"))
}

// inList prefers IN, since Spark skips no files by array_contains.
func inList(value, list string) string {
	items, spelled := strings.CutPrefix(list, "array(")
	switch {
	case list == "array()":
		return "false"
	case spelled:
		return "(" + value + " IN (" + items + ")"
	}
	return "array_contains(" + list + ", " + value + ")"
}

// inListValue is NULL only if the value or the list is, whatever the list holds.
func (p *printer) inListValue(valueNode, listNode node) string {
	value, list := p.expression(valueNode), p.expression(listNode)
	return p.fill("CASE WHEN %[1]s IS NOT NULL AND %[2]s IS NOT NULL THEN coalesce(%[3]s, false) END", value, list, inList(value, list))
}
