package dialect

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

var comparisons = map[string]string{
	"COMPARE_EQUAL": " = ", "COMPARE_NOTEQUAL": " != ", "COMPARE_LESSTHAN": " < ", "COMPARE_LESSTHANOREQUALTO": " <= ",
	"COMPARE_GREATERTHAN": " > ", "COMPARE_GREATERTHANOREQUALTO": " >= ",
	"COMPARE_DISTINCT_FROM": " IS DISTINCT FROM ", "COMPARE_NOT_DISTINCT_FROM": " IS NOT DISTINCT FROM ",
}

var conjunctions = map[string]string{"CONJUNCTION_AND": " AND ", "CONJUNCTION_OR": " OR "}

func (p *printer) list(expressions []node) string { return sqltext.List(expressions, p.expression) }

// expression prints text that needs no brackets around it.
func (p *printer) expression(n node) string {
	operand := func(key string) string { return p.expression(n.Child(key)) }
	switch class, kind := n.Text("class"), n.Text("type"); {
	case p.err != nil:
		return ""
	case class == "CONSTANT":
		return p.constant(n)
	case class == "PARAMETER":
		return p.parameter(n)
	case class == "COLUMN_REF":
		return p.column(n)
	case class == "STAR":
		return p.star(n)
	case class == "CAST":
		return p.cast(n)
	case class == "FUNCTION":
		return p.call(n)
	case class == "WINDOW":
		return p.window(n)
	case class == "OPERATOR":
		return p.operator(n)
	case class == "SUBQUERY":
		return p.subquery(n)
	case class == "COMPARISON" && comparisons[kind] != "":
		p.only(n, "left", "right")
		return "(" + operand("left") + comparisons[kind] + operand("right") + ")"
	case class == "CONJUNCTION" && conjunctions[kind] != "":
		return p.conjunction(n, p.expression)
	case class == "BETWEEN":
		p.only(n, "input", "lower", "upper")
		return "(" + operand("input") + " BETWEEN " + operand("lower") + " AND " + operand("upper") + ")"
	case class == "CASE":
		p.only(n, "case_checks", "else_expr")
		return "CASE" + sqltext.Join(n.Children("case_checks"), "", func(check node) string {
			return " WHEN " + p.condition(check.Child("when_expr")) + " THEN " + p.expression(check.Child("then_expr"))
		}) + " ELSE " + operand("else_expr") + " END"
	case class == "LAMBDA":
		return p.refuse(n, "the operator -> is not available on Spark; use ->> with a whole path, as in _doc->>'$.a.b'")
	default:
		return p.lacks(n, strings.ReplaceAll(class, "_", " "))
	}
}

func (p *printer) column(n node) string {
	p.only(n, "column_names")
	names := n.Texts("column_names")
	if len(names) > 2 && p.unaliased[guard.View{Schema: names[0], Name: names[1]}.Folded()] {
		names = names[1:]
	}
	return sqltext.Join(names, ".", Name)
}

func (p *printer) star(n node) string {
	p.only(n, "relation_name", "exclude_list")
	star := "*"
	if relation := n.Text("relation_name"); relation != "" {
		star = Name(relation) + ".*"
	}
	return star + clause("EXCEPT", columnList(n.Texts("exclude_list")))
}

func (p *printer) operator(n node) string {
	p.only(n, "children")
	operands := n.Children("children")
	switch kind := n.Text("type"); {
	case kind == "ARRAY_CONSTRUCTOR":
		return "array(" + p.list(operands) + ")"
	case kind == "OPERATOR_COALESCE":
		return "coalesce(" + p.list(operands) + ")"
	case kind == "OPERATOR_NOT":
		return "(NOT " + p.list(operands) + ")"
	case kind == "OPERATOR_IS_NULL":
		return "(" + p.list(operands) + " IS NULL)"
	case kind == "OPERATOR_IS_NOT_NULL":
		return "(" + p.list(operands) + " IS NOT NULL)"
	case kind == "COMPARE_IN" && len(operands) > 1:
		return "(" + p.expression(operands[0]) + " IN (" + p.list(operands[1:]) + "))"
	case kind == "GROUPING_FUNCTION":
		return strings.Repeat("(", len(operands)) + sqltext.Join(operands, " * 2 + ", func(key node) string { return "grouping(" + p.expression(key) + "))" })
	case (kind == "ARRAY_EXTRACT" || kind == "STRUCT_EXTRACT") && len(operands) == 2:
		return p.subscript(operands[0], operands[1])
	case kind == "ARRAY_SLICE":
		return p.refuse(n, "[from:to] is not available on Spark; use slice() or substring()")
	default:
		return p.lacks(n, "the operator "+strings.TrimPrefix(kind, "OPERATOR_"))
	}
}

// subscript counts from 1 and gives NULL past the end. Spark's own brackets count from 0, and fail there.
func (p *printer) subscript(value, index node) string {
	if key, isText := p.textOf(index); isText {
		return p.expression(value) + "[" + String(key) + "]"
	}
	return "try_element_at(" + p.expression(value) + ", CAST(" + p.expression(index) + " AS INT))"
}

func (p *printer) conjunction(n node, operand func(node) string) string {
	p.only(n, "children")
	return "(" + sqltext.Join(n.Children("children"), conjunctions[n.Text("type")], operand) + ")"
}

func (p *printer) subquery(n node) string {
	switch kind := n.Text("subquery_type"); {
	case kind == "SCALAR":
		return p.nestedQuery(n)
	case kind == "EXISTS":
		return "(EXISTS " + p.nestedQuery(n) + ")"
	case isInQuery(n):
		return p.inQueryValue(n)
	}
	return p.lacks(n, "a comparison with ANY or ALL, other than IN,")
}

func (p *printer) nestedQuery(n node) string {
	p.only(n, "subquery_type", "subquery", "child", "comparison_type")
	return "(" + p.query(n.Child("subquery").Child("node")) + ")"
}

func (p *printer) lambda(n node) string {
	p.only(n, "lhs", "expr", "syntax_type")
	variables := []node{n.Child("lhs")}
	if variables[0].Function() == "row" {
		variables = variables[0].Arguments()
	}
	if slices.ContainsFunc(variables, func(variable node) bool { return len(variable.Texts("column_names")) != 1 }) {
		return p.refuse(n, "a lambda must start with the names of its arguments")
	}
	names := p.list(variables)
	if len(variables) > 1 {
		names = "(" + names + ")"
	}
	return names + " -> " + p.expression(n.Child("expr"))
}
