package schema

import "slices"

// node is what is known of one path. A node that is not Present stands for a pin, or reserves a suffixed name.
type node struct {
	Key     Key     `json:"key,omitzero"`
	Name    string  `json:"name,omitzero"`    // given when the path first gets a column
	Present bool    `json:"present,omitzero"` // some document had the path, if only as null
	Seen    traits  `json:"seen,omitzero"`
	Closed  bool    `json:"closed,omitzero"` // no new path below this one is learnt; except at the root, none is known
	Notes   []Note  `json:"notes,omitempty"`
	Fields  []*node `json:"fields,omitempty"` // in order of appearance
	Element *node   `json:"element,omitempty"`

	byKey map[Key]*node
	width int // how many Fields are Present
	// Documents mostly repeat their keys in one order, so a guess saves hashing.
	firstGuess, nextGuess *node
}

// setFields replaces the fields, and what is derived from them.
func (n *node) setFields(fields []*node) {
	n.Fields, n.byKey, n.width, n.firstGuess = fields, nil, 0, nil
	if len(fields) > 0 {
		n.byKey = make(map[Key]*node, len(fields))
	}
	for _, field := range fields {
		n.byKey[field.Key], field.nextGuess = field, nil
		if field.Present {
			n.width++
		}
	}
}

// ensureField returns the field with the given key, which it adds if need be.
func (n *node) ensureField(key Key) *node {
	if n.byKey[key] == nil {
		if n.byKey == nil {
			n.byKey = map[Key]*node{}
		}
		n.byKey[key] = &node{Key: key}
		n.Fields = append(n.Fields, n.byKey[key])
	}
	return n.byKey[key]
}

func (n *node) ensureElement() *node {
	if n.Element == nil {
		n.Element = &node{}
	}
	return n.Element
}

func (n *node) clone() *node {
	c := &node{Key: n.Key, Name: n.Name, Present: n.Present, Seen: n.Seen, Closed: n.Closed, Notes: slices.Clone(n.Notes)}
	fields := make([]*node, len(n.Fields))
	for i, field := range n.Fields {
		fields[i] = field.clone()
	}
	c.setFields(fields)
	if n.Element != nil {
		c.Element = n.Element.clone()
	}
	return c
}

// each visits n and all below it.
func (n *node) each(visit func(*node)) {
	visit(n)
	for _, field := range n.Fields {
		field.each(visit)
	}
	if n.Element != nil {
		n.Element.each(visit)
	}
}

// forget drops what documents taught of n and all below it, but for names.
func (n *node) forget() {
	n.each(func(n *node) {
		n.Present, n.Seen, n.Closed, n.width = false, 0, false, 0
		n.Notes = slices.DeleteFunc(n.Notes, func(note Note) bool { return note.Kind != Renamed })
	})
}

func (n *node) renamed() bool { return n.Name != "" && n.Name != string(n.Key) }

// inferred returns the type that the documents alone give the path.
func (n *node) inferred() Type {
	if n.Closed {
		return Type{Kind: JSON}
	}
	return n.Seen.inferred()
}

// typeUnder returns the type of the path's column under the given rule.
func (n *node) typeUnder(r *rule) Type {
	if r.pinned() != Null {
		return r.pin
	}
	return n.inferred()
}

// hasColumn reports whether a field of a struct is in the layout.
func (n *node) hasColumn(r *rule) bool { return r.pinned() != Null || n.Present && !r.excludes() }
