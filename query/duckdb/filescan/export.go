package filescan

import (
	"cmp"
	"strconv"
	"strings"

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
		case spec.Format == external.Parquet && strings.Contains(column.Type.SQL(), "HUGEINT"):
			// Sums of integers have this type, for which DuckDB would write a double.
			value = cast(value, column.Type.withLeaves("DECIMAL(38,0)", oneOf("HUGEINT", "UHUGEINT")))
		case spec.Format == external.Parquet:
		case spec.Format == external.JSON:
			value = exactInJSON(value, column.Type)
		case column.Type.IsNested():
			value = "to_json(" + exactInJSON(value, column.Type) + ")"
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
