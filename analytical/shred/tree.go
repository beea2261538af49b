package shred

import (
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred/column"
)

// node gathers one page's worth of a field. Each of its instances (values that are not null) fills a slot: the slots of
// a top-level field are the rows, those of a struct's fields are its instances, and those of an element are all the
// elements of its list's instances.
type node struct {
	field  *schema.Field // nil if the property is left out
	key    string
	kind   schema.Kind
	parent *node

	filled    []span // the slots that have an instance
	instances uint32

	chunk *column.Chunk // of a leaf

	element  *node // of a list
	lengths  []uint32
	elements uint32 // the sum of lengths

	stored []*node // of a struct: the fields that the file has
	byKey  map[string]*node
	rest   *node
	// Documents mostly repeat their keys in one order, so a guess saves hashing.
	firstGuess, nextGuess *node
}

// span is the slots from start up to, but without, end.
type span struct{ start, end uint32 }

// fill records an instance in a slot, and returns its number.
func (n *node) fill(slot uint32) uint32 {
	if last := len(n.filled) - 1; last >= 0 && n.filled[last].end == slot {
		n.filled[last].end++
	} else {
		n.filled = append(n.filled, span{slot, slot + 1})
	}
	n.instances++
	return n.instances - 1
}

func (n *node) reset() {
	n.filled, n.instances, n.lengths, n.elements = n.filled[:0], 0, n.lengths[:0], 0
}

// discard empties n and all below it.
func (n *node) discard() {
	n.reset()
	if n.chunk != nil {
		n.chunk.Discard()
	}
	if n.element != nil {
		n.element.discard()
	}
	for _, field := range n.stored {
		field.discard()
	}
}

// tree is a layout made ready for recording rows.
type tree struct {
	root    *node
	columns []*node         // the top-level fields of the file
	leaves  []*column.Chunk // in the file's order
	checked []*node         // pinned columns that a projection leaves out, though it wants their misfits

	id, time, seq, doc, misfits *node // nil if projected away
	change                      *node // nil but in a change data file
	recorder                    recorder
}

type treeBuilder struct {
	purpose Purpose
	blooms  map[*schema.Field]bool
	leaves  []*column.Chunk
}

func newTree(layout *schema.Layout, options Options) *tree {
	b := treeBuilder{purpose: options.Purpose, blooms: map[*schema.Field]bool{}}
	if options.Purpose != ForTail && options.Purpose != ForChanges {
		b.blooms[layout.Field(schema.IDColumn)] = true
		for _, path := range options.BloomFilters {
			if along := layout.Resolve(path); along != nil {
				b.blooms[along[len(along)-1]] = true
			}
		}
	}
	root := b.build(nil, layout.Root(), &schema.Field{Fields: layout.Stored()}, nil)
	t := &tree{root: root, columns: root.stored, leaves: b.leaves}
	byRole := map[schema.Role]**node{
		schema.RoleID: &t.id, schema.RoleTime: &t.time, schema.RoleSeq: &t.seq, schema.RoleDoc: &t.doc, schema.RoleMisfits: &t.misfits,
		schema.RoleChange: &t.change,
	}
	for _, n := range t.columns {
		if place := byRole[n.field.Role]; place != nil {
			*place = n
		}
	}
	root.byKey[schema.IDColumn] = &node{key: schema.IDColumn}
	for _, f := range layout.Root().Fields {
		if t.misfits != nil && f.Pinned && root.byKey[string(f.Key)].field == nil {
			root.byKey[string(f.Key)] = b.build(root, f, f, nil)
			t.checked = append(t.checked, root.byKey[string(f.Key)])
		}
	}
	return t
}

// build makes the node of field f, of which the file has the part stored, under the Parquet path given.
func (b *treeBuilder) build(parent *node, f, stored *schema.Field, path []string) *node {
	n := &node{field: f, key: string(f.Key), kind: f.Type.Kind, parent: parent}
	switch n.kind {
	case schema.List:
		n.element = b.build(n, f.Element, stored.Element, slices.Concat(path, []string{listName, elementName}))
	case schema.Struct:
		b.buildFields(n, stored.Fields, path)
	default:
		n.chunk = column.NewChunk(column.Spec{
			Path: path, Type: physicalType(f.Type), Codec: b.codec(f),
			Bounds: n.kind != schema.JSON, Dictionary: f.Role == schema.Property || f.Role == schema.RoleTime || f.Role == schema.RoleChange,
			BloomFilter: b.blooms[f],
		})
		b.leaves = append(b.leaves, n.chunk)
	}
	return n
}

func (b *treeBuilder) buildFields(n *node, stored []*schema.Field, path []string) {
	n.byKey = make(map[string]*node, len(n.field.Fields))
	for _, key := range n.field.Excluded {
		n.byKey[string(key)] = &node{key: string(key)}
	}
	for _, f := range n.field.Fields {
		var child *node
		switch {
		case len(stored) > 0 && stored[0].Name == f.Name:
			child = b.build(n, f, stored[0], slices.Concat(path, []string{f.Name}))
			n.stored, stored = append(n.stored, child), stored[1:]
			if f.Role == schema.RoleRest {
				n.rest = child
			}
		case f.Type.Kind == schema.Null:
			child = &node{field: f, key: string(f.Key), parent: n} // in no file, but a value here is an error
		default:
			child = &node{key: string(f.Key)}
		}
		if f.Role == schema.Property {
			n.byKey[child.key] = child
		}
	}
}

func (b *treeBuilder) codec(f *schema.Field) format.CompressionCodec {
	switch {
	case b.purpose == ForTail:
		return format.Uncompressed
	case b.purpose == ForCompaction && f.Role == schema.RoleDoc:
		return format.Zstd
	}
	return format.Snappy
}
