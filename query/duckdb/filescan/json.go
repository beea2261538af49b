package filescan

import (
	"context"
	"regexp"
	"slices"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

const (
	// Only ISO 8601 makes a date: DuckDB would guess at 01-02-03.
	jsonOptions = ", format = 'auto', records = true, dateformat = '%Y-%m-%d', timestampformat = 'iso'"
	// Every record has a say, and a rare property does not turn its object into a map.
	jsonInference = ", sample_size = -1, maximum_sample_files = -1, field_appearance_threshold = 0, map_inference_threshold = 256"
)

// madeUpName matches what DuckDB calls a property whose name is empty, or differs from another's only in case.
var madeUpName = regexp.MustCompile(`^C\d+$|^(.*)_\d+$`)

// openJSON needs one scan only, as each record names its own properties.
func (t *Table) openJSON(ctx context.Context, files []*external.File) (columns []Column, err error) {
	var stored []Column
	if columns = t.stored(); t.declared == nil {
		identities := make([]string, len(files))
		for i, file := range files {
			identities[i] = file.Identity()
		}
		columns, err = remembered(t.shapes, func() ([]Column, error) {
			paths, err := pathsOf(ctx, files)
			if err != nil {
				return nil, err
			}
			return t.prober.Columns(ctx, "FROM "+call("read_json", paths, jsonOptions+jsonInference))
		}, external.JSON, identities)
	}
	for _, column := range columns {
		if t.declared != nil && isInteger(column.Type.Name) {
			column.Type = Type{Name: textType} // the reader would round a fraction
		}
		stored = append(stored, column)
	}
	options := jsonOptions + ", columns = {" + joined(stored, func(column Column) string {
		return sqltext.Name(column.Name) + ": " + sqltext.String(column.Type.SQL())
	}) + "}"
	if t.declared == nil && slices.ContainsFunc(stored, func(column Column) bool {
		parts := madeUpName.FindStringSubmatch(column.Name)
		return parts != nil && (parts[1] == "" || indexOf(stored, parts[1]) >= 0)
	}) {
		options = jsonOptions + jsonInference // slower, but only inference knows which property such a column holds
	}
	t.scans = []*scan{{function: "read_json", options: options, value: t.byName(stored), files: files}}
	return columns, err
}
