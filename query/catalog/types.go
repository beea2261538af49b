package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// Type is one of PostgreSQL's types.
type Type struct {
	OID, ArrayOID uint32
	Name, Spelled string // in pg_type, and as format_type gives it
	Size          int16  // -1 if it varies
	Category      string
	// Engine lists the engine's types that arrive as this one. A parameter of this type becomes the first.
	Engine []string
}

// Types lists the types that a client can meet.
func Types() []Type { return slices.Clone(types) }

var types = []Type{
	{16, 1000, "bool", "boolean", 1, "B", []string{"BOOLEAN"}},
	{17, 1001, "bytea", "bytea", -1, "U", []string{"BLOB"}},
	{18, 1002, "char", `"char"`, 1, "Z", nil},
	{19, 1003, "name", "name", 64, "S", nil},
	{20, 1016, "int8", "bigint", 8, "N", []string{"BIGINT", "UINTEGER"}},
	{21, 1005, "int2", "smallint", 2, "N", []string{"SMALLINT", "TINYINT", "UTINYINT"}},
	{23, 1007, "int4", "integer", 4, "N", []string{"INTEGER", "USMALLINT"}},
	{25, 1009, "text", "text", -1, "S", []string{"VARCHAR"}},
	{26, 1028, "oid", "oid", 4, "N", []string{"BIGINT"}},
	{114, 199, "json", "json", -1, "U", []string{"JSON", "VARIANT"}},
	{700, 1021, "float4", "real", 4, "N", []string{"FLOAT"}},
	{701, 1022, "float8", "double precision", 8, "N", []string{"DOUBLE"}},
	{1042, 1014, "bpchar", "character", -1, "S", []string{"VARCHAR"}},
	{1043, 1015, "varchar", "character varying", -1, "S", []string{"VARCHAR"}},
	{1082, 1182, "date", "date", 4, "D", []string{"DATE"}},
	{1083, 1183, "time", "time without time zone", 8, "D", []string{"TIME"}},
	{1114, 1115, "timestamp", "timestamp without time zone", 8, "D", []string{"TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS"}},
	{1184, 1185, "timestamptz", "timestamp with time zone", 8, "D", []string{"TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ"}},
	{1186, 1187, "interval", "interval", 16, "T", []string{"INTERVAL"}},
	{1700, 1231, "numeric", "numeric", -1, "N", []string{"DECIMAL", "HUGEINT", "UBIGINT", "UHUGEINT", "BIGNUM"}},
	{2950, 2951, "uuid", "uuid", 16, "U", []string{"UUID"}},
	{3802, 3807, "jsonb", "jsonb", -1, "U", []string{"JSON"}},
}

// NoModifier is the modifier of a type without a precision.
const NoModifier = -1

// TypeOf returns the type in which values of an engine's type arrive. Whatever is nested is json. What no type of
// PostgreSQL's holds exactly, such as nanoseconds, is text.
func TypeOf(engineType string) (_ Type, modifier int32) {
	name, arguments, _ := strings.Cut(engineType, "(")
	if strings.HasSuffix(engineType, "]") || name == "STRUCT" || name == "MAP" || name == "UNION" {
		name = "JSON"
	}
	modifier = NoModifier
	var precision, scale int32
	if _, err := fmt.Sscanf(arguments, "%d,%d", &precision, &scale); err == nil && name == "DECIMAL" {
		modifier = (precision<<16 | scale) + 4
	}
	for _, t := range types {
		if slices.Contains(t.Engine, name) {
			return t, modifier
		}
	}
	return TypeOf("VARCHAR")
}

func (t Type) collation() int {
	const defaultCollation = 100
	if t.Category == "S" {
		return defaultCollation
	}
	return 0
}

func typeRows(*reader) (rows []row, _ error) {
	for _, t := range types {
		rows = append(rows, row{
			"oid": t.OID, "typname": t.Name, "typlen": t.Size, "typbyval": t.Size > 0 && t.Size <= 8, "typcategory": t.Category,
			"typarray": t.ArrayOID, "typinput": t.Name + "in", "typoutput": t.Name + "out", "typreceive": t.Name + "recv", "typcollation": t.collation(),
		}, row{"oid": t.ArrayOID, "typname": "_" + t.Name, "typelem": t.OID, "typcollation": t.collation()})
	}
	return rows, nil
}
