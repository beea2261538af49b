package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

var leafNames = map[api.Type]string{
	api.TypeBoolean: "BOOLEAN", api.TypeTinyInt: "TINYINT", api.TypeSmallInt: "SMALLINT", api.TypeInteger: "INTEGER",
	api.TypeBigInt: "BIGINT", api.TypeHugeInt: "HUGEINT", api.TypeUTinyInt: "UTINYINT", api.TypeUSmallInt: "USMALLINT",
	api.TypeUInteger: "UINTEGER", api.TypeUBigInt: "UBIGINT", api.TypeUHugeInt: "UHUGEINT", api.TypeBigNum: "BIGNUM",
	api.TypeFloat: "FLOAT", api.TypeDouble: "DOUBLE", api.TypeDate: "DATE", api.TypeInterval: "INTERVAL",
	api.TypeTime: "TIME", api.TypeTimeNS: "TIME_NS", api.TypeTimeTZ: "TIME WITH TIME ZONE",
	api.TypeTimestamp: "TIMESTAMP", api.TypeTimestampS: "TIMESTAMP_S", api.TypeTimestampMS: "TIMESTAMP_MS",
	api.TypeTimestampNS: "TIMESTAMP_NS", api.TypeTimestampTZ: "TIMESTAMP WITH TIME ZONE",
	api.TypeVarchar: "VARCHAR", api.TypeBlob: "BLOB", api.TypeUUID: "UUID", api.TypeBit: "BIT", api.TypeSQLNull: "NULL",
	api.TypeGeometry: "GEOMETRY", api.TypeVariant: "VARIANT",
}

func jsonType() api.LogicalType {
	logical := api.CreateLogicalType(api.TypeVarchar)
	api.LogicalTypeSetAlias(logical, "JSON")
	return logical
}

// sqlType describes a logical type.
type sqlType struct {
	id        api.Type
	name      string
	children  []sqlType
	arraySize api.IdxT
}

// describeType destroys logical.
func describeType(logical api.LogicalType) sqlType {
	defer api.DestroyLogicalType(&logical)
	t := sqlType{id: api.GetTypeId(logical)}
	child := func(logical api.LogicalType) string {
		t.children = append(t.children, describeType(logical))
		return t.children[len(t.children)-1].name
	}
	var members []string
	member := func(name string, logical api.LogicalType) {
		if name != "" {
			name = sqltext.ShortName(name)
		}
		members = append(members, strings.TrimPrefix(name+" "+child(logical), " "))
	}
	switch t.id {
	case api.TypeDecimal:
		t.name = fmt.Sprintf("DECIMAL(%d,%d)", api.DecimalWidth(logical), api.DecimalScale(logical))
	case api.TypeList:
		t.name = child(api.ListTypeChildType(logical)) + "[]"
	case api.TypeArray:
		t.arraySize = api.ArrayTypeArraySize(logical)
		t.name = fmt.Sprintf("%s[%d]", child(api.ArrayTypeChildType(logical)), t.arraySize)
	case api.TypeMap:
		t.name = fmt.Sprintf("MAP(%s, %s)", child(api.MapTypeKeyType(logical)), child(api.MapTypeValueType(logical)))
	case api.TypeStruct:
		for i := range api.StructTypeChildCount(logical) {
			member(api.StructTypeChildName(logical, i), api.StructTypeChildType(logical, i))
		}
		t.name = "STRUCT(" + strings.Join(members, ", ") + ")"
	case api.TypeUnion:
		for i := range api.UnionTypeMemberCount(logical) {
			member(api.UnionTypeMemberName(logical, i), api.UnionTypeMemberType(logical, i))
		}
		t.name = "UNION(" + strings.Join(members, ", ") + ")"
	case api.TypeEnum:
		for i := range api.EnumDictionarySize(logical) {
			members = append(members, sqltext.String(api.EnumDictionaryValue(logical, api.IdxT(i))))
		}
		t.name = "ENUM(" + strings.Join(members, ", ") + ")"
	default:
		if t.name = leafNames[t.id]; t.name == "" {
			t.id, t.name = api.TypeInvalid, "VARCHAR" // the C API has no word for it, and it arrives as text
		}
	}
	if alias := api.LogicalTypeGetAlias(logical); alias != "" {
		t.name = alias
	}
	return t
}

// survivesArrow is false for types that Arrow would carry with a loss, or as bytes that only DuckDB can read.
func (t sqlType) survivesArrow() bool {
	switch t.id {
	case api.TypeInvalid, api.TypeUHugeInt, api.TypeBigNum, api.TypeTimeTZ, api.TypeBit, api.TypeGeometry, api.TypeVariant:
		return false
	}
	return !slices.ContainsFunc(t.children, func(child sqlType) bool { return !child.survivesArrow() })
}

// carried converts a value of this type to one that survives Arrow.
func (t sqlType) carried(value string) string {
	switch {
	case t.survivesArrow():
		return value
	case t.id == api.TypeUHugeInt || t.id == api.TypeBigNum:
		return value + "::VARCHAR::JSON"
	case t.id == api.TypeVariant || len(t.children) > 0:
		return value + "::JSON"
	}
	return value + "::VARCHAR"
}

// marked returns field with query.MarkJSON on each string in it that holds JSON.
func (t sqlType) marked(field arrow.Field) arrow.Field {
	if t.name == "JSON" {
		return query.MarkJSON(field)
	}
	markedFields := func(fields []arrow.Field) []arrow.Field {
		for i := range min(len(fields), len(t.children)) {
			fields[i] = t.children[i].marked(fields[i])
		}
		return fields
	}
	switch nested := field.Type.(type) {
	case *arrow.ListType:
		field.Type = arrow.ListOfField(markedFields(nested.Fields())[0])
	case *arrow.FixedSizeListType:
		field.Type = arrow.FixedSizeListOfField(nested.Len(), markedFields(nested.Fields())[0])
	case *arrow.MapType:
		entry := markedFields([]arrow.Field{nested.KeyField(), nested.ItemField()})
		field.Type = arrow.MapOfFields(entry[0], entry[1])
	case *arrow.StructType:
		field.Type = arrow.StructOf(markedFields(nested.Fields())...)
	case *arrow.SparseUnionType:
		field.Type = arrow.SparseUnionOf(markedFields(nested.Fields()), nested.TypeCodes())
	}
	return field
}
