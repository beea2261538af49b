package dialect

import (
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// label names a column that has no alias: as the embedded engine does for the common expressions, and by its kind otherwise.
func label(n node) string {
	switch class, arguments := n.text("class"), n.arguments(); {
	case class == "COLUMN_REF":
		return join(n.texts("column_names"), ".", sqltext.ShortName)
	case class == "PARAMETER":
		return "$" + strings.TrimPrefix(n.text("identifier"), guard.NumberedPrefix)
	case n.child("literal").text("kind") == "STRING":
		return sqltext.String(n.child("literal").text("text"))
	case n.child("literal").text("kind") == "NULL_LITERAL":
		return "NULL"
	case class == "CONSTANT":
		return n.child("literal").text("text")
	case class == "COMPARISON":
		return "(" + label(n.child("left")) + comparisons[n.text("type")] + label(n.child("right")) + ")"
	case class == "CAST":
		return "CAST(" + label(n.child("child")) + " AS " + strings.ToUpper(n.child("type_expr").text("type_name")) + ")"
	case n.text("type") == "ARRAY_EXTRACT":
		return join(n.children("children"), "[", label) + "]"
	case n.text("type") == "STRUCT_EXTRACT":
		operands := n.children("children")
		return "(" + label(operands[0]) + ")." + operands[len(operands)-1].child("literal").text("text")
	case n.function() == "count_star":
		return "count(*)"
	case n["is_operator"] == true && len(arguments) == 2:
		return "(" + join(arguments, " "+n.function()+" ", label) + ")"
	case n["distinct"] == true:
		return n.function() + "(DISTINCT " + join(arguments, ", ", label) + ")"
	case n.function() != "":
		return n.function() + "(" + join(arguments, ", ", label) + ")"
	case class == "OPERATOR":
		return strings.ToLower(strings.TrimPrefix(n.text("type"), "OPERATOR_"))
	default:
		return strings.ToLower(class)
	}
}
