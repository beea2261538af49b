package dialect

import (
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

func typeName(n node) string {
	name, parameters := strings.ToUpper(n.Text("type_name")), n.Children("children")
	switch {
	case name == "LIST" && len(parameters) == 1:
		return typeName(parameters[0]) + "[]"
	case parameters == nil || leafTypes[name] == "STRING": // the embedded engine ignores a string's length
		return name
	}
	return name + "(" + sqltext.Join(parameters, ",", func(parameter node) string { return parameter.Child("literal").Text("text") }) + ")"
}

func (p *printer) cast(n node) string {
	p.only(n, "child", "try_cast", "type_expr")
	child, name, keyword := n.Child("child"), typeName(n.Child("type_expr")), "CAST"
	if n["try_cast"] == true {
		keyword = "TRY_CAST"
	}
	if text, isText := p.textOf(child); isText && name == "INTERVAL" {
		return "(INTERVAL " + String(text) + ")"
	}
	value, target := p.expression(child), Type(name)
	switch {
	case target == "" || strings.Contains(target, "STRUCT") || strings.HasSuffix(name, "[]") && integerTypes[strings.TrimRight(name, "[]")] != "" && !p.isWhole(child):
		return p.lacks(n, "a cast to "+name)
	case name == "JSON":
		return p.fill(toJSON, value)
	case integerTypes[name] == "" || p.isWhole(child):
		return keyword + "(" + value + " AS " + target + ")"
	}
	// Spark truncates. The embedded engine rounds: doubles to even, and others away from zero. Spark drops the branch
	// that does not apply before it runs anything.
	return p.fill("CASE WHEN typeof(%[2]s) IN ('double', 'float') THEN %[1]s(rint(%[1]s(%[2]s AS DOUBLE)) AS %[3]s) "+
		"ELSE %[1]s(%[1]s(%[2]s AS "+hugeInteger+") AS %[3]s) END", keyword, value, target)
}
