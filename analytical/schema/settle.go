package schema

import "slices"

// settle brings the tree in line with the rules and the limits, after a document or a directive changed something.
// newAtTop lists the top-level properties that the document added.
func (s *State) settle(cause Cause, newAtTop []*node) {
	s.revision++
	s.pruneTop()
	for s.shrink(cause, newAtTop) {
		s.pruneTop()
	}
	s.root.nameFields(s.ruleTree, systemColumns(), cause)
}

func (s *State) pruneTop() { s.root.pruneChildren(s.ruleTree, keepSuffixes) }

// keeping says which nodes are worth keeping though no document has their path and no pin names it.
type keeping uint8

const (
	keepSuffixes keeping = iota
	keepNothing          // below a closed node, where no name will be needed again
)

// prune adds the nodes that pins name, drops those that nothing needs, and reports whether n itself is needed.
func (n *node) prune(r *rule, keep keeping) bool {
	// Beside a pinned path, a stray value is a misfit and must not cost the other fields their columns.
	if n.Seen.kind() == JSON && !r.pinsBelow() {
		n.Closed = true
	}
	below := keep
	if n.Closed {
		below, n.width = keepNothing, 0
		for _, child := range append(slices.Clip(n.Fields), n.Element) {
			if child != nil {
				child.forget()
			}
		}
	}
	n.pruneChildren(r, below)
	return n.Present || r.pinned() != Null || keep == keepSuffixes && (n.renamed() || len(n.Fields) > 0 || n.Element != nil)
}

func (n *node) pruneChildren(r *rule, keep keeping) {
	switch r.pinned() {
	case Struct:
		for _, key := range r.keys {
			if r.fields[key].pinned() != Null {
				n.ensureField(key)
			}
		}
	case List:
		n.ensureElement()
	default:
	}
	kept := slices.DeleteFunc(n.Fields, func(field *node) bool { return !field.prune(r.field(field.Key), keep) })
	if len(kept) < len(n.Fields) {
		n.setFields(kept)
	}
	if n.Element != nil && !n.Element.prune(r.elements(), keep) {
		n.Element = nil
	}
}
