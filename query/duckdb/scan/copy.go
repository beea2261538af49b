package scan

import (
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// Copy is a table of the engine's own with some leaves of the rows that were live in some files. Neither it nor they
// ever change, and each row says where it came from, so it can stand in for those files in any later snapshot.
type Copy struct {
	Table string // quoted
	Rows  int64

	columns map[string]string // by the leaf's key
	files   []query.File
	places  map[string]int // in files, by ID
}

// Holds reports whether the copy has a leaf.
func (c *Copy) Holds(leaf Leaf) bool { return c.columns[leaf.Key()] != "" }

// Cover is how a Copy serves one relation.
type Cover struct {
	// Masked counts the copy's rows that the relation lacks, and Missing the relation's rows that the copy lacks.
	Masked, Missing int64

	copy    *Copy
	deleted []*roaring.Bitmap // for each of the copy's files; nil if it has lost no row since
	rest    []query.File
}

// Cover matches the copy's files with a relation's.
func (c *Copy) Cover(relation *query.Relation) *Cover {
	cover := &Cover{Masked: c.Rows, copy: c, deleted: make([]*roaring.Bitmap, len(c.files))}
	covered := make([]bool, len(c.files))
	// The statement's conditions drop the rows of skipped files, more cheaply than a mask would.
	for i, file := range slices.Concat(relation.Files, relation.Skipped) {
		if place, ok := c.places[file.ID]; ok && within(c.files[place].Deleted, file.Deleted) {
			covered[place] = true
			cover.Masked -= file.LiveRows()
			if file.LiveRows() < c.files[place].LiveRows() {
				cover.deleted[place] = file.Deleted
			}
		} else if i < len(relation.Files) {
			cover.rest, cover.Missing = append(cover.rest, file), cover.Missing+file.LiveRows()
		}
	}
	for place, file := range c.files {
		if !covered[place] {
			cover.deleted[place] = roaring.New()
			cover.deleted[place].AddRange(0, uint64(file.Rows)) //nolint:gosec // a count
		}
	}
	return cover
}

// within is false for a snapshot from before the copy, which may need rows that the copy left out.
func within(earlier, later *roaring.Bitmap) bool {
	return earlier == nil || earlier == later || later != nil && earlier.AndCardinality(later) == earlier.GetCardinality()
}

func (c *Cover) scan(relation *query.Relation, use *query.Use, inputs Inputs) (string, error) {
	conditions, err := maskOf(c.deleted, inputs)
	if err != nil {
		return "", err
	}
	for _, condition := range relation.Conditions {
		leaf, _ := LeafAt(relation.Columns, condition.Path)
		if len(condition.Path) > 1 && c.copy.Holds(leaf) {
			conditions = append(conditions, hint("f."+c.copy.columns[leaf.Key()], condition)...)
		}
	}
	values := selectList(relation.Columns, func(column *schema.Field) string {
		return c.copy.value([]string{column.Name}, column, use.Field(column.Name))
	})
	return "SELECT " + values + " FROM " + c.copy.Table + " AS f" + where(conditions), nil
}

// value has the type typeOf(field, use).
func (c *Copy) value(path []string, field *schema.Field, use *query.Use) string {
	if fields, use := partOf(field, use); use != nil {
		return "struct_pack(" + sqltext.List(fields, func(inner *schema.Field) string {
			return sqltext.Name(inner.Name) + " := " + c.value(append(slices.Clip(path), inner.Name), inner, use.Field(inner.Name))
		}) + ")"
	}
	column := "f." + c.columns[Leaf{path, field}.Key()]
	switch field.Type.Kind {
	case schema.Null:
		return null(field, nil)
	case schema.Struct:
		return unlessNull(column, column) // as in a scan of files, no cast may move below the mask
	}
	return column
}

func where(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}
