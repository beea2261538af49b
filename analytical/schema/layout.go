package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/freshetdb/freshet/internal/docpath"
)

// Role says where a column's values come from.
type Role string

// The roles. Only Property and Rest occur below the top level.
const (
	Property    Role = ""        // the documents' property Key, or the elements of an array
	RoleID      Role = "id"      // the document's id
	RoleTime    Role = "time"    // when the version was written
	RoleSeq     Role = "seq"     // the version's place in the feed
	RoleDoc     Role = "doc"     // the document, verbatim
	RoleRest    Role = "rest"    // a JSON object of the properties beside it that have no column; NULL if there are none
	RoleMisfits Role = "misfits" // the path and JSON text of each value that does not fit a pin; NULL if there are none
	RoleChange  Role = "change"  // what happened to the row; see WithChangeType
)

// Field is a column, a field of a struct or the element of a list. Every field is nullable.
type Field struct {
	Name    string   `json:"name,omitzero"` // empty for an element
	Key     Key      `json:"key,omitzero"`  // the property's name in documents
	Role    Role     `json:"role,omitzero"`
	Type    Type     `json:"type"`
	Fields  []*Field `json:"fields,omitempty"`  // of a Struct; never empty
	Element *Field   `json:"element,omitempty"` // of a List

	// Pinned is set on a pinned leaf and on all above it. A value that does not fit there is a misfit, not an error.
	Pinned bool `json:"pinned,omitzero"`
	// Hollow is set on a JSON leaf whose every value is {}: objects with no property that has a column.
	Hollow bool `json:"hollow,omitzero"`
	// Excluded lists the keys that a Struct or a Hollow leaf leaves out.
	Excluded []Key `json:"excluded,omitempty"`
	// Closed is set on a Struct whose Rest field takes any key, not only overlong ones.
	Closed bool `json:"closed,omitzero"`
}

// Layout is a tree of columns, or some of its top-level columns. It is immutable.
type Layout struct {
	// Fields are the top-level columns, in order: id, the properties, _rest, _ts, _seq, _doc, _misfits.
	Fields []*Field

	root        *Field
	stored      []*Field
	encoded     []byte
	fingerprint string
}

type storedLayout struct {
	Version int      `json:"version"`
	Root    *Field   `json:"root"`
	Only    []string `json:"only,omitzero"` // nil unless projected
}

func newLayout(from storedLayout) *Layout {
	l := &Layout{Fields: from.Root.Fields, root: from.Root, encoded: mustMarshal(from)}
	if from.Only != nil {
		only := map[string]bool{}
		for _, name := range from.Only {
			only[name] = true
		}
		l.Fields = slices.DeleteFunc(slices.Clone(l.Fields), func(f *Field) bool { return !only[f.Name] })
	}
	l.stored = storedFields(l.Fields)
	hash := sha256.Sum256(l.encoded)
	l.fingerprint = hex.EncodeToString(hash[:12])
	return l
}

// Fingerprint is the same for equal layouts, on any node, and differs otherwise.
func (l *Layout) Fingerprint() string { return l.fingerprint }

// Root returns the whole document as a Struct, with the columns that a projection leaves out.
func (l *Layout) Root() *Field { return l.root }

// Stored returns Fields as a file written under the layout has them. A file lacks the fields of kind Null, so that
// it stays right when they get a type. The exceptions are stored as strings: elements of lists, and the fields of a
// struct that has no others.
func (l *Layout) Stored() []*Field { return l.stored }

func storedFields(fields []*Field) []*Field {
	var stored []*Field
	for _, f := range fields {
		if f.Type.Kind != Null {
			stored = append(stored, f.withStoredChildren())
		}
	}
	if stored == nil {
		return fields
	}
	return stored
}

func (f *Field) withStoredChildren() *Field {
	if f.IsLeaf() {
		return f
	}
	stored := *f
	if stored.Fields = storedFields(f.Fields); f.Element != nil {
		stored.Element = f.Element.withStoredChildren()
	}
	return &stored
}

// IsLeaf reports whether f is neither a Struct nor a List.
func (f *Field) IsLeaf() bool { return f.Type.Kind != Struct && f.Type.Kind != List }

// Field returns the top-level column with exactly this name, or nil.
func (l *Layout) Field(name string) *Field {
	return find(l.Fields, func(f *Field) bool { return f.Name == name })
}

func find(fields []*Field, matches func(*Field) bool) *Field {
	if at := slices.IndexFunc(fields, matches); at >= 0 {
		return fields[at]
	}
	return nil
}

// Resolve returns the fields along a path into documents, one for each segment, or nil if the path has no column.
// The paths /id and /_ts lead to those columns.
func (l *Layout) Resolve(path docpath.Path) []*Field {
	if len(path) == 1 && (path[0].Name == IDColumn || path[0].Name == TimeColumn) && l.Field(path[0].Name) != nil {
		return []*Field{l.Field(path[0].Name)}
	}
	var along []*Field
	at := &Field{Fields: l.Fields}
	for _, segment := range path {
		if segment.Array {
			at = at.Element
		} else {
			at = find(at.Fields, func(f *Field) bool { return f.Role == Property && f.Key == Key(segment.Name) })
		}
		if at == nil {
			return nil
		}
		along = append(along, at)
	}
	return along
}

// Project returns the layout with only the named top-level columns, and _seq, without which no row can be told from
// another. Names that it lacks are ignored; nil means all.
func (l *Layout) Project(names []string) *Layout {
	only := []string{}
	for _, f := range l.Fields {
		if names == nil || f.Role == RoleSeq || slices.Contains(names, f.Name) {
			only = append(only, f.Name)
		}
	}
	if len(only) == len(l.Fields) {
		return l
	}
	return newLayout(storedLayout{formatVersion, l.root, only})
}

// WithChangeType returns the layout of a change data file.
func (l *Layout) WithChangeType() *Layout {
	root := *l.root
	root.Fields = append(slices.Clone(root.Fields), systemField(ChangeTypeColumn, RoleChange, String))
	return newLayout(storedLayout{Version: formatVersion, Root: &root})
}

// MarshalJSON implements json.Marshaler. The caller must not change the bytes.
func (l *Layout) MarshalJSON() ([]byte, error) { return l.encoded, nil }

// UnmarshalJSON implements json.Unmarshaler.
func (l *Layout) UnmarshalJSON(data []byte) error {
	var stored storedLayout
	if err := decode("column layout", data, &stored); err != nil {
		return err
	}
	if !stored.Root.complete() || stored.Root.Type.Kind != Struct {
		return errors.New("read column layout: a column's entry is missing")
	}
	*l = *newLayout(stored)
	return nil
}

// complete reports whether a decoded tree has no hole.
func (f *Field) complete() bool {
	if f == nil || (f.Type.Kind == Struct) != (len(f.Fields) > 0) || (f.Type.Kind == List) != (f.Element != nil) {
		return false
	}
	return !slices.ContainsFunc(f.Fields, func(field *Field) bool { return !field.complete() }) &&
		(f.Element == nil || f.Element.complete())
}
