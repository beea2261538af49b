package query

import (
	"strings"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query/external"
)

// Table is a container, a system view or some files that a statement reads, named as the statement spells it.
type Table struct {
	Database, Container string
	// Documents is the argument of documents(), which stands in place of Database and Container.
	Documents string
	// External is set for an external table, and for OPENROWSET, which has no Database.
	External *external.Spec
	At       analytical.At
	// Within names the view whose query names the table, if there is one.
	Within string
	// Use covers every column that the statement may touch.
	Use *Use
	// Filters hold for every row that can affect the result.
	Filters []Filter
	// Described is set when only the columns' names and types matter.
	Described bool
}

// Name is the table's name for messages.
func (t *Table) Name() string {
	if t.Database == "" {
		return t.Documents
	}
	return t.Database + "." + t.Container
}

// Use is the part of a row or struct that a statement may touch. It may name fields that do not exist.
type Use struct {
	whole  bool
	fields map[string]*Use
}

// Add marks all that lies under path.
func (u *Use) Add(path ...string) {
	for _, name := range path {
		if u.whole {
			return
		}
		if u.fields == nil {
			u.fields = map[string]*Use{}
		}
		name = strings.ToLower(name)
		if u.fields[name] == nil {
			u.fields[name] = &Use{}
		}
		u = u.fields[name]
	}
	u.whole, u.fields = true, nil
}

// Include marks all that other has marked.
func (u *Use) Include(other *Use) { u.include(other, nil) }

func (u *Use) include(other *Use, path []string) {
	if other.whole {
		u.Add(path...)
	}
	for name, field := range other.fields {
		u.include(field, append(path, name))
	}
}

// Field returns the use of one field, ignoring case, or nil if it is not used.
func (u *Use) Field(name string) *Use {
	if u == nil || u.whole {
		return u
	}
	return u.fields[strings.ToLower(name)]
}

// touches reports whether the column with these names may be read.
func (u *Use) touches(names []string) bool {
	for _, name := range names {
		if name == "[]" {
			break // a list is used whole
		}
		u = u.Field(name)
	}
	return u != nil
}

// Within returns the fields of a struct that are used, and u itself. If the struct is needed whole, as it is for a
// message about a field that it lacks, it returns all fields and nil. So does a nil u.
func (u *Use) Within(parent *schema.Field) ([]*schema.Field, *Use) {
	if u == nil || u.whole {
		return parent.Fields, nil
	}
	var used []*schema.Field
	for _, field := range parent.Fields {
		if u.Field(field.Name) != nil {
			used = append(used, field)
		}
	}
	if len(used) != len(u.fields) || len(used) == 0 {
		return parent.Fields, nil
	}
	return used, u
}

// Comparison is the operator of a Filter.
type Comparison uint8

// The comparisons.
const (
	Equal Comparison = iota
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	Between // the two Values, both included
)

// Filter says that the column at Path compares so with at least one of Values.
type Filter struct {
	Path       []string
	Comparison Comparison
	Values     []any // json.Number, string or time.Time
}
