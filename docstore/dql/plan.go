package dql

import (
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
)

// plan is a compiled SELECT.
type plan struct {
	sources       []source
	where         evaluator // nil for none
	projection    operand
	order         []sortKey
	distinct      bool
	offset, limit int64

	grouped    bool
	groupBy    []groupKey
	aggregates []aggregate

	filter Condition // holds for the document if any binding of the sources passes where
	oneRow bool
}

// source gives an alias its values, in a slot.
type source struct {
	slot    int
	of      evaluator // one value, or else
	rows    *plan     // the rows of a subquery
	iterate bool      // each value is an array, whose elements count
}

type sortKey struct {
	eval       evaluator
	path       docpath.Path
	descending bool
}

// plan compiles a SELECT. With no outer scope, its first source is the container.
func (c *compiler) plan(tree *syntax.Select, outer *scope) *plan {
	p := &plan{distinct: tree.Distinct, offset: c.count(tree.Offset, 0), limit: c.count(tree.Limit, -1), oneRow: true}
	s := &scope{outer: outer}
	var conditions []Condition
	for i, from := range tree.From {
		conditions = append(conditions, c.source(p, s, from, outer == nil && i == 0))
	}
	if tree.Where != nil {
		where := c.expression(tree.Where, s)
		p.where, conditions = where.eval, append(conditions, where.condition())
	}
	p.filter = allOf(conditions)

	c.grouping(p, s, tree)
	switch {
	case tree.Projection != nil:
		p.projection = c.expression(tree.Projection, s)
	case len(s.aliases) != 1:
		c.fail(tree.Pos, "SELECT * needs exactly one source; with a JOIN, list what to select, or write SELECT VALUE c")
	case p.grouped:
		c.fail(tree.Pos, "SELECT * cannot be grouped; list the keys and aggregates")
	default:
		p.projection = s.aliases[0]
	}
	for _, order := range tree.OrderBy {
		p.order = append(p.order, c.sortKey(order, s))
	}
	return p
}

func (c *compiler) count(n *syntax.Node, otherwise int64) int64 {
	if n == nil {
		return otherwise
	}
	v := c.expression(n, &scope{}).value
	count, ok := v.Int()
	if !ok || count < 0 {
		c.fail(n.Pos, "TOP, OFFSET and LIMIT take a whole number from 0 up, not %.40s", v)
	}
	return count
}

// source adds a source to the plan and its alias to the scope, and returns what a document needs for it to have values.
func (c *compiler) source(p *plan, s *scope, from syntax.Source, container bool) (needs Condition) {
	if from.Alias != "" && slices.Contains(s.names, from.Alias) {
		c.fail(from.Of.Pos, "the alias %.40s is given to two sources", from.Alias)
	}
	src := source{slot: c.newSlot(), iterate: from.Iterate}
	var each operand
	if from.Of.Kind == syntax.Subquery && from.Of.Name == "" {
		src.rows = c.subplan(from.Of, s, container)
		each, needs = src.rows.projection, src.rows.needs()
		p.oneRow = p.oneRow && src.rows.oneRow
		if container && src.rows.spans() && !c.query.NoFrom && c.query.spanning == nil {
			c.query.spanning, needs = src.rows, src.rows.filter
		} else if container && c.query.spanning != nil {
			needs = c.query.spanning.filter
		}
	} else {
		each = c.expression(from.Of, c.containerScope(from.Of, s, container))
		src.of = each.eval
	}
	if container && c.query.spanning != nil { // rows are no longer those of one document
		each = operand{}
	}

	alias := operand{eval: slotAt(src.slot), path: each.path}
	if from.Iterate && len(each.path) > 0 {
		alias.path = each.path.Elements()
	}
	p.oneRow = p.oneRow && !from.Iterate
	if each.root && !from.Iterate {
		alias = each
	}
	if !alias.root || src.rows != nil { // the document itself needs no slot, nor its system properties yet
		p.sources = append(p.sources, src)
	}
	s.names, s.aliases = append(s.names, from.Alias), append(s.aliases, alias)
	return needs
}

// containerScope lets the name that starts the first source stand for the document, whatever it is.
func (c *compiler) containerScope(n *syntax.Node, s *scope, container bool) *scope {
	for n.Kind == syntax.Property || n.Kind == syntax.Index {
		n = n.Args[0]
	}
	if !container || n.Kind != syntax.Alias {
		return s
	}
	c.query.NoFrom = false
	return &scope{names: []string{n.Name}, aliases: []operand{theDocument()}}
}

func (c *compiler) subplan(n *syntax.Node, s *scope, container bool) *plan {
	if container {
		s = nil
	}
	return c.plan(n.Query, s)
}

// spans reports whether a row depends on other rows.
func (p *plan) spans() bool {
	return p.grouped || p.distinct || len(p.order) > 0 || p.offset > 0 || p.limit >= 0
}

// needs is what a document must satisfy for the plan to have a row.
func (p *plan) needs() Condition {
	if p.grouped && len(p.groupBy) == 0 {
		return Condition{}
	}
	return p.filter
}

func (c *compiler) sortKey(order syntax.Order, s *scope) sortKey {
	by := c.expression(order.By, s)
	if order.By.Kind != syntax.Call || order.By.Name != "VECTORDISTANCE" {
		return sortKey{eval: by.eval, path: by.path, descending: order.Direction == "DESC"}
	}
	if order.Direction != "" {
		c.fail(order.By.Pos, "ORDER BY VectorDistance puts the most similar first, and takes no %s", order.Direction)
	}
	// Descending for every metric, so that documents without a vector come last.
	if by.metric == functions.Euclidean {
		by.eval = unary("-", by.eval)
	}
	return sortKey{eval: by.eval, descending: true}
}

func (c *compiler) subquery(n *syntax.Node, s *scope) operand {
	p := c.plan(n.Query, s)
	switch n.Name {
	case "EXISTS":
		return operand{implies: p.needs(), eval: func(r *Run) value.Value {
			return value.OfBool(!p.results(r, func(value.Value) bool { return false }))
		}}
	case "ARRAY":
		return operand{eval: func(r *Run) value.Value { return p.array(r) }}
	}
	text := c.text
	return operand{eval: func(r *Run) value.Value { return p.scalar(r, n, text) }}
}
