package schema

import (
	"cmp"
	"slices"
)

// Stale returns the names of l's top-level columns that a file written under older does not give right, when a column
// or field that the file lacks is read as NULL. Adding a column or a field makes none stale, and neither does giving a
// type to one that the file does not store. Both layouts must come from the same container.
func (l *Layout) Stale(older *Layout) []string {
	if l.fingerprint == older.fingerprint {
		return nil
	}
	was := compared(older.root)
	written := map[string]*Field{}
	for _, f := range older.Fields {
		written[foldName(f.Name)] = f
	}
	var stale []string
	for _, f := range l.Fields {
		right := was.gives(f, l.root)
		if f.Role == RoleMisfits {
			right = sameMisfits(was, l.root)
		}
		// What a projection left out is missing from the file, whatever its values were.
		if old := was.counterpart(f); old != nil && old.Type.Kind != Null && written[foldName(old.Name)] == nil {
			right = false
		}
		if !right {
			stale = append(stale, f.Name)
		}
	}
	return stale
}

// oldStruct is a struct of the older layout.
type oldStruct struct {
	*Field
	byKey   map[Key]*Field
	byName  map[string]*Field // folded, as engines look them up
	allNull bool              // and so stored nevertheless
}

func compared(f *Field) oldStruct {
	s := oldStruct{Field: f, byKey: map[Key]*Field{}, byName: map[string]*Field{}, allNull: true}
	for _, field := range f.Fields {
		if field.Role == Property {
			s.byKey[field.Key] = field
		}
		s.byName[foldName(field.Name)] = field
		s.allNull = s.allNull && field.Type.Kind == Null
	}
	return s
}

func (s oldStruct) counterpart(f *Field) *Field {
	if f.Role == Property {
		return s.byKey[f.Key]
	}
	return find(s.Fields, func(old *Field) bool { return old.Role == f.Role })
}

func (s oldStruct) stores(old *Field) bool { return old != nil && (old.Type.Kind != Null || s.allNull) }

// gives reports whether the file gives the right values for f, a field of the newer struct parent.
func (s oldStruct) gives(f, parent *Field) bool {
	old, namesake := s.counterpart(f), s.byName[foldName(f.Name)]
	switch {
	case s.stores(namesake) && namesake != old, s.stores(old) && old.Name != f.Name:
		return false
	case f.Role == RoleRest:
		return s.givesRest(parent)
	case f.Role != Property:
		return true
	case old == nil:
		return !s.Closed && !slices.Contains(s.Excluded, f.Key)
	}
	return !s.stores(old) || readsAs(old, f)
}

// givesRest reports whether the same members of the file's documents belong in the _rest of both structs.
func (s oldStruct) givesRest(newer *Field) bool {
	known := map[Key]bool{}
	for _, key := range newer.knownKeys() {
		known[key] = true
	}
	older := s.knownKeys()
	if slices.ContainsFunc(older, func(key Key) bool { return !known[key] }) {
		return false
	}
	return !s.Closed || len(older) == len(known)
}

// knownKeys returns the keys that do not go into a struct's _rest.
func (f *Field) knownKeys() []Key {
	keys := slices.Clone(f.Excluded)
	for _, field := range f.Fields {
		if field.Role == Property {
			keys = append(keys, field.Key)
		}
	}
	return keys
}

// readsAs reports whether a stored field gives the values of f. Pins do not matter: a pin takes every value that
// inference would give its type, and a path is inferred to have a type only if all its values fit.
func readsAs(old, f *Field) bool {
	switch {
	case old.Type.Kind == Null:
		return f.Type.Kind.IsText()
	case old.Type != f.Type:
		return false
	case f.Type.Kind == List:
		return readsAs(old.Element, f.Element)
	case f.Type.Kind == JSON:
		return old.Hollow == f.Hollow || old.Hollow && len(old.Excluded) == 0
	case f.Type.Kind != Struct:
		return true
	}
	was, shared := compared(old), 0
	for _, field := range f.Fields {
		if !was.gives(field, f) {
			return false
		}
		if was.stores(was.counterpart(field)) {
			shared++
		}
	}
	// A stored field that is no longer wanted would show up in the struct's values.
	return shared == len(slices.DeleteFunc(slices.Clone(old.Fields), func(field *Field) bool { return !was.stores(field) }))
}

// sameMisfits reports whether the file's documents have the same misfits under both layouts.
func sameMisfits(was oldStruct, root *Field) bool {
	now := compared(root)
	for _, old := range was.Fields {
		if f := now.counterpart(old); old.Pinned && (f == nil || !samePins(old, f) && !readsAs(old, f)) {
			return false
		}
	}
	for _, f := range root.Fields {
		if old := was.counterpart(f); f.Pinned && (old == nil || !samePins(old, f)) && !was.gives(f, root) {
			return false
		}
	}
	return true
}

func samePins(a, b *Field) bool {
	if !a.Pinned || !b.Pinned {
		return a.Pinned == b.Pinned
	}
	if a.Type != b.Type {
		return false
	}
	if a.Type.Kind == List {
		return samePins(a.Element, b.Element)
	}
	pinned := func(f *Field) []*Field {
		fields := slices.DeleteFunc(slices.Clone(f.Fields), func(f *Field) bool { return !f.Pinned })
		return slices.SortedFunc(slices.Values(fields), func(a, b *Field) int { return cmp.Compare(a.Key, b.Key) })
	}
	return slices.EqualFunc(pinned(a), pinned(b), func(a, b *Field) bool { return a.Key == b.Key && samePins(a, b) })
}
