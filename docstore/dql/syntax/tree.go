// Package syntax reads the text of a document query into a tree. It knows no functions and resolves no names.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

// The limits of a query's text.
const (
	MaxBytes = 512 << 10
	MaxDepth = 500 // of expressions within each other; a chain of AND or of OR is one level
	MaxJoins = 10
	MaxKeys  = 32 // of one GROUP BY or ORDER BY
)

// Kind says what a Node is, and so what its fields hold.
type Kind uint8

// The kinds of node.
const (
	Literal     Kind = iota // Value
	Parameter               // Name, with its @
	Alias                   // Name
	Property                // Args[0].Name
	Index                   // Args[0][Args[1]]
	Array                   // [Args...]
	Object                  // {Keys: Args...}
	Call                    // Name(Args...), with Name in upper case
	Unary                   // Name Args[0]
	Binary                  // Args[0] Name Args[1]
	Logical                 // Args joined by Name, which is AND or OR
	In                      // Args[0] IN (Args[1:]...)
	Between                 // Args[0] BETWEEN Args[1] AND Args[2]
	Like                    // Args[0] LIKE Args[1] [ESCAPE Args[2]]
	Conditional             // Args[0] ? Args[1] : Args[2]
	Subquery                // Name (Query), with Name one of EXISTS, ARRAY, FIRST, LAST or empty
)

// Node is an expression.
type Node struct {
	Kind  Kind
	Pos   int // in bytes
	Name  string
	Value value.Value
	Args  []*Node
	Keys  []string
	Query *Select

	height int
}

// Equal reports whether both are the same expression. Subqueries never are.
func (n *Node) Equal(other *Node) bool {
	return n.Kind == other.Kind && n.Kind != Subquery && n.height == other.height && n.Name == other.Name &&
		value.Compare(n.Value, other.Value) == 0 && slices.Equal(n.Keys, other.Keys) &&
		slices.EqualFunc(n.Args, other.Args, (*Node).Equal)
}

// Select is a query or a subquery.
type Select struct {
	Pos           int
	Distinct      bool
	Value         bool  // SELECT VALUE
	Projection    *Node // nil for *; a list of columns is an Object
	From          []Source
	Where         *Node
	GroupBy       []*Node
	OrderBy       []Order
	Offset, Limit *Node // TOP is a Limit
}

// Source is what follows FROM or JOIN.
type Source struct {
	Alias   string // empty if it has none
	Iterate bool   // Alias IN Of
	Of      *Node
}

// Order is one key of ORDER BY.
type Order struct {
	By        *Node
	Direction string // ASC, DESC or empty
}

// ErrorAt returns a fault.Invalid that points to a position in a query's text.
func ErrorAt(text string, pos int, format string, args ...any) error {
	before := text[:pos]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fault.New(fault.Invalid, "invalid query at line %d, column %d: %s", line, column, fmt.Sprintf(format, args...))
}
