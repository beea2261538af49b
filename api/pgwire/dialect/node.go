package dialect

import (
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/compat"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// node is a token, or several. Before translation, those of several are brackets and CASE expressions.
type node struct {
	Token         // if there are parts, only Start is set
	parts []*node // with the brackets
	size  int     // in bytes, roughly
	made  bool    // the text is not the client's

	operand  bool
	label    string // what PostgreSQL would call the column
	labelled bool   // the label outlasts a cast
	column   bool   // the engine gives it its name by itself
	expands  bool   // it holds COLUMNS(), and may stand for several columns
	quotient bool   // it holds a division or an average, which is a numeric in PostgreSQL and a double here
	interval bool   // certainly an interval
	textual  bool   // certainly text
	relation *node  // what was cast to regclass
	divided  nodes  // the operands of a division, if their types are PostgreSQL's
	links    nodes  // the operands of a chain of ||
	uncast   *node  // what was cast to a numeric without a precision
}

type nodes []*node

// at returns an empty node past either end.
func (ns nodes) at(i int) *node {
	if i < 0 || i >= len(ns) {
		return &node{}
	}
	return ns[i]
}

// split cuts at each of these keywords or symbols.
func (ns nodes) split(separators ...string) nodes {
	var pieces nodes
	start := 0
	for i := range len(ns) + 1 {
		if i == len(ns) || ns[i].Is(separators...) {
			if i > start {
				pieces = append(pieces, join(ns[start:i]...))
			}
			start = i + 1
		}
	}
	return pieces
}

func (n *node) opens(bracket string) bool {
	return len(n.parts) > 1 && !n.operand && n.parts[0].Is(bracket)
}

func (n *node) inner() nodes { return n.parts[1 : len(n.parts)-1] }

func join(parts ...*node) *node {
	if len(parts) == 1 {
		return parts[0]
	}
	joined := &node{Token: Token{Start: nodes(parts).at(0).Start}, parts: append(nodes{}, parts...)}
	for _, part := range parts {
		joined.size = min(joined.size+part.size, 2*maxOutputBytes)
		joined.expands, joined.quotient = joined.expands || part.expands, joined.quotient || part.quotient
	}
	return joined
}

func operand(parts ...*node) *node {
	joined := *join(parts...)
	joined.operand = true
	return &joined
}

// text makes SQL that stands for the source at a node.
func text(at *node, sql string) *node {
	return &node{Token: Token{Kind: Quoted, Text: sql, Start: at.Start}, size: len(sql) + 1, made: true}
}

func literal(at *node, value string) *node {
	n := text(at, sqltext.String(value))
	n.Kind, n.operand = String, true
	return n
}

// fill makes an operand from a template of ours, in which $1 to $9 are the arguments and @ starts the name of a macro.
func fill(at *node, template string, arguments ...*node) *node {
	// The engine binds a macro's arguments several times, which must not add up without bound when macros nest.
	copies := 1
	if strings.Contains(template, "@") && !strings.HasPrefix(template, "@fraction") {
		copies = 8
	}
	parts := nodes{}
	for template = strings.ReplaceAll(strings.ReplaceAll(template, "\n\t\t", " "), "@", compat.Schema+"."); template != ""; {
		before, after, found := strings.Cut(template, "$")
		if before = strings.TrimSpace(before); before != "" {
			parts = append(parts, text(at, before))
		}
		if template = ""; found {
			parts, template = append(parts, arguments[after[0]-'1']), after[1:]
		}
	}
	if len(parts) == 1 {
		parts = append(parts, text(at, ""))
	}
	filled := operand(parts...)
	filled.size *= copies
	return filled
}

func listOf(at *node, items nodes) *node {
	parts := nodes{}
	for i, item := range items {
		if i > 0 {
			parts = append(parts, text(at, ","))
		}
		parts = append(parts, item)
	}
	return join(parts...)
}

// nest gathers brackets and CASE expressions. It also notes the names that WITH defines.
func (t *translator) nest(tokens []Token) nodes {
	closers := map[string]string{"(": ")", "[": "]", "{": "}", "case": "end"}
	open := []nodes{{}}
	closer := func() string {
		if len(open) == 1 {
			return ""
		}
		return closers[open[len(open)-1][0].Value()]
	}
	for _, token := range tokens {
		n, level := &node{Token: token, size: len(token.Text) + 1}, &open[len(open)-1]
		isField := token.Kind == Word && level.at(len(*level)-1).Is(".", "as")
		switch {
		case token.Is("(", "[", "{", "case") && !isField:
			if open = append(open, nodes{n}); len(open) > maxDepth {
				return nodes{t.refuse(n, tooComplex, fmt.Sprintf("the statement is nested too deeply (at most %d brackets)", maxDepth))}
			}
		case token.Is(closer()) && !isField:
			group := join(append(*level, n)...)
			open = open[:len(open)-1]
			open[len(open)-1] = append(open[len(open)-1], group)
			t.noteCTE(open[len(open)-1])
		case token.Is(")", "]", "}"):
			return nodes{t.refuse(n, syntaxError, fmt.Sprintf("syntax error at or near %q", token.Text))}
		default:
			*level = append(*level, n)
		}
	}
	if len(open) > 1 {
		t.refuse(open[len(open)-1][0], syntaxError, "syntax error at end of input: this is never closed")
	}
	return open[0]
}

// noteCTE looks whether the bracket that ends ns is the body of a common table expression.
func (t *translator) noteCTE(ns nodes) {
	i := len(ns) - 2
	for ns.at(i).Is("materialized", "not") {
		i--
	}
	if !ns.at(i).Is("as") {
		return
	}
	for i--; ns.at(i).parts != nil || ns.at(i).Is("using") || ns.at(i).Is("key") && ns.at(i-1).Is("using"); {
		i--
	}
	if ns.at(i).IsName() && ns.at(i-1).Is("with", "recursive", ",") {
		t.ctes[sqltext.Fold(ns[i].Value())] = true
	}
}
