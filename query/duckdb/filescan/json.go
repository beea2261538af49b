package filescan

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// jsonInference gives every record a say, and keeps a rare property from turning its object into a map.
// Its formats match no date, as DuckDB would take 1-2-3 for one.
const jsonInference = ", sample_size = -1, maximum_sample_files = -1, field_appearance_threshold = 0, map_inference_threshold = 1000" +
	", dateformat = 'no date %Y', timestampformat = 'no date %Y'"

// suffixed matches what DuckDB calls a property whose name differs from another's only in case.
var suffixed = regexp.MustCompile(`^(.+)_\d+$`)

// mayBeRenamed is true of columns that can be read only along with their inference, which alone knows their properties.
func mayBeRenamed(columns []Column) bool {
	return slices.ContainsFunc(columns, func(column Column) bool {
		parts := suffixed.FindStringSubmatch(column.Name)
		return parts != nil && indexOf(columns, parts[1]) >= 0
	})
}

// openJSON needs one scan only, as each record names its own properties.
func (t *Table) openJSON(ctx context.Context, files []*external.File) (columns []Column, err error) {
	options := ", format = 'auto', records = true"
	if len(files) > 0 && !slices.ContainsFunc(files, func(file *external.File) bool { return compressionOf(file.Name) != compressionOf(files[0].Name) }) {
		options += ", compression = '" + compressionOf(files[0].Name) + "'"
	}
	if columns = t.stored(); t.declared == nil {
		identities := make([]string, len(files))
		for i, file := range files {
			identities[i] = file.Identity()
		}
		columns, err = remembered(t.shapes, keyOf(external.JSON, identities), func() ([]Column, error) { return t.inferJSON(ctx, files, options) })
	}
	stored := slices.Clone(columns)
	for i, column := range stored {
		if t.declared != nil {
			stored[i].Type = column.Type.inJSON()
		}
	}
	if t.declared == nil && mayBeRenamed(stored) {
		options += jsonInference
	} else {
		options += columnsOption(stored)
	}
	t.scans = []*scan{{function: "read_json", options: options, value: t.byName(stored), files: files}}
	return columns, err
}

func columnsOption(columns []Column) string {
	if len(columns) == 0 { // all that are declared come from folders
		columns = []Column{{pathColumn + "less", Type{Name: jsonType}}}
	}
	return ", columns = {" + sqltext.List(columns, func(column Column) string {
		return sqltext.Name(column.Name) + ": " + sqltext.String(column.Type.SQL())
	}) + "}"
}

// inferJSON takes the structure from DuckDB, and then tests the text of each leaf whose type might change its values.
func (t *Table) inferJSON(ctx context.Context, files []*external.File, options string) ([]Column, error) {
	paths, err := t.pathsOf(ctx, files)
	if err != nil {
		return nil, err
	}
	inferred, err := t.prober.Columns(ctx, "FROM "+call("read_json", paths, options+jsonInference))
	if err != nil || mayBeRenamed(inferred) {
		return inferred, err
	}
	record := Type{Fields: inferred}.withLeaves(textType, oneOf("UUID", "TIME", "DATE", "TIMESTAMP", zonedType))
	leaves, tests := leafTests(&record, "f", 0)
	if len(leaves) == 0 {
		return record.Fields, nil
	}
	asText := record.withLeaves(textType, oneOf(doubleType))
	var fitting []fits
	err = t.decode(ctx, &fitting, fitsOfRows(tests), call("read_json", paths, options+columnsOption(asText.Fields))+" AS f")
	for i := range fitting {
		leaves[i].Name = fitting[i].narrowest()
	}
	return record.Fields, err
}

// leafTests returns the strings and doubles within a value, and for each the expression for the fits of its text.
func leafTests(of *Type, value string, depth int) (leaves []*Type, tests []string) {
	var cases fitsCases
	switch {
	case of.Element != nil:
		element := "e" + strconv.Itoa(depth)
		leaves, tests = leafTests(of.Element, element, depth+1)
		for i, test := range tests {
			tests[i] = "list_bit_and(list_transform(" + value + ", lambda " + element + ": " + test + "))"
		}
		return leaves, tests
	case of.Name == textType:
		cases.when(value+" IS NULL", fitsAll)
		cases.times(value)
	case of.Name == doubleType:
		cases.when(value+" IS NULL", fitsAll)
		cases.when("NOT "+fullMatch(value, `-?\d+`), fitsDouble)
		cases.when("strlen("+value+") < 16", fitsHugeInteger|fitsDouble)
		cases.when("strlen("+value+") < 39", fitsHugeInteger)
	default:
		for i, field := range of.Fields {
			inner, innerTests := leafTests(&of.Fields[i].Type, "struct_extract("+value+", "+sqltext.String(field.Name)+")", depth)
			leaves, tests = append(leaves, inner...), append(tests, innerTests...)
		}
		return leaves, tests
	}
	return []*Type{of}, []string{cases.sql()}
}

// compressionOf spares DuckDB a guess, which fails for a path with a question mark.
func compressionOf(name string) string {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, ".gz"):
		return "gzip"
	case strings.HasSuffix(name, ".zst"):
		return "zstd"
	}
	return "uncompressed"
}
