package dialect

import (
	"slices"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// start says what a sequence of nodes begins with.
type start uint8

const (
	atStatement start = iota // or an expression
	atTable
)

// cursor reads the nodes between two brackets.
type cursor struct {
	nodes
	i int
}

func (c *cursor) peek(ahead int) *node { return c.at(c.i + ahead) }

func (c *cursor) next() *node {
	c.i++
	return c.at(c.i - 1)
}

func (c *cursor) take(words ...string) bool {
	for i, word := range words {
		if !c.peek(i).Is(word) {
			return false
		}
	}
	c.i += len(words)
	return true
}

// dotted reads a name and the parts that follow it. The result has the dots too.
func (c *cursor) dotted() nodes {
	from := c.i
	for c.i++; c.peek(0).Is(".") && c.peek(1).IsName(); {
		c.i += 2
	}
	return c.nodes[from:c.i]
}

func (n *node) startsQuery() bool {
	return n.Is("select", "from", "with", "values", "table", "describe", "summarize", "pivot", "unpivot", "show")
}

func (n *node) endsClause() bool {
	return n.Is("where", "group", "having", "order", "limit", "offset", "fetch", "union", "except", "intersect", "window", "qualify", "select", "into", "for")
}

// sequence translates what stands at one level of brackets.
func (t *translator) sequence(source nodes, first start) nodes {
	c := &cursor{nodes: source}
	var out nodes
	isQuery, inFrom, inOrder, wantsTable := false, first == atTable, false, first == atTable
	for size, counted := 0, 0; c.i < len(source) && t.err == nil; {
		for ; counted < len(out); counted++ {
			size += out[counted].size
		}
		t.limit(c.peek(0), size)
		n, previous := c.peek(0), c.peek(-1)
		if wantsTable && c.take("only") {
			continue
		}
		if wantsTable && (n.IsName() && !n.isKeyword() && !n.startsQuery() || n.opens("(")) {
			out, wantsTable = append(out, t.table(c)), false
			continue
		}
		if previous.Is("as") && n.IsName() && !n.startsQuery() {
			out = append(out, c.next())
			continue
		}
		if value := t.operand(c); value != nil {
			out, wantsTable = append(out, value), false
			continue
		}
		out = append(out, t.symbol(c))
		leads := c.i == 1 || previous.Is("as", "explain", "analyze", "describe", "summarize", "all", "union") || previous.opens("(")
		isQuery = isQuery || n.Is("select") || leads && n.Is("from")
		switch {
		case n.Is("from") && isQuery && (!previous.Is("distinct") || !c.peek(-3).Is("is", "not")), n.Is("join"):
			inFrom, wantsTable = true, true
		case n.Is(","):
			wantsTable = inFrom
		case leads && (n.Is("table", "describe", "summarize", "pivot", "unpivot") || c.i == 1 && n.Is("desc")):
			wantsTable = true
		case n.Is("desc") && inOrder && !c.peek(0).Is("nulls"):
			out = append(out, text(n, "NULLS FIRST"))
		case n.endsClause():
			inFrom, wantsTable, inOrder = false, false, n.Is("order")
		case !n.Is("lateral"):
			wantsTable = false
		}
	}
	return labelColumns(t.operators(out))
}

// symbol reads a keyword, an operator or punctuation.
func (t *translator) symbol(c *cursor) *node {
	n := c.next()
	if n.Is("operator") && c.peek(0).opens("(") {
		inner := c.next().inner()
		spelled := *inner.at(len(inner) - 1)
		if spelled.Kind != Symbol || span(spelled.Text, operators) == 0 {
			return t.refuse(n, syntaxError, "syntax error: OPERATOR() takes an operator")
		}
		spelled.made = true
		return &spelled
	}
	if n.Is("on") && c.peek(-2).Is("distinct") && c.peek(0).opens("(") {
		return join(n, t.brackets(c.next(), atStatement))
	}
	return n
}

func (t *translator) brackets(group *node, first start) *node {
	return join(slices.Concat(group.parts[:1], t.sequence(group.inner(), first), group.parts[len(group.parts)-1:])...)
}

// labelColumns gives the items of each select list the names that PostgreSQL would.
func labelColumns(ns nodes) nodes {
	var out, item nodes
	inList := false
	for i, n := range append(ns, nil) {
		ends := n == nil || !ns.at(i-1).Is("as") && (n.endsClause() || n.Is("from") && !ns.at(i-1).Is("distinct"))
		switch {
		case inList && (ends || n.Is(",")):
			out, item, inList = append(out, labelled(item)...), nil, !ends
		case inList && (len(item) > 0 || !n.Is("distinct", "all") && !nodes(n.parts).at(0).Is("on")):
			item = append(item, n)
			continue
		}
		if n != nil {
			out, inList = append(out, n), inList || n.Is("select") && !ns.at(i-1).Is("as")
		}
	}
	return out
}

func labelled(item nodes) nodes {
	last, before := item.at(len(item)-1), item.at(len(item)-2)
	isAlias := last.IsName() && !last.made && (before.Is("as") || (last.column || !last.isKeyword() && !last.operand) && (before.operand || before.Is("isnull", "notnull")))
	switch {
	case isAlias && last.Kind == Word && last.Text != last.Value():
		item[len(item)-1] = text(last, sqltext.Name(last.Value()))
		return item
	case isAlias || !last.operand || len(item) == 1 && last.column || item.at(1).Is(":") || join(item...).expands ||
		slices.ContainsFunc(item, func(n *node) bool { return n.Is("*") }):
		return item
	case len(item) == 1 && last.label != "":
		return append(item, text(last, "AS "+sqltext.Name(last.label)))
	}
	return append(item, text(last, `AS "?column?"`))
}
