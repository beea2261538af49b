package filescan

import (
	"strconv"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// conversion gives stored values the type of their column.
type conversion struct {
	column   string
	declared bool // the user chose the type, and a cast may round to it
}

func (c conversion) of(source string, have, want Type, depth int) string {
	switch {
	case have.SQL() == want.SQL():
		return source
	case have.Element != nil && want.Element != nil:
		element := "e" + strconv.Itoa(depth)
		return "list_transform(" + source + ", lambda " + element + ": " + c.of(element, *have.Element, *want.Element, depth+1) + ")"
	case have.Fields != nil && want.Fields != nil:
		return "CASE WHEN " + source + " IS NOT NULL THEN struct_pack(" + sqltext.List(want.Fields, func(field Column) string {
			value := null(field.Type)
			if i := indexOf(have.Fields, field.Name); i >= 0 {
				value = c.of("struct_extract("+source+", "+sqltext.String(have.Fields[i].Name)+")", have.Fields[i].Type, field.Type, depth)
			}
			return sqltext.Name(field.Name) + " := " + value
		}) + ") END"
	case want.Name == jsonType && (have.Name != textType || !c.declared):
		return "to_json(" + source + ")"
	case want.Name == textType && have.IsNested():
		return "to_json(" + source + ")::VARCHAR"
	case have.Name == textType && want.IsNested():
		return c.of(cast(source+"::JSON", want.inJSON()), want.inJSON(), want, depth)
	}
	switch whole, _ := digitsOf(have.Name); {
	case isInteger(want.Name) && !isInteger(have.Name):
		return c.unless("TRY_CAST("+source+" AS DOUBLE) % 1 <> 0", source, want, "is not a whole number")
	case want.Name == doubleType && whole >= 0 && !c.declared:
		return c.unless("TRY_CAST("+source+"::DOUBLE::VARCHAR AS "+have.Name+") IS DISTINCT FROM "+source, source, want,
			"has too many digits for the DOUBLE that other files store; declare the column's type")
	}
	return cast(source, want)
}

// failurePrefix starts the message of an error that a scan raises, which is written for the user.
const failurePrefix = "in the files' column "

func (c conversion) unless(condition, source string, want Type, problem string) string {
	return "CASE WHEN " + condition + " THEN error(" + sqltext.String(failurePrefix+sqltext.Name(c.column)+", ") + " || " + source + "::VARCHAR || " +
		sqltext.String(" "+problem) + ") ELSE " + cast(source, want) + " END"
}

func cast(value string, to Type) string { return "CAST(" + value + " AS " + to.SQL() + ")" }

func null(of Type) string { return cast("NULL", of) }
