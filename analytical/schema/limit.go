package schema

import (
	"cmp"
	"fmt"
	"slices"
)

// tally counts leaves, and lists the objects that could be collapsed to have fewer.
type tally struct {
	leaves  int
	objects []*talliedObject
}

type talliedObject struct {
	node   *node
	parent *talliedObject
	leaves int
}

// census has two tallies. Paths that a rule hides are still folded, so that lifting the rule gives the right types.
// They must not take columns from the others, and so have a limit of their own.
type census struct{ shown, hidden tally }

// count tallies n and what is below it in t, and returns the number of leaves that adds to t.
func (c *census) count(t *tally, n *node, r *rule, parent *talliedObject) int {
	kind, leaves := n.typeUnder(r).Kind, 0
	if kind != Struct && kind != List && r.pinned() != Null {
		c.hide(n)
		return 1
	}
	// A path that no document has under a pin that goes further may need a _rest, and is charged for one.
	if n.Closed || !n.Present {
		leaves++
	}
	if n.Element != nil {
		if kind == Struct && t != &c.hidden {
			c.hide(n.Element)
		} else if n.Element.hasColumn(r.elements()) {
			leaves += c.count(t, n.Element, r.elements(), parent)
		}
	}
	object := &talliedObject{node: n, parent: parent}
	if kind == List && t != &c.hidden {
		c.hide(n.Fields...)
	} else {
		object.leaves = c.countFields(t, n, r, object)
	}
	if object.leaves > 1 && n.width > 0 {
		t.objects = append(t.objects, object)
	}
	return max(1, leaves+object.leaves)
}

func (c *census) countFields(t *tally, n *node, r *rule, parent *talliedObject) (leaves int) {
	for _, field := range n.Fields {
		if below := r.field(field.Key); field.hasColumn(below) {
			leaves += c.count(t, field, below, parent)
		} else {
			c.hide(field)
		}
	}
	return leaves
}

func (c *census) hide(nodes ...*node) {
	for _, n := range nodes {
		if n.Present {
			leaves := c.count(&c.hidden, n, nil, nil)
			c.hidden.leaves += leaves
		}
	}
}

// shrink takes a step towards MaxLeaves, and reports whether one was needed and possible.
func (s *State) shrink(cause Cause, newAtTop []*node) bool {
	var c census
	c.shown.leaves = c.countFields(&c.shown, s.root, s.ruleTree, nil)
	// Where the top level is itself used as a map, its newcomers give way before ordinary objects do.
	return s.root.width > MaxKeys && s.moveToRest(&c, newAtTop, cause) ||
		c.shown.collapseWidest(cause) ||
		s.moveToRest(&c, s.root.Fields, cause) ||
		c.hidden.collapseWidest(cause)
}

// collapseWidest collapses the objects with the most keys until few enough leaves are left.
func (t *tally) collapseWidest(cause Cause) (collapsed bool) {
	if t.leaves <= MaxLeaves {
		return false
	}
	slices.SortStableFunc(t.objects, func(a, b *talliedObject) int {
		return cmp.Or(cmp.Compare(b.node.width, a.node.width), cmp.Compare(b.leaves, a.leaves))
	})
	reason := fmt.Sprintf("the container would pass %d leaf columns, and this is its widest object", MaxLeaves)
	for _, object := range t.objects {
		if t.leaves <= MaxLeaves {
			break
		}
		if object.gone() {
			continue
		}
		object.node.collapse(reason, cause)
		saved := object.leaves - 1
		for above := object.parent; above != nil; above = above.parent {
			above.leaves -= saved
		}
		t.leaves, collapsed = t.leaves-saved, true
	}
	return collapsed
}

func (o *talliedObject) gone() bool { return o != nil && (o.node.Closed || o.parent.gone()) }

// moveToRest gives up top-level properties, the last first, until few enough leaves are left.
func (s *State) moveToRest(c *census, fields []*node, cause Cause) (moved bool) {
	leaves := c.shown.leaves
	for _, field := range slices.Backward(fields) {
		if leaves <= MaxLeaves {
			break
		}
		if r := s.ruleTree.field(field.Key); r.pinned() == Null && field.hasColumn(r) {
			var own census
			leaves -= own.count(&own.shown, field, r, nil)
			field.forget()
			s.root.width--
			moved = true
		}
	}
	if moved && !s.root.Closed {
		s.root.closeTop(cause)
	}
	return moved
}

// openRest gives the root a _rest column. The root's notes are that column's, and it exists while there are any.
func (n *node) openRest(reason string, cause Cause) {
	n.Notes = append(n.Notes, Note{Kind: Collapsed, To: Type{Kind: JSON}, Reason: reason, Cause: cause})
}

// closeTop sends every new top-level property to _rest. That is for good, since nothing records which keys went there.
func (n *node) closeTop(cause Cause) {
	n.Closed = true
	n.openRest(fmt.Sprintf("the container would pass %d leaf columns, so further top-level properties are kept here", MaxLeaves), cause)
}
