package schema

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/docpath"
)

// Column describes a path to the user.
type Column struct {
	Path     string   `json:"path"`              // in documents: /items/[]/price. That of a _rest ends in its name.
	Names    []string `json:"names"`             // of the column and the fields that lead here: items, [], price
	Type     Type     `json:"type"`              // the inferred one if Excluded
	Role     Role     `json:"role,omitzero"`     // Property, RoleID, RoleRest or RoleTime
	Pinned   bool     `json:"pinned,omitzero"`   // at exactly this path
	Excluded bool     `json:"excluded,omitzero"` // so there is no such column, and the last of Names is the key
	Notes    []Note   `json:"notes,omitempty"`   // oldest first; a widening that a pin overrides is left out
}

// Name returns the column as SQL reaches it, without quotes: items[].price.
func (c Column) Name() string {
	var name strings.Builder
	for i, part := range c.Names {
		if i > 0 && part != elementName {
			name.WriteByte('.')
		}
		name.WriteString(part)
	}
	return name.String()
}

// ToText returns the newest note that made the column text, if there is one.
func (c Column) ToText() (Note, bool) {
	for _, note := range slices.Backward(c.Notes) {
		if note.ToText() {
			return note, true
		}
	}
	return Note{}, false
}

const elementName = "[]"

// Columns lists what SELECT * gives and everything nested in it, parents before children, and the excluded paths.
func (s *State) Columns() []Column {
	return describeFields(nil, s.Layout().root, s.root, nil, nil)
}

func describeFields(columns []Column, f *Field, n *node, path docpath.Path, names []string) []Column {
	for _, field := range f.Fields {
		below := append(slices.Clip(names), field.Name)
		switch field.Role {
		case Property:
			columns = describe(columns, field, n.byKey[field.Key], path.Child(string(field.Key)), below)
		case RoleID, RoleTime, RoleRest:
			column := Column{Path: path.Child(field.Name).String(), Names: below, Type: field.Type, Role: field.Role}
			if field.Role == RoleRest && len(path) == 0 {
				column.Notes = slices.Clone(n.Notes)
			}
			columns = append(columns, column)
		default:
		}
	}
	for _, key := range f.Excluded {
		column := Column{Path: path.Child(string(key)).String(), Names: append(slices.Clip(names), string(key)), Excluded: true}
		if child := n.byKey[key]; child != nil {
			column.Type = child.inferred()
		}
		columns = append(columns, column)
	}
	return columns
}

func describe(columns []Column, f *Field, n *node, path docpath.Path, names []string) []Column {
	notes := slices.DeleteFunc(slices.Clone(n.Notes), func(note Note) bool {
		return f.Pinned && note.Kind != Renamed && !f.Closed
	})
	columns = append(columns, Column{Path: path.String(), Names: names, Type: f.Type, Pinned: f.Pinned && f.IsLeaf(), Notes: notes})
	if f.Element != nil {
		return describe(columns, f.Element, n.Element, path.Elements(), append(slices.Clip(names), elementName))
	}
	return describeFields(columns, f, n, path, names)
}
