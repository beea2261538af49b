package schema

import "slices"

func buildLayout(root *node, rules *rule) *Layout {
	top := &Field{Type: Type{Kind: Struct}, Closed: root.Closed, Fields: []*Field{systemField(IDColumn, RoleID, String)}}
	top.addProperties(root, rules)
	if len(root.Notes) > 0 {
		top.Fields = append(top.Fields, systemField(RestColumn, RoleRest, JSON))
	}
	top.Fields = append(top.Fields,
		systemField(TimeColumn, RoleTime, Timestamp), systemField(SeqColumn, RoleSeq, BigInt), systemField(DocColumn, RoleDoc, JSON))
	if rules.pinsBelow() {
		misfits := systemField(MisfitsColumn, RoleMisfits, List)
		misfits.Element = &Field{Type: Type{Kind: Struct}, Fields: []*Field{
			{Name: MisfitPath, Type: Type{Kind: String}}, {Name: MisfitValue, Type: Type{Kind: JSON}},
		}}
		top.Fields = append(top.Fields, misfits)
	}
	return newLayout(storedLayout{Version: formatVersion, Root: top})
}

func systemField(name string, role Role, kind Kind) *Field {
	return &Field{Name: name, Role: role, Type: Type{Kind: kind}}
}

// newField returns the column of n, a child of parent.
func newField(parent *Field, n *node, r *rule) *Field {
	f := &Field{Name: n.Name, Key: n.Key, Type: n.typeUnder(r), Pinned: r.pinned() != Null}
	if f.IsLeaf() {
		return f
	}
	// Only a pin leads below a closed node. What else documents hold there is unknown, and so is kept in a _rest.
	f.Closed = n.Closed || parent.Closed && !n.Present
	if f.Type.Kind == List {
		f.Element = newField(f, n.Element, r.elements())
		f.Closed = false
		return f
	}
	f.addProperties(n, r)
	if f.Closed {
		name, _ := n.namespace().assign(RestColumn)
		f.Fields = append(f.Fields, systemField(name, RoleRest, JSON))
	}
	if len(f.Fields) == 0 {
		f.Type.Kind, f.Hollow = JSON, true // Parquet has no struct without fields
	}
	return f
}

func (f *Field) addProperties(n *node, r *rule) {
	for _, child := range n.Fields {
		if below := r.field(child.Key); child.hasColumn(below) {
			f.Fields = append(f.Fields, newField(f, child, below))
		}
	}
	if r != nil {
		// A key that no document had is left out of the list, so that excluding it in advance makes no file stale.
		f.Excluded = slices.DeleteFunc(slices.Clone(r.keys), func(key Key) bool {
			return !r.fields[key].excluded || !f.Closed && (n.byKey[key] == nil || !n.byKey[key].Present)
		})
	}
}
