package tabular

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// renderer writes the SQL that turns a value into JSON text. The engine's to_json would round decimals,
// write NaN bare and leave times without their T.
type renderer struct {
	elements []element // those not met yet
	lambdas  int
}

// element finds the next field in the file's schema, for its true name: the engine adds a suffix such as _1
// to a name that differs from another only in case.
func (r *renderer) element(name string, siblings []string) element {
	i := slices.IndexFunc(r.elements, func(e element) bool {
		clashes := func(sibling string) bool { return strings.EqualFold(sibling, e.name) }
		return e.name == name || strings.HasPrefix(name, e.name+"_") && slices.ContainsFunc(siblings, clashes)
	})
	if i < 0 {
		return element{name: name}
	}
	found := r.elements[i]
	r.elements = r.elements[i+1:]
	return found
}

func (r *renderer) object(count api.IdxT, field func(api.IdxT) (name, value string, typ api.LogicalType)) string {
	parts := []string{"'{'"}
	var siblings []string
	for i := range count {
		name, value, typ := field(i)
		element := r.element(name, siblings)
		siblings = append(siblings, name)
		label, _ := json.Marshal(element.name) // a string always encodes
		if i > 0 {
			label = append([]byte{','}, label...)
		}
		parts = append(parts, sqltext.String(string(label)+":"), r.value(value, typ, element))
	}
	return "concat(" + strings.Join(parts, ", ") + ", '}')"
}

// value renders x and destroys its type. The element is that of the field that holds x, perhaps in lists.
func (r *renderer) value(x string, typ api.LogicalType, in element) string {
	defer api.DestroyLogicalType(&typ)
	var sql string
	switch api.GetTypeId(typ) {
	case api.TypeStruct:
		if r.isInt96(typ, in) {
			sql = fmt.Sprintf(`'"' || struct_extract_at(%s, 1)::VARCHAR || 'T' || struct_extract_at(%[1]s, 2)::VARCHAR || '"'`, x)
			break
		}
		sql = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", x, r.object(api.StructTypeChildCount(typ), func(i api.IdxT) (string, string, api.LogicalType) {
			return api.StructTypeChildName(typ, i), fmt.Sprintf("struct_extract_at(%s, %d)", x, i+1), api.StructTypeChildType(typ, i)
		}))
	case api.TypeList:
		sql = r.join("[]", x, func(item string) string { return r.value(item, api.ListTypeChildType(typ), in) })
	case api.TypeMap:
		sql = r.join("{}", "map_entries("+x+")", func(entry string) string {
			key := r.value("struct_extract_at("+entry+", 1)", api.MapTypeKeyType(typ), r.element("key", nil))
			return fmt.Sprintf(`CASE WHEN starts_with(%s, '"') THEN %[1]s ELSE to_json(%[1]s)::VARCHAR END || ':' || %s`,
				key, r.value("struct_extract_at("+entry+", 2)", api.MapTypeValueType(typ), r.element("value", nil)))
		})
	default:
		sql = fmt.Sprintf(scalar(typ), x)
	}
	return "coalesce(" + sql + ", 'null')"
}

// isInt96 recognises the pair of date and time as which the engine reads Spark's timestamps without loss.
func (r *renderer) isInt96(typ api.LogicalType, in element) bool {
	if api.StructTypeChildCount(typ) != 2 || api.StructTypeChildName(typ, 0) != "date" || api.StructTypeChildName(typ, 1) != "time" {
		return false
	}
	leaf := slices.IndexFunc(r.elements, func(e element) bool { return e.physicalType != "" })
	return in.physicalType == "INT96" || in.physicalType == "" && leaf >= 0 && r.elements[leaf].physicalType == "INT96" && r.elements[leaf].name != "date"
}

func (r *renderer) join(brackets, list string, render func(item string) string) string {
	r.lambdas++
	item := fmt.Sprintf("item%d", r.lambdas)
	return fmt.Sprintf("'%c' || array_to_string(list_transform(%s, lambda %s: %s), ',') || '%c'", brackets[0], list, item, render(item), brackets[1])
}

// scalar returns a format with the value as its one argument.
func scalar(typ api.LogicalType) string {
	const timestamp = `'"' || replace(replace(%[1]s::VARCHAR, ' ', 'T'), '+00', 'Z') || '"'`
	switch api.GetTypeId(typ) {
	case api.TypeBoolean, api.TypeTinyInt, api.TypeSmallInt, api.TypeInteger, api.TypeBigInt, api.TypeHugeInt,
		api.TypeUTinyInt, api.TypeUSmallInt, api.TypeUInteger, api.TypeUBigInt, api.TypeUHugeInt:
		return "%s::VARCHAR"
	case api.TypeDecimal:
		if api.DecimalWidth(typ) == api.DecimalScale(typ) { // printed with no digit before the point
			return "replace(%s::VARCHAR, '.', '0.')"
		}
		return "%s::VARCHAR"
	case api.TypeFloat, api.TypeDouble:
		return `CASE WHEN isfinite(%[1]s) THEN %[1]s::VARCHAR WHEN isnan(%[1]s) THEN '"NaN"' WHEN %[1]s > 0 THEN '"Infinity"' WHEN %[1]s < 0 THEN '"-Infinity"' END`
	case api.TypeBlob:
		return `'"' || to_base64(%s) || '"'`
	case api.TypeVariant:
		return "%s::JSON::VARCHAR"
	case api.TypeVarchar:
		if api.LogicalTypeGetAlias(typ) == "JSON" {
			return "CASE WHEN json_valid(%[1]s) THEN %[1]s::VARCHAR ELSE to_json(%[1]s::VARCHAR)::VARCHAR END"
		}
		return "to_json(%s)::VARCHAR"
	}
	// The C API has no id for some of the timestamp types.
	return "CASE WHEN starts_with(typeof(%[1]s), 'TIMESTAMP') THEN " + timestamp + " ELSE to_json(%[1]s::VARCHAR)::VARCHAR END"
}
