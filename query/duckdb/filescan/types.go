package filescan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// Type is a struct, a list, or else the leaf called Name.
type Type struct {
	Name    string
	Fields  []Column
	Element *Type
}

// Column is a column, or a field of a struct.
type Column struct {
	Name string
	Type Type
}

const (
	textType   = "VARCHAR"
	jsonType   = "JSON"
	doubleType = "DOUBLE"
	nullType   = "NULL"
	zonedType  = "TIMESTAMP WITH TIME ZONE"
)

// Spell writes the type, with name for the fields of structs.
func (t Type) Spell(name func(string) string) string {
	switch {
	case t.Element != nil:
		return t.Element.Spell(name) + "[]"
	case t.Fields != nil:
		return "STRUCT(" + sqltext.List(t.Fields, func(field Column) string { return name(field.Name) + " " + field.Type.Spell(name) }) + ")"
	case t.Name == nullType:
		return name(nullType)
	}
	return t.Name
}

// SQL spells the type for a statement.
func (t Type) SQL() string { return t.Spell(sqltext.Name) }

// IsNested is true of structs, lists and maps.
func (t Type) IsNested() bool {
	return t.Name == "" || strings.HasPrefix(t.Name, "MAP(") || strings.HasSuffix(t.Name, "]")
}

// typeWord is a part of the name of a leaf, or of a map, an array or a union.
var typeWord = regexp.MustCompile(`"[^"]*"|'[^']*'|\w+( WITH TIME ZONE|\(\d+,\d+\))?`)

func (t Type) withLeaves(to string, replaced func(name string) bool) Type {
	t.Fields, t.Name = slices.Clone(t.Fields), typeWord.ReplaceAllStringFunc(t.Name, func(word string) string {
		if replaced(word) {
			return to
		}
		return word
	})
	for i, field := range t.Fields {
		t.Fields[i].Type = field.Type.withLeaves(to, replaced)
	}
	if t.Element != nil {
		t.Element = new(t.Element.withLeaves(to, replaced))
	}
	return t
}

// inJSON is the type to read JSON as. The reader would round a fraction to an integer, add a double's noise to a decimal,
// and keep the escapes of a blob.
func (t Type) inJSON() Type {
	return t.withLeaves(textType, func(name string) bool {
		return isInteger(name) || isWideDecimal(name) || oneOf("BLOB", "BIT", "BIGNUM")(name)
	})
}

func oneOf(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

func indexOf(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(column Column) bool { return strings.EqualFold(column.Name, name) })
}

// mergeColumns matches by name. It changes neither argument.
func mergeColumns(a, b []Column) []Column {
	merged := slices.Clone(a)
	for _, column := range b {
		if i := indexOf(merged, column.Name); i >= 0 {
			merged[i].Type = merge(merged[i].Type, column.Type)
		} else {
			merged = append(merged, column)
		}
	}
	return merged
}

// merge returns a type for the values of both. As in a container, that is their text if nothing else is.
func merge(a, b Type) Type {
	switch {
	case a.Name == nullType:
		return b
	case b.Name == nullType, a.Name != "" && a.Name == b.Name:
		return a
	case a.Fields != nil && b.Fields != nil:
		return Type{Fields: mergeColumns(a.Fields, b.Fields)}
	case a.Element != nil && b.Element != nil:
		return Type{Element: new(merge(*a.Element, *b.Element))}
	case a.IsNested() || b.IsNested():
		return Type{Name: jsonType}
	}
	for _, widening := range [][]string{
		{"TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"},
		{"UTINYINT", "USMALLINT", "UINTEGER", "BIGINT"},
		{"UINTEGER", "UBIGINT", "HUGEINT"},
		{"DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"},
		{"FLOAT", doubleType},
	} {
		if i, j := slices.Index(widening, a.Name), slices.Index(widening, b.Name); i >= 0 && j >= 0 {
			return Type{Name: widening[max(i, j)]}
		}
	}
	return Type{Name: mergeNumbers(a.Name, b.Name)}
}

func mergeNumbers(a, b string) string {
	const maxDigits = 38
	aWhole, aScale := digitsOf(a)
	bWhole, bScale := digitsOf(b)
	whole, scale := max(aWhole, bWhole), max(aScale, bScale)
	switch {
	case aWhole >= 0 && bWhole >= 0 && whole+scale <= maxDigits:
		return fmt.Sprintf("DECIMAL(%d,%d)", whole+scale, scale)
	case isFloat(a) && bWhole >= 0, isFloat(b) && aWhole >= 0:
		return doubleType // convert refuses a value that this would change
	}
	return textType
}

func isFloat(name string) bool { return name == "FLOAT" || name == doubleType }

// digitsOf counts the digits before and after the point of an exact number. whole is negative for other types.
func digitsOf(name string) (whole, scale int) {
	if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &whole, &scale); err == nil {
		return whole - scale, scale
	}
	whole, ok := map[string]int{"TINYINT": 3, "SMALLINT": 5, "INTEGER": 10, "BIGINT": 20, "HUGEINT": 39}[strings.TrimPrefix(name, "U")]
	if !ok {
		return -1, 0
	}
	return whole, 0
}

// isWideDecimal is true of those with more digits than a double holds.
func isWideDecimal(name string) bool {
	whole, scale := digitsOf(name)
	return strings.HasPrefix(name, "DECIMAL") && whole+scale > 15
}

func isInteger(name string) bool {
	whole, _ := digitsOf(name)
	return whole >= 0 && !strings.HasPrefix(name, "DECIMAL")
}
