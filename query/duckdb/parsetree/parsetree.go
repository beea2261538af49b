// Package parsetree reads the tree that DuckDB's json_serialize_sql makes of a statement, as encoding/json decodes it.
// A member that is absent, or of another type, reads as zero.
package parsetree

import "github.com/freshetdb/freshet/query/duckdb/sqltext"

// Node is an object of the tree.
type Node map[string]any

// Of returns nil unless value is an object.
func Of(value any) Node { return As[map[string]any](value) }

// As returns zero unless value is a T.
func As[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// Map converts the items of a list.
func Map[T any](list any, item func(any) T) []T {
	var converted []T
	for _, value := range As[[]any](list) {
		converted = append(converted, item(value))
	}
	return converted
}

// Child returns a member that is an object.
func (n Node) Child(key string) Node { return Of(n[key]) }

// Children returns a member that is a list of objects.
func (n Node) Children(key string) []Node { return Map(n[key], Of) }

// Text returns a member that is a string.
func (n Node) Text(key string) string { return As[string](n[key]) }

// Texts returns a member that is a list of strings.
func (n Node) Texts(key string) []string { return Map(n[key], As[string]) }

// Path is the qualified name of a table, a type or a function.
func (n Node) Path() []string { return n.Child("qualified_name").Texts("path") }

// Function is the lower-case name of what n calls, or empty.
func (n Node) Function() string { return sqltext.Fold(n.Text("function_name")) }

// Arguments are the expressions that a call is given.
func (n Node) Arguments() []Node {
	return Map(n["arguments"], func(argument any) Node { return Of(argument).Child("expression") })
}

// Position is the byte of the statement at which n starts. The parser gives none for some nodes.
func (n Node) Position() (position int, known bool) {
	location, known := n["query_location"].(float64)
	if !known || location >= 1<<31 {
		return 0, false
	}
	return int(location), true
}
