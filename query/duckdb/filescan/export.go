package filescan

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// Copy is a statement that writes the result of a query to a file.
type Copy struct {
	// Before and After go around the query.
	Before, After string
	// Spec reads the file back with the same columns and values.
	Spec external.Spec
}

// NewCopy writes a query's columns to path, whose extension may ask for compression.
func NewCopy(spec external.Spec, columns []Column, path string) Copy {
	options := "FORMAT " + string(spec.Format)
	switch spec.Format {
	case external.Parquet:
		options += ", COMPRESSION zstd"
	case external.CSV:
		spec.Delimiter = cmp.Or(spec.Delimiter, ",")
		spec.AllRows = new(true)
		spec.Header, spec.EscapeFormulas = cmp.Or(spec.Header, new(true)), cmp.Or(spec.EscapeFormulas, new(true))
		options += ", HEADER " + strconv.FormatBool(*spec.Header) + ", DELIMITER " + sqltext.String(spec.Delimiter)
	}
	if spec.Format != external.Parquet {
		options += ", COMPRESSION " + compressionOf(path)
	}
	values := make([]string, len(columns))
	for i, column := range columns {
		value, name := "#"+strconv.Itoa(i+1), column.Name
		switch {
		case spec.Format == external.Parquet:
			value = exactInParquet(value, column.Type)
		case spec.Format == external.JSON:
			value = exactInJSON(unlessRounded(value, column), column.Type)
		case column.Type.IsNested():
			value = "to_json(" + exactInJSON(unlessRounded(value, column), column.Type) + ")"
		case column.Type.Name == textType && *spec.EscapeFormulas:
			value = "regexp_replace(" + value + ", " + sqltext.String("^("+formulaStart+")") + `, '''\1')`
		}
		if spec.Format == external.CSV && *spec.EscapeFormulas && formula.MatchString(name) {
			name = "'" + name
		}
		values[i] = value + " AS " + sqltext.Name(name)
		spec.Columns = append(spec.Columns, external.Column{Name: column.Name, Type: column.Type.SQL()})
	}
	return Copy{"COPY (SELECT " + strings.Join(values, ", ") + " FROM (", "\n)) TO " + sqltext.String(path) + " (" + options + ")", spec}
}

// CheckWritable refuses a column that would not read back from a file.
func CheckWritable(column Column, format external.Format) error {
	spelled := column.Type.SQL()
	switch {
	case column.Name != strings.TrimSpace(column.Name) || strings.Contains(spelled, `("" `):
		return fault.New(fault.Invalid, "the column %q would not read back from a file: give it a name without spaces around it, and its fields names", column.Name)
	case format != external.Parquet && column.Type.withLeaves("", oneOf("VARIANT", "UNION")).SQL() != spelled:
		return fault.New(fault.Invalid, "the column %q has a VARIANT or a UNION, whose type the file would lose: cast it to JSON, or write Parquet", column.Name)
	}
	return nil
}

// exactInParquet avoids the double that DuckDB writes for sums of integers, and the types that drop microseconds, signs or zones.
func exactInParquet(value string, of Type) string {
	exact := of.withLeaves("DECIMAL(38,0)", oneOf("HUGEINT", "UHUGEINT")).withLeaves(textType, oneOf("INTERVAL", "TIME WITH TIME ZONE"))
	if exact.SQL() == of.SQL() {
		return value
	}
	return cast(value, exact)
}

// unlessRounded fails on a JSON value that DuckDB changes in putting it inside another.
func unlessRounded(value string, column Column) string {
	rounded := hasLongFraction(value, column.Type, 0)
	if rounded == "" {
		return value
	}
	problem := failurePrefix + sqltext.Name(column.Name) + ", a JSON value has a fraction of over 17 digits, which would be rounded: cast it to VARCHAR, or write Parquet"
	return "CASE WHEN " + rounded + " THEN error(" + sqltext.String(problem) + ") ELSE " + value + " END"
}

// hasLongFraction returns a condition, or nothing for a type without JSON.
func hasLongFraction(value string, of Type, depth int) string {
	var conditions []string
	if of.Name == jsonType {
		outsideStrings := "regexp_replace(" + value + `::VARCHAR, '"(\\.|[^"\\])*"', '', 'g')`
		return "list_bool_or(list_transform(regexp_extract_all(" + outsideStrings + `, '\d+\.\d+'), lambda n: strlen(trim(replace(n, '.', ''), '0')) > 17))`
	} else if element := "e" + strconv.Itoa(depth); of.Element != nil {
		if inner := hasLongFraction(element, *of.Element, depth+1); inner != "" {
			return "list_bool_or(list_transform(" + value + ", lambda " + element + ": " + inner + "))"
		}
	}
	for _, field := range of.Fields {
		if inner := hasLongFraction("struct_extract("+value+", "+sqltext.String(field.Name)+")", field.Type, depth); inner != "" {
			conditions = append(conditions, inner)
		}
	}
	return strings.Join(conditions, " OR ")
}

// exactInJSON makes strings of the decimals that might not come back from a JSON number.
func exactInJSON(value string, of Type) string {
	if isWideDecimal(of.Name) {
		return "CASE WHEN TRY_CAST(" + value + "::DOUBLE::VARCHAR AS " + of.Name + ") = " + value + " THEN to_json(" + value + ") ELSE to_json(" + value + "::VARCHAR) END"
	}
	if exact := of.withLeaves(textType, isWideDecimal); exact.SQL() != of.SQL() {
		return cast(value, exact)
	}
	return value
}
