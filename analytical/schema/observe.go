package schema

import (
	"fmt"

	"github.com/freshetdb/freshet/analytical/schema/tape"
)

// maxTopLevel bounds the top-level properties that one document can add before settle counts the leaves.
const maxTopLevel = MaxLeaves + MaxRules

// observer folds one document into the tree. It knows nothing of rules, so inference goes on under a pin.
type observer struct {
	doc      *tape.Tape
	seq      uint64
	id       []byte
	changed  bool
	newAtTop []*node
}

func (o *observer) cause() Cause { return Cause{Seq: o.seq, ID: string(o.id)} }

// nesting counts the segments of a path, and the arrays among them.
type nesting struct{ depth, lists int }

func (o *observer) value(n *node, v tape.Ref, at nesting) {
	if o.doc.Kind(v) == tape.Null || n.Closed {
		return
	}
	trait := traitOf(o.doc, v, n.Seen)
	if n.Seen&trait == 0 {
		o.changed = true
		n.learn(trait, o.cause())
	}
	switch {
	case trait&sawContainer == 0:
	case at.depth == MaxDepth:
		o.collapse(n, fmt.Sprintf("columns nest at most %d levels deep", MaxDepth))
	case trait == sawObject:
		o.members(n, v, at)
	case at.lists == MaxLists:
		o.collapse(n, fmt.Sprintf("lists nest at most %d deep", MaxLists))
	default:
		element := n.ensureElement()
		element.Present = true
		for v = o.doc.First(v); v != tape.Root; v = o.doc.Next(v) {
			o.value(element, v, nesting{at.depth + 1, at.lists + 1})
		}
	}
}

func (o *observer) members(object *node, v tape.Ref, at nesting) {
	guess := &object.firstGuess
	for v = o.doc.First(v); v != tape.Root; v = o.doc.Next(v) {
		key, field := o.doc.Key(v), *guess
		if field == nil || field.Key != Key(key) {
			if at.depth == 0 && string(key) == IDColumn {
				continue
			}
			field = object.byKey[Key(key)]
		}
		if field == nil || !field.Present {
			if at.depth == 0 {
				field = o.admitAtTop(object, key)
			} else if field = o.admitNested(object, key); field == nil {
				return
			}
		}
		if field != nil {
			if *guess != field {
				*guess = field
			}
			guess = &field.nextGuess
			o.value(field, v, nesting{at.depth + 1, at.lists})
		}
	}
}

// admitNested returns the node for a new key, or nil if the key shows the object to be a map.
func (o *observer) admitNested(object *node, key []byte) *node {
	switch {
	case len(key) > MaxKeyBytes:
		o.collapse(object, fmt.Sprintf("a key is longer than %d bytes", MaxKeyBytes))
	case object.width == MaxKeys:
		o.collapse(object, fmt.Sprintf("an object with more than %d distinct keys is a map", MaxKeys))
	default:
		return o.admit(object, key)
	}
	return nil
}

// admitAtTop returns the node for a new top-level key, or nil if the property goes into _rest.
func (o *observer) admitAtTop(root *node, key []byte) *node {
	switch {
	case root.Closed:
	case len(key) > MaxKeyBytes:
		if len(root.Notes) == 0 {
			o.changed = true
			root.openRest(fmt.Sprintf("a key is longer than %d bytes", MaxKeyBytes), o.cause())
		}
	case root.width >= maxTopLevel:
		o.changed = true
		root.closeTop(o.cause())
	default:
		field := o.admit(root, key)
		o.newAtTop = append(o.newAtTop, field)
		return field
	}
	return nil
}

func (o *observer) admit(object *node, key []byte) *node {
	field := object.ensureField(Key(key))
	field.Present, o.changed = true, true
	object.width++
	return field
}

func (o *observer) collapse(n *node, reason string) {
	o.changed = true
	n.collapse(reason, o.cause())
}
