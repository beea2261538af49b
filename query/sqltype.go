package query

import (
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/analytical/schema"
)

// TypeOf is the SQL type of the used part of a field; a nil use is all of it. name spells the fields of structs.
func TypeOf(field *schema.Field, use *Use, name func(string) string) string {
	switch field.Type.Kind {
	case schema.Boolean:
		return "BOOLEAN"
	case schema.BigInt:
		return "BIGINT"
	case schema.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", field.Type.Precision, field.Type.Scale)
	case schema.Double:
		return "DOUBLE"
	case schema.Date:
		return "DATE"
	case schema.Timestamp:
		return "TIMESTAMP WITH TIME ZONE"
	case schema.String:
		return "VARCHAR"
	case schema.JSON:
		return "JSON"
	case schema.List:
		return TypeOf(field.Element, nil, name) + "[]"
	case schema.Struct:
		fields, use := use.Within(field)
		members := make([]string, len(fields))
		for i, member := range fields {
			members[i] = name(member.Name) + " " + TypeOf(member, use.Field(member.Name), name)
		}
		return "STRUCT(" + strings.Join(members, ", ") + ")"
	}
	return name("NULL") // nothing but null so far, which goes with numbers as well as with text
}
