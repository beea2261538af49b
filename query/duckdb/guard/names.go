package guard

import "github.com/freshetdb/freshet/query/duckdb/sqltext"

// scope is the chain of common table expressions that a name can mean, innermost first.
type scope struct {
	name      string
	recursing bool // within the recursive part of this expression
	outer     *scope
}

func (s *scope) find(name string) *scope {
	name = sqltext.Fold(name)
	for s != nil && s.name != name {
		s = s.outer
	}
	return s
}

// reference is one mention of a container, a system view or documents().
type reference struct {
	node      node
	path      []string // nil for documents()
	bare      bool     // path has been given its database
	position  int
	where     node // the condition of a query that reads nothing else
	whole     bool // every column may be read
	described bool
}

// qualifier is the name by which columns refer to the table.
func (r *reference) qualifier() string {
	if alias := r.node.Text("alias"); alias != "" || r.path == nil {
		return alias
	}
	return r.path[1]
}

// columnPath returns the path in the table that a column reference means, in a query over that table alone, or nil.
func (r *reference) columnPath(names []string) []string {
	// Of a name with several parts, DuckDB first tries the leading ones as a table.
	switch qualifier := sqltext.Fold(r.qualifier()); {
	case len(names) > 2 && (sqltext.Fold(names[1]) == qualifier || sqltext.Fold(names[2]) == qualifier):
		return nil
	case len(names) > 1 && sqltext.Fold(names[0]) == qualifier:
		return names[1:]
	}
	return names
}
