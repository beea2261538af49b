package dialect

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/nearby"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

//go:embed functions.txt
var functionList string

// alike are those among functions that mean the same in the embedded engine.
var alike, functions = readFunctions()

func readFunctions() (alike, all []string) {
	for line := range strings.Lines(functionList) {
		if strings.HasPrefix(line, "#") {
			alike = slices.Clone(all)
		} else {
			all = append(all, strings.Fields(line)...)
		}
	}
	return alike, all
}

// Functions lists the functions of Spark that a statement may call.
func Functions() []string { return slices.Sorted(slices.Values(functions)) }

// generators name their own columns.
var generators = map[string]bool{
	"explode": true, "explode_outer": true, "posexplode": true, "posexplode_outer": true, "inline": true, "inline_outer": true,
	"json_tuple": true, "stack": true,
}

var takeLambdas = []string{
	"aggregate", "array_sort", "exists", "filter", "forall", "map_filter", "map_zip_with", "reduce", "transform", "transform_keys",
	"transform_values", "zip_with",
}

var callMembers = []string{"function_name", "qualified_name", "arguments", "is_operator", "order_bys"}

// plainArguments returns the arguments of a call that has nothing but them.
func (p *printer) plainArguments(n node) []node {
	p.only(n, callMembers...)
	if n.Child("order_bys")["orders"] != nil {
		p.lacks(n, "ORDER BY within "+n.Function())
	}
	return p.positional(n)
}

func (p *printer) positional(n node) []node {
	for _, argument := range n.Children("arguments") {
		if n.Function() != "struct_pack" {
			p.only(argument, "expression")
		}
	}
	return n.Arguments()
}

func (p *printer) call(n node) string {
	if printed, isSyntax := p.syntax(n); isSyntax {
		return printed
	}
	p.only(n, slices.Concat(callMembers, []string{"distinct", "filter"})...)
	orders := n.Child("order_bys").Children("orders")
	if orders == nil {
		return p.invocation(n) + p.filter(n.Child("filter"))
	}
	var invocation string
	switch name, arguments := n.Function(), n.Arguments(); {
	case (name == "quantile_cont" || name == "quantile_disc") && len(arguments) == 1 && n["distinct"] != true:
		invocation = "percentile" + strings.TrimPrefix(name, "quantile") + "(" + p.list(p.positional(n)) + ")"
	case name == "string_agg" || name == "listagg" || name == "mode" && arguments == nil:
		invocation = p.invocation(n)
	default:
		p.lacks(n, "ORDER BY within "+name)
	}
	return invocation + " WITHIN GROUP (" + strings.TrimSpace(p.orderBy(orders)) + ")" + p.filter(n.Child("filter"))
}

func (p *printer) filter(condition node) string {
	if condition == nil {
		return ""
	}
	return " FILTER (WHERE " + p.condition(condition) + ")"
}

// invocation is the one place where a name that the user chose becomes that of a function.
func (p *printer) invocation(n node) string {
	name, arguments := n.Function(), p.positional(n)
	switch {
	case arguments == nil && (name == "count_star" || name == "count"):
		return "count(*)"
	case n["is_operator"] == true:
		return p.lacks(n, "the operator "+name)
	case !slices.Contains(functions, name):
		return p.refuse(n, "the function %s does not exist on Spark or is not available%s", name,
			nearby.Hint(name, functions, "; functions that reach the JVM, files or settings are refused"))
	case p.view != "" && !slices.Contains(alike, name):
		return p.differs(n, name)
	}
	p.checkTextArguments(n, arguments)
	opening := "("
	if n["distinct"] == true {
		opening = "(DISTINCT "
	}
	// The quotes keep Spark's parser from giving the name a syntax of its own.
	return Name(name) + opening + sqltext.List(arguments, func(argument node) string {
		if argument.Text("class") == "LAMBDA" && slices.Contains(takeLambdas, name) {
			return p.lambda(argument)
		}
		return p.expression(argument)
	}) + ")"
}

// checkTextArguments refuses the arguments in which Spark would find the name of a Java class to load: options, and a
// type that is written as JSON.
func (p *printer) checkTextArguments(n node, arguments []node) {
	name := n.Function()
	if most := map[string]int{"from_json": 2, "to_json": 1, "schema_of_json": 1}[name]; most > 0 && len(arguments) > most {
		p.refuse(n, "%s takes no options here", name)
	}
	if at := map[string]int{"from_json": 1, "variant_get": 2, "try_variant_get": 2}[name]; at > 0 && len(arguments) > at {
		if text, isText := p.textOf(arguments[at]); !isText || strings.Contains(text, "{") {
			p.refuse(n, "%s takes its type as a string of SQL, such as 'STRUCT<a: BIGINT>'", name)
		}
	}
}

func (p *printer) window(n node) string {
	p.only(n, "function_name", "qualified_name", "arguments", "distinct", "filter_expr", "ignore_nulls", "has_ignore_nulls",
		"partitions", "orders", "start", "end", "start_expr", "end_expr", "exclude_clause")
	if n.Text("exclude_clause") != "NO_OTHER" {
		p.lacks(n, "EXCLUDE in a window")
	}
	call := p.invocation(n) + p.filter(n.Child("filter_expr"))
	if n["ignore_nulls"] == true {
		call += " IGNORE NULLS"
	}
	return call + " OVER (" + strings.TrimSpace(clause("PARTITION BY", p.list(n.Children("partitions")))+p.orderBy(n.Children("orders"))+p.frame(n)) + ")"
}

func (p *printer) frame(n node) string {
	start, end := n.Text("start"), n.Text("end")
	if start == "UNBOUNDED_PRECEDING" && end == "CURRENT_ROW_RANGE" {
		return ""
	}
	unit := " ROWS"
	if strings.HasSuffix(start, "_RANGE") || strings.HasSuffix(end, "_RANGE") {
		unit = " RANGE"
	}
	bound := func(kind string, distance node) string {
		switch strings.TrimSuffix(kind, "_"+unit[1:]) {
		case "UNBOUNDED_PRECEDING":
			return "UNBOUNDED PRECEDING"
		case "UNBOUNDED_FOLLOWING":
			return "UNBOUNDED FOLLOWING"
		case "CURRENT_ROW":
			return "CURRENT ROW"
		case "EXPR_PRECEDING":
			return p.expression(distance) + " PRECEDING"
		case "EXPR_FOLLOWING":
			return p.expression(distance) + " FOLLOWING"
		}
		return p.lacks(n, "GROUPS in a window")
	}
	return unit + " BETWEEN " + bound(start, n.Child("start_expr")) + " AND " + bound(end, n.Child("end_expr"))
}
