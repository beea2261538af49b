package dialect

import (
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// label names a column that has no alias: as the embedded engine does for the common expressions, and by its kind otherwise.
func label(n node) string {
	switch class, arguments := n.Text("class"), n.Arguments(); {
	case class == "COLUMN_REF":
		return sqltext.Join(n.Texts("column_names"), ".", sqltext.ShortName)
	case class == "PARAMETER":
		return "$" + strings.TrimPrefix(n.Text("identifier"), guard.NumberedPrefix)
	case n.Child("literal").Text("kind") == "STRING":
		return sqltext.String(n.Child("literal").Text("text"))
	case n.Child("literal").Text("kind") == "NULL_LITERAL":
		return "NULL"
	case class == "CONSTANT":
		return n.Child("literal").Text("text")
	case class == "COMPARISON":
		return "(" + label(n.Child("left")) + comparisons[n.Text("type")] + label(n.Child("right")) + ")"
	case class == "CAST":
		return "CAST(" + label(n.Child("child")) + " AS " + strings.ToUpper(n.Child("type_expr").Text("type_name")) + ")"
	case n.Text("type") == "ARRAY_EXTRACT":
		return sqltext.Join(n.Children("children"), "[", label) + "]"
	case n.Text("type") == "STRUCT_EXTRACT":
		operands := n.Children("children")
		return "(" + label(operands[0]) + ")." + operands[len(operands)-1].Child("literal").Text("text")
	case n.Function() == "count_star":
		return "count(*)"
	case n["is_operator"] == true && len(arguments) == 2:
		return "(" + sqltext.Join(arguments, " "+n.Function()+" ", label) + ")"
	case n["distinct"] == true:
		return n.Function() + "(DISTINCT " + sqltext.List(arguments, label) + ")"
	case n.Function() != "":
		return n.Function() + "(" + sqltext.List(arguments, label) + ")"
	case class == "OPERATOR":
		return strings.ToLower(strings.TrimPrefix(n.Text("type"), "OPERATOR_"))
	default:
		return strings.ToLower(class)
	}
}
