package schema

import (
	"slices"

	"github.com/freshetdb/freshet/analytical/schema/tape"
)

// Census finds the properties of a state that none of some documents has, so that a purge can erase their names.
type Census struct {
	root    *node // a copy of the state's tree, in which Present means found
	missing int
	parsed  tape.Tape
}

// Census begins one that has seen no document.
func (s *State) Census() *Census {
	c := &Census{root: s.root.clone()}
	c.root.each(func(n *node) {
		for _, field := range n.Fields {
			field.Present = false
			c.missing++
		}
	})
	return c
}

// Complete reports whether every property has been found.
func (c *Census) Complete() bool { return c.missing == 0 }

// Count notes the properties of a document.
func (c *Census) Count(doc []byte) error {
	err := c.parsed.Parse(doc)
	if err == nil {
		c.value(c.root, tape.Root)
	}
	return err
}

func (c *Census) value(n *node, v tape.Ref) {
	kind := c.parsed.Kind(v)
	if kind != tape.Object && (kind != tape.Array || n.Element == nil) {
		return
	}
	for v = c.parsed.First(v); v != tape.Root; v = c.parsed.Next(v) {
		if kind == tape.Array {
			c.value(n.Element, v)
		} else if field := n.byKey[Key(c.parsed.Key(v))]; field != nil {
			if !field.Present {
				field.Present = true
				c.missing--
			}
			c.value(field, v)
		}
	}
}

// ForgetMissing drops the properties that a census did not find, except those that a pin names. Types stay as they are,
// and so do properties that the state has learnt since the census began.
func (s *State) ForgetMissing(c *Census) {
	if !c.Complete() {
		s.root.dropMissing(c.root, s.ruleTree)
		s.settle(Cause{}, nil)
	}
}

func (n *node) dropMissing(counted *node, r *rule) {
	n.setFields(slices.DeleteFunc(n.Fields, func(field *node) bool {
		found, below := counted.byKey[field.Key], r.field(field.Key)
		if found == nil {
			return false
		}
		field.dropMissing(found, below)
		return !found.Present && below.pinned() == Null
	}))
	if n.Element != nil && counted.Element != nil {
		n.Element.dropMissing(counted.Element, r.elements())
	}
}

// Lacks reports whether another layout has a property, at any depth, that this one does not.
func (l *Layout) Lacks(other *Layout) bool { return l.root.lacks(other.root) }

func (f *Field) lacks(other *Field) bool {
	if other.Element != nil {
		if f.Element == nil {
			return (&Field{}).lacks(other.Element)
		}
		return f.Element.lacks(other.Element)
	}
	own := compared(f).byKey
	return slices.ContainsFunc(other.Fields, func(field *Field) bool {
		return field.Role == Property && (own[field.Key] == nil || own[field.Key].lacks(field))
	})
}
