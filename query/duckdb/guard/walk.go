package guard

import (
	"maps"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/parsetree"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// selection is one SELECT, or a PIVOT.
type selection struct {
	whole bool // it may read every column of the tables in its own FROM
	from  []*reference
}

// place is where the walk stands.
type place struct {
	scope     *scope
	selection *selection
	depth     int
	described bool // the result is never computed
	constant  bool // evaluated ahead of the statement
}

// mention is a column reference or a parameter.
type mention struct {
	names    []string
	position int
}

// walker checks a tree against the allow-lists and notes what it reads.
type walker struct {
	tree       *tree
	locate     func(position int) string
	database   string // of names without one
	allows     func(function string) bool
	references []*reference
	columns    []mention
	parameters []mention
	likely     likelyKinds
	positional bool // a column is picked by its number
	volatile   bool
	reshapes   bool // by a window, or by unnest
	stars      int
	sources    int
}

func (w *walker) refuse(n node, format string, args ...any) error {
	err := fault.New(fault.Invalid, format, args...)
	err.Message += w.locate(w.tree.position(n))
	return err
}

func (w *walker) visit(value any, at place) error {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			if err := w.visit(item, at); err != nil {
				return err
			}
		}
		return nil
	}
	n := parsetree.Of(value)
	if n == nil {
		return nil
	}
	w.volatile = w.volatile || n["sample"] != nil
	if n["class"] != nil {
		return w.expression(n, at)
	}
	switch n.Text("type") {
	case "SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE":
		return w.query(n, at)
	case "BASE_TABLE", "TABLE_FUNCTION", "JOIN", "SUBQUERY", "EXPRESSION_LIST", "PIVOT", "SHOW_REF", "EMPTY":
		return w.source(n, at)
	case "ASCENDING", "DESCENDING", "ORDER_DEFAULT":
		if all := n.Child("expression"); all["columns"] == true && w.tree.position(all) == nowhere && all["expr"] == nil && all["replace_list"] == nil {
			return nil // ORDER BY ALL reads no column of its own
		}
		return w.children(n, at)
	case "", "ORDER_MODIFIER", "LIMIT_MODIFIER", "LIMIT_PERCENT_MODIFIER", "DISTINCT_MODIFIER":
		return w.children(n, at)
	}
	return errNotAQuery()
}

// children visits all members but the named ones, so that a member unknown to this package is checked too.
func (w *walker) children(n node, at place, except ...string) error {
	for _, key := range slices.Sorted(maps.Keys(n)) {
		if !slices.Contains(except, key) {
			if err := w.visit(n[key], at); err != nil {
				return err
			}
		}
	}
	return nil
}

// deeper accounts for one more query or table.
func (w *walker) deeper(at place) (place, error) {
	at.depth++
	w.sources++
	if at.depth > maxChain {
		return at, TooDeep()
	}
	if w.sources > maxSources {
		return at, errTooManySources()
	}
	return at, nil
}

func (w *walker) query(n node, at place) error {
	at, err := w.deeper(at)
	if err != nil {
		return err
	}
	if at.constant {
		return fault.New(fault.Invalid, "AT and documents() take a constant or a parameter, not a subquery")
	}
	for _, item := range n.Child("cte_map").Children("map") {
		if err := w.visit(item["value"], at); err != nil {
			return err
		}
		at.scope = &scope{name: sqltext.Fold(item.Text("key")), outer: at.scope}
		// DuckDB binds an expression inside the one that follows it.
		if at.depth++; at.depth > maxChain {
			return TooDeep()
		}
	}
	at.selection = &selection{}
	skip := []string{"cte_map"}
	if n.Text("type") == "RECURSIVE_CTE_NODE" {
		recursive := at
		recursive.scope = &scope{name: sqltext.Fold(n.Text("cte_name")), recursing: true, outer: at.scope}
		if err := w.visit(n["right"], recursive); err != nil {
			return err
		}
		skip = append(skip, "right")
	}
	if err := w.children(n, at, skip...); err != nil {
		return err
	}
	for _, ref := range at.selection.from {
		ref.whole = ref.whole || at.selection.whole
		if from := n.Child("from_table"); from.Text("type") == "BASE_TABLE" &&
			n["sample"] == nil && from["sample"] == nil && from["column_name_alias"] == nil {
			ref.where = n.Child("where_clause")
		}
	}
	return nil
}

func (w *walker) source(n node, at place) error {
	at, err := w.deeper(at)
	if err != nil {
		return err
	}
	if at.selection == nil {
		return errNotAQuery()
	}
	switch n.Text("type") {
	case "BASE_TABLE":
		return w.table(n, at)
	case "TABLE_FUNCTION":
		return w.tableFunction(n, at)
	case "JOIN":
		at.selection.whole = at.selection.whole || n.Text("ref_type") == "NATURAL" || n["alias"] != nil
		for _, name := range n.Texts("using_columns") {
			w.columns = append(w.columns, mention{[]string{name}, nowhere})
		}
	case "PIVOT":
		at.selection.whole = true
	case "SHOW_REF":
		switch kind := n.Text("show_type"); {
		case n["query"] == nil || kind != "DESCRIBE" && kind != "SUMMARY" && kind != "SHOW":
			return w.refuse(n, "this SHOW is not available; try SHOW TABLES, DESCRIBE db.container or the sys views")
		case kind == "SHOW":
			at.scope = nil // SHOW looks its name up in the catalog alone
		default:
			at.described = at.described || kind == "DESCRIBE" && len(w.tree.inserted) == 0
		}
	}
	return w.children(n, at)
}

func (w *walker) table(n node, at place) error {
	path := n.Path()
	if len(path) == 1 && at.scope.find(path[0]) != nil || isRecurring(path, at.scope) {
		if n["at_clause"] != nil {
			return w.refuse(n, "AT applies to a container, and %q is defined by WITH", n.Text("table_name"))
		}
		return w.children(n, at)
	}
	bare := len(path) == 1
	if bare {
		path = []string{w.database, path[0]}
	}
	if len(path) != 2 || path[0] == "" {
		return w.unknownTable(n)
	}
	w.note(n, path, at).bare = bare
	constant := at
	constant.constant = true
	if err := w.visit(n["at_clause"], constant); err != nil {
		return err
	}
	return w.children(n, at, "at_clause")
}

func (w *walker) unknownTable(n node) error {
	name := strings.Join(n.Path(), ".")
	return query.UnknownTableError{Name: name, Err: w.refuse(n,
		"there is no table %q: name a container as db.container (SHOW TABLES lists them), and read files with OPENROWSET", name)}
}

func isRecurring(path []string, s *scope) bool {
	if len(path) != 2 || path[0] != "recurring" {
		return false
	}
	s = s.find(path[1])
	return s != nil && s.recursing
}

func (w *walker) note(n node, path []string, at place) *reference {
	ref := &reference{node: n, path: path, position: w.tree.position(n), described: at.described, whole: n["column_name_alias"] != nil}
	w.references = append(w.references, ref)
	at.selection.from = append(at.selection.from, ref)
	return ref
}

func (w *walker) tableFunction(n node, at place) error {
	call := n.Child("function")
	switch name := sqltext.Fold(strings.Join(call.Path(), ".")); name {
	case "documents":
		if len(call.Children("arguments")) != 1 || n.Text("with_ordinality") != "WITHOUT_ORDINALITY" {
			return w.refuse(n, "documents() takes one argument, as in documents('db.container')")
		}
		w.note(n, nil, at)
		at.constant = true
	case "unnest", "range", "generate_series", "repeat", "repeat_row", "json_each", "json_tree":
	default:
		return w.refuse(n, "the table function %s is not available: SQL reads containers, documents(), the sys views and, with OPENROWSET, files, "+
			"and can make rows with unnest, range, generate_series, json_each and json_tree", name)
	}
	w.likely.note(call)
	if err := w.children(call, at); err != nil {
		return err
	}
	return w.children(n, at, "function")
}
