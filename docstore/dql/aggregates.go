package dql

import (
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/internal/docpath"
)

type groupKey struct {
	tree *syntax.Node
	operand
	slot int
}

type aggregate struct {
	start    func() functions.Aggregate
	argument evaluator
	slot     int
	always   bool // it is a COUNT of something that every document has
}

func hasAggregate(n *syntax.Node) bool {
	return n != nil && (n.Kind == syntax.Call && functions.LookupAggregate(n.Name) != nil || slices.ContainsFunc(n.Args, hasAggregate))
}

// grouping compiles GROUP BY. If the plan has groups, what is compiled in the scope from then on is about a group.
func (c *compiler) grouping(p *plan, s *scope, tree *syntax.Select) {
	for _, key := range tree.GroupBy {
		p.groupBy = append(p.groupBy, groupKey{key, c.expression(key, s), c.newSlot()})
	}
	ordersByAggregate := slices.ContainsFunc(tree.OrderBy, func(order syntax.Order) bool { return hasAggregate(order.By) })
	if p.grouped = len(p.groupBy) > 0 || hasAggregate(tree.Projection) || ordersByAggregate; p.grouped {
		s.groups = p
	}
}

// groupValue compiles n if it is a key of the group or an aggregate.
func (c *compiler) groupValue(n *syntax.Node, s *scope) (operand, bool) {
	p := s.groups
	for _, key := range p.groupBy {
		if n.Equal(key.tree) {
			return operand{eval: slotAt(key.slot), metric: key.metric}, true
		}
	}
	start := functions.LookupAggregate(n.Name)
	if n.Kind != syntax.Call || start == nil {
		return operand{}, false
	}
	c.checkArity(n, 1, 1)
	argument := c.expression(n.Args[0], s.ungrouped())
	everywhere := argument.root || argument.value.Defined() || slices.Equal(argument.path, docpath.Path{{Name: "id"}})
	a := aggregate{start, argument.eval, c.newSlot(), n.Name == "COUNT" && everywhere}
	p.aggregates = append(p.aggregates, a)
	return operand{eval: slotAt(a.slot)}, true
}

func (s scope) ungrouped() *scope {
	s.groups = nil
	return &s
}
