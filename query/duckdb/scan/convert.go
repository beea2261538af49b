package scan

import (
	"slices"
	"strconv"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// In this file, have is a field as a file stores it (nil if it does not), want is that field in the snapshot's layout,
// and a nil use is the whole field.

func fieldsByName(fields []*schema.Field) map[string]*schema.Field {
	byName := make(map[string]*schema.Field, len(fields))
	for _, field := range fields {
		byName[field.Name] = field
	}
	return byName
}

// storedShape is equal for fields that are stored alike.
func storedShape(have *schema.Field) string {
	switch {
	case have == nil:
		return ""
	case have.Type.Kind == schema.List:
		return "[" + storedShape(have.Element) + "]"
	case have.Type.Kind == schema.Struct:
		return "{" + sqltext.List(have.Fields, func(field *schema.Field) string { return sqltext.Name(field.Name) + storedShape(field) }) + "}"
	}
	return have.Type.String()
}

func typeOf(want *schema.Field, use *query.Use) string { return query.TypeOf(want, use, sqltext.Name) }

func null(want *schema.Field, use *query.Use) string {
	return "CAST(NULL AS " + typeOf(want, use) + ")"
}

// suffices reports whether the stored value gives all that is used just as it is.
func suffices(have, want *schema.Field, use *query.Use) bool {
	if have == nil || have.Type != want.Type {
		return false
	}
	switch want.Type.Kind {
	case schema.Null, schema.JSON:
		return false
	case schema.List:
		return suffices(have.Element, want.Element, nil)
	case schema.Struct:
		fields, use := use.Within(want)
		if use == nil {
			return slices.EqualFunc(have.Fields, fields, func(have, want *schema.Field) bool { return have.Name == want.Name && suffices(have, want, nil) })
		}
		stored := fieldsByName(have.Fields)
		return !slices.ContainsFunc(fields, func(want *schema.Field) bool { return !suffices(stored[want.Name], want, use.Field(want.Name)) })
	}
	return true
}

// convert gives the stored value at source the type typeOf(want, use). It never changes a leaf's value.
func convert(source string, have, want *schema.Field, use *query.Use, depth int) string {
	if have == nil || have.Type.Kind == schema.Null || want.Type.Kind == schema.Null {
		return null(want, use)
	}
	fields, use := use.Within(want)
	switch {
	case use == nil && suffices(have, want, nil):
		return source
	case want.Type.Kind == schema.List && have.Type.Kind == schema.List:
		element := "e" + strconv.Itoa(depth)
		return "list_transform(" + source + ", lambda " + element + ": " + convert(element, have.Element, want.Element, nil, depth+1) + ")"
	case want.Type.Kind == schema.Struct && have.Type.Kind == schema.Struct:
		stored := fieldsByName(have.Fields)
		packed := "struct_pack(" + sqltext.List(fields, func(field *schema.Field) string {
			return sqltext.Name(field.Name) + " := " + convert(extract(source, field.Name), stored[field.Name], field, use.Field(field.Name), depth)
		}) + ")"
		if use != nil {
			return packed // seen through its fields alone, a NULL struct is a struct of NULLs
		}
		return unlessNull(source, packed)
	case want.Type.Kind == schema.JSON && have.Type.Kind == schema.JSON:
		return JSONFunction + "(" + source + ")"
	}
	return "CAST(error(" + sqltext.String("a file stores "+have.Type.String()+" where the table has "+want.Type.String()) + ") AS " + typeOf(want, use) + ")"
}

func extract(source, field string) string {
	return "struct_extract(" + source + ", " + sqltext.String(field) + ")"
}

func unlessNull(source, value string) string {
	return "CASE WHEN " + source + " IS NOT NULL THEN " + value + " END"
}
