package shred

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/schema/tape"
	"github.com/freshetdb/freshet/internal/docpath"
)

// recorder walks one document and adds its values to the nodes.
type recorder struct {
	doc     *tape.Tape
	misfits []misfit
	others  []tape.Ref // members bound for a _rest, of the objects being walked
	text    []byte
	err     error
}

type misfit struct {
	at    *node
	value tape.Ref
}

// record adds a row, which is the given one of its page.
func (t *tree) record(row Row, doc *tape.Tape, slot uint32) error {
	if t.id != nil && !utf8.Valid(row.ID) {
		return fmt.Errorf("%w: its id is not UTF-8", ErrDoesNotFit)
	}
	r := &t.recorder
	r.doc, r.misfits = doc, r.misfits[:0]
	if r.members(t.root, tape.Root, slot); r.err != nil && t.change == nil {
		return r.err
	}
	if t.change != nil {
		t.change.addText(slot, []byte(row.ChangeType))
	}
	if t.id != nil {
		t.id.addText(slot, row.ID)
	}
	if t.time != nil {
		t.time.fill(slot)
		t.time.chunk.AddInt64(row.Time)
	}
	t.seq.fill(slot)
	t.seq.chunk.AddInt64(int64(row.Seq))
	if t.doc != nil {
		t.doc.addText(t.doc.instances, row.Doc) // its pages are its own
	}
	if t.misfits != nil && len(r.misfits) > 0 {
		r.listMisfits(t.misfits, slot)
	}
	return nil
}

func (n *node) addText(slot uint32, text []byte) {
	n.fill(slot)
	n.chunk.AddBytes(text)
}

func (r *recorder) value(n *node, v tape.Ref, slot uint32) {
	switch kind := r.doc.Kind(v); {
	case kind == tape.Null:
	case n.kind == schema.Struct && kind == tape.Object:
		r.members(n, v, n.fill(slot))
	case n.kind == schema.List && kind == tape.Array:
		n.fill(slot)
		first := n.elements
		for v = r.doc.First(v); v != tape.Root; v = r.doc.Next(v) {
			r.value(n.element, v, n.elements)
			n.elements++
		}
		n.lengths = append(n.lengths, n.elements-first)
	case r.leaf(n, v):
		n.fill(slot)
	case n.field.Pinned:
		r.misfits = append(r.misfits, misfit{n, v})
	case r.err == nil:
		r.err = fmt.Errorf("%w: the column for %s has type %s", ErrDoesNotFit, n.path(), n.field.Type)
	}
}

func (r *recorder) members(object *node, v tape.Ref, slot uint32) {
	guess, othersFrom := &object.firstGuess, len(r.others)
	for v = r.doc.First(v); v != tape.Root; v = r.doc.Next(v) {
		key, field := r.doc.Key(v), *guess
		if field == nil || field.key != string(key) {
			if field = object.byKey[string(key)]; field == nil {
				r.other(object, v)
				continue
			}
			*guess = field
		}
		guess = &field.nextGuess
		if field.field != nil {
			r.value(field, v, slot)
		}
	}
	if len(r.others) > othersFrom {
		r.text = r.doc.AppendObject(r.text[:0], r.others[othersFrom:])
		r.others = r.others[:othersFrom]
		object.rest.addText(slot, r.text)
	}
}

// other deals with a member that has no field.
func (r *recorder) other(object *node, v tape.Ref) {
	key := r.doc.Key(v)
	isRest := func(f *schema.Field) bool { return f.Role == schema.RoleRest }
	if object.field.Closed || len(key) > schema.MaxKeyBytes && slices.ContainsFunc(object.field.Fields, isRest) {
		if object.rest != nil {
			r.others = append(r.others, v)
		}
	} else if r.err == nil {
		r.err = fmt.Errorf("%w: there is no column for %s", ErrDoesNotFit, object.path().Child(string(key)))
	}
}

func (r *recorder) listMisfits(list *node, slot uint32) {
	list.fill(slot)
	list.lengths = append(list.lengths, uint32(len(r.misfits)))
	for _, m := range r.misfits {
		entry := list.element.fill(list.elements)
		list.elements++
		list.element.stored[0].addText(entry, []byte(m.at.path().String()))
		list.element.stored[1].addText(entry, r.doc.Raw(m.value))
	}
}

func (n *node) path() docpath.Path {
	switch {
	case n.parent == nil:
		return nil
	case n.parent.kind == schema.List:
		return n.parent.path().Elements()
	}
	return n.parent.path().Child(n.key)
}
