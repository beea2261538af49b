package guard

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/compat"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

func (w *walker) expression(n node, at place) error {
	w.likely.note(n)
	switch class := n.Text("class"); class {
	case "CONSTANT":
		return nil
	case "COLUMN_REF":
		w.volatile = w.volatile || slices.ContainsFunc(n.Texts("column_names"), func(name string) bool { return isVolatile(sqltext.Fold(name), false) })
		w.columns = append(w.columns, mention{n.Texts("column_names"), w.tree.position(n)})
	case "PARAMETER":
		w.parameters = append(w.parameters, mention{[]string{n.Text("identifier")}, w.tree.position(n)})
	case "POSITIONAL_REFERENCE":
		w.positional = true
	case "STAR":
		w.stars++
		if relation := n.Text("relation_name"); relation != "" {
			w.columns = append(w.columns, mention{[]string{relation}, w.tree.position(n)})
		} else if at.selection != nil {
			at.selection.whole = true
		}
	case "FUNCTION", "WINDOW":
		if err := w.function(n); err != nil {
			return err
		}
	case "BETWEEN", "CASE", "CAST", "COLLATE", "COMPARISON", "CONJUNCTION", "LAMBDA", "OPERATOR", "SUBQUERY":
	case "TYPE":
		// DuckDB's error would tell which databases earlier statements have named.
		if path := n.Path(); len(path) > 1 {
			return w.refuse(n, "there is no type %q", strings.Join(path, "."))
		}
	default:
		return w.refuse(n, "an expression of the kind %s is not available", class)
	}
	return w.children(n, at)
}

func (w *walker) function(n node) error {
	name := n.Function()
	w.volatile = w.volatile || isVolatile(name, true)
	w.reshapes = w.reshapes || n.Text("class") == "WINDOW" || name == "unnest" || name == "unlist"
	// The macros are for the embedded engine alone, which is the one that has replace_type.
	if !w.allows(name) && (!compat.Defines(n.Path()) || !w.allows("replace_type")) {
		return w.refuse(n, "%s", unknownFunction(name))
	}
	if n["export_state"] == true {
		return w.refuse(n, "EXPORT_STATE is not available")
	}
	// In name.lower(), what looks like a schema is a column.
	if path := n.Path(); len(path) > 1 {
		w.columns = append(w.columns, mention{path[:len(path)-1], w.tree.position(n)})
	}
	return nil
}
