package scan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// Leaf is a column, or a field of a struct at any depth, that is used whole.
type Leaf struct {
	Path  []string
	Field *schema.Field
}

// Key is equal for leaves that have the same value in each row of any file that reads right for both.
func (l Leaf) Key() string { return sqltext.List(l.Path, sqltext.Name) + " " + typeOf(l.Field, nil) }

// Leaves returns what a Copy must hold to give the used part of some columns, and whether one can.
func Leaves(columns []*schema.Field, use *query.Use) (leaves []Leaf, ok bool) {
	var add func(path []string, fields []*schema.Field, use *query.Use)
	add = func(path []string, fields []*schema.Field, use *query.Use) {
		for _, field := range fields {
			path := append(slices.Clip(path), field.Name)
			if inner, innerUse := partOf(field, use.Field(field.Name)); innerUse != nil {
				add(path, inner, innerUse)
			} else if field.Type.Kind != schema.Null {
				leaves = append(leaves, Leaf{path, field})
			}
		}
	}
	add(nil, columns, use)
	return leaves, !slices.ContainsFunc(leaves, func(leaf Leaf) bool { return !storable(leaf.Field) })
}

// partOf returns the used fields of a struct, or a nil use if the field is used whole.
func partOf(field *schema.Field, use *query.Use) ([]*schema.Field, *query.Use) {
	if field.Type.Kind != schema.Struct {
		return nil, nil
	}
	return use.Within(field)
}

// storable is false if some part has had only nulls, since a table cannot have a column of that type.
func storable(field *schema.Field) bool {
	return field.Type.Kind != schema.Null && (field.Element == nil || storable(field.Element)) &&
		!slices.ContainsFunc(field.Fields, func(inner *schema.Field) bool { return !storable(inner) })
}

// LeafAt returns the leaf at a path among some columns, if there is one that a Copy can hold.
func LeafAt(columns []*schema.Field, path []string) (Leaf, bool) {
	field := fieldAt(columns, path)
	return Leaf{path, field}, field != nil && storable(field)
}

func fieldAt(fields []*schema.Field, path []string) (field *schema.Field) {
	for _, name := range path {
		i := slices.IndexFunc(fields, func(field *schema.Field) bool { return field.Name == name })
		if i < 0 {
			return nil
		}
		field = fields[i]
		fields = field.Fields
	}
	return field
}

// Flatten returns the query for the rows of a Copy of some leaves of a relation, and describes that Copy.
func Flatten(relation *query.Relation, leaves []Leaf, inputs Inputs) (string, *Copy, error) {
	c := &Copy{columns: map[string]string{}, places: map[string]int{}}
	for i, leaf := range leaves {
		c.columns[leaf.Key()] = "c" + strconv.Itoa(i)
	}
	var scans []string
	for _, g := range groupsOf(relation.Columns, relation.Files) {
		source, column, mask, err := g.source(inputs)
		if err != nil {
			return "", nil, err
		}
		values := sqltext.List(leaves, func(leaf Leaf) string {
			return convert(extractPath(column, leaf.Path), fieldAt(g.stored, leaf.Path), leaf.Field, nil, 0) + " AS " + c.columns[leaf.Key()]
		})
		scans = append(scans, fmt.Sprintf("SELECT %s, f.file_index + %d::UBIGINT AS file_index, f.file_row_number AS file_row_number FROM %s%s",
			values, len(c.files), source, where(mask)))
		for _, file := range g.files {
			c.places[file.ID], c.files, c.Rows = len(c.files), append(c.files, file), c.Rows+file.LiveRows()
		}
	}
	return strings.Join(scans, " UNION ALL "), c, nil
}

func extractPath(column func(name string) string, path []string) string {
	value := column(path[0])
	for _, field := range path[1:] {
		value = extract(value, field)
	}
	return value
}
