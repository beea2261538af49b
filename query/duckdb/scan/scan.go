// Package scan writes the DuckDB query that gives a query.Relation.
//
// DuckDB reads files of differing schemas wrongly or not at all, whatever its options, so each scan here covers only
// files that store the wanted columns alike. Where one scan is enough and no row is deleted, its columns pass through
// untouched. Otherwise each scan builds its structs by name, from only the nested fields that the statement uses, and
// repeats the statement's simple conditions on them: DuckDB would read whole structs below a union, and cannot skip
// row groups by the field of a struct that was built.
//
// A Copy stands in for the files that it was made from. It has a column for each leaf, and its structs are built likewise.
package scan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// The functions that the engine must provide.
const (
	// MaskFunction takes the key of a mask, a file's index and a row's number, and is true unless the row is deleted.
	MaskFunction = "freshet_live"
	// TextFunction takes the key of a text, and gives that text.
	TextFunction = "freshet_text"
	// JSONFunction gives a string the type JSON without parsing it, and spells out lone surrogates.
	JSONFunction = "freshet_json"
)

// placeholder is the column of a relation of which no column is used.
const placeholder = `true AS "freshet#"`

// Inputs keeps what changes with each write out of a query's text, so that a view of it outlasts the write.
type Inputs interface {
	// AddMask takes the deleted rows of a scan's files, and returns the key under which MaskFunction finds them.
	AddMask(deleted []*roaring.Bitmap) (int64, error)
	// AddText returns the key under which TextFunction finds a text.
	AddText(text string) (int64, error)
}

// Query returns the query for a relation, of which only use is needed. A cover, if there is one, must hold its Leaves.
func Query(relation *query.Relation, use *query.Use, cover *Cover, inputs Inputs) (string, error) {
	switch {
	case len(relation.Misfits) > 0:
		return misfits(relation.Misfits, inputs)
	case len(relation.Rows) > 0:
		return rows(relation)
	case len(relation.Files) == 0:
		return Blank(relation, use, nil), nil
	case len(relation.Columns) == 0:
		return fmt.Sprintf("SELECT %s FROM repeat(true, %d)", placeholder, query.LiveRows(relation.Files)), nil
	}
	return files(relation, use, cover, inputs)
}

// Blank returns a query with no rows: the relation's columns, and others.
func Blank(relation *query.Relation, use *query.Use, others []*schema.Field) string {
	return "SELECT " + selectList(slices.Concat(relation.Columns, others), func(column *schema.Field) string {
		return null(column, use.Field(column.Name))
	}) + " WHERE false"
}

func selectList(columns []*schema.Field, value func(*schema.Field) string) string {
	if len(columns) == 0 {
		return placeholder
	}
	return sqltext.List(columns, func(column *schema.Field) string { return value(column) + " AS " + sqltext.Name(column.Name) })
}

// group is the files of one scan.
type group struct {
	stored []*schema.Field // the first file's columns, which DuckDB takes for those of all
	files  []query.File
}

func groupsOf(columns []*schema.Field, files []query.File) []*group {
	var groups []*group
	byLayout, byShape := map[string]*group{}, map[string]*group{}
	for _, file := range files {
		g := byLayout[file.Layout.Fingerprint()]
		if g == nil {
			stored := file.Layout.Stored()
			byName := fieldsByName(stored)
			shape := sqltext.List(columns, func(column *schema.Field) string { return storedShape(byName[column.Name]) })
			if g = byShape[shape]; g == nil {
				g = &group{stored: stored}
				groups, byShape[shape] = append(groups, g), g
			}
			byLayout[file.Layout.Fingerprint()] = g
		}
		g.files = append(g.files, file)
	}
	return groups
}

func files(relation *query.Relation, use *query.Use, cover *Cover, inputs Inputs) (string, error) {
	var scans []string
	rest := relation.Files
	if cover != nil {
		scan, err := cover.scan(relation, use, inputs)
		if err != nil {
			return "", err
		}
		scans, rest = append(scans, scan), cover.rest
	}
	groups := groupsOf(relation.Columns, rest)
	for _, g := range groups {
		source, column, conditions, err := g.source(inputs)
		if err != nil {
			return "", err
		}
		stored, rebuilt := fieldsByName(g.stored), map[string]bool{}
		values := selectList(relation.Columns, func(want *schema.Field) string {
			source, have, used := column(want.Name), stored[want.Name], use.Field(want.Name)
			// DuckDB moves a cast of a struct's field into the scan, where a deleted row could make it fail.
			shield := conditions != nil && want.Type.Kind == schema.Struct
			if len(groups) == 1 && cover == nil && !shield && suffices(have, want, used) {
				return source
			}
			value := convert(source, have, want, used, 0)
			if value == source && shield {
				value = unlessNull(source, source)
			}
			rebuilt[want.Name] = value != source
			return value
		})
		for _, condition := range relation.Conditions {
			if rebuilt[condition.Path[0]] && len(condition.Path) > 1 {
				conditions = append(conditions, hint(extractPath(column, condition.Path), condition)...)
			}
		}
		scans = append(scans, "SELECT "+values+" FROM "+source+where(conditions))
	}
	return strings.Join(scans, " UNION ALL "), nil
}

// aliases renames the properties that would hide the virtual columns that the mask needs.
func (g *group) aliases() (aliases map[string]string, columnList string) {
	aliases = map[string]string{}
	names := make([]string, len(g.stored))
	for i, column := range g.stored {
		names[i] = sqltext.Name(column.Name)
		if strings.EqualFold(column.Name, "file_index") || strings.EqualFold(column.Name, "file_row_number") {
			alias := column.Name + "#"
			for slices.ContainsFunc(g.stored, func(other *schema.Field) bool { return strings.EqualFold(other.Name, alias) }) {
				alias += "#"
			}
			names[i] = sqltext.Name(alias)
			aliases[column.Name] = names[i]
			columnList = "(" + strings.Join(names[:i+1], ", ") + ")"
		}
	}
	return aliases, columnList
}

// source returns the table f that reads the files, what names a column of it, and the condition that leaves out deleted rows.
func (g *group) source(inputs Inputs) (table string, column func(name string) string, mask []string, err error) {
	deleted := make([]*roaring.Bitmap, len(g.files))
	for i, file := range g.files {
		deleted[i] = file.Deleted
	}
	if mask, err = maskOf(deleted, inputs); err != nil {
		return "", nil, nil, err
	}
	paths, err := inputs.AddText(sqltext.Join(g.files, "\x00", func(file query.File) string { return sqltext.Glob(file.Path) }))
	aliases, columnList := g.aliases()
	// A view keeps its columns' types, so its text must change when they may.
	table = fmt.Sprintf("read_parquet(string_split(%s(%d), chr(0)), hive_partitioning = false) /* %s */ AS f%s",
		TextFunction, paths, g.files[0].Layout.Fingerprint(), columnList)
	return table, func(name string) string { return "f." + cmp.Or(aliases[name], sqltext.Name(name)) }, mask, err
}

// maskOf returns one condition on f, or none if no row is deleted.
func maskOf(deleted []*roaring.Bitmap, inputs Inputs) ([]string, error) {
	if !slices.ContainsFunc(deleted, func(rows *roaring.Bitmap) bool { return rows != nil }) {
		return nil, nil
	}
	key, err := inputs.AddMask(deleted)
	return []string{fmt.Sprintf("%s(%d, f.file_index, f.file_row_number)", MaskFunction, key)}, err
}

func misfits(sources []query.MisfitSource, inputs Inputs) (string, error) {
	all := &query.Use{}
	all.Add()
	scans := make([]string, len(sources))
	for i, source := range sources {
		documents, err := Query(source.Relation, all, nil, inputs)
		if err != nil {
			return "", err
		}
		scans[i] = "SELECT " + sqltext.String(source.Database) + " AS database, " + sqltext.String(source.Container) + " AS container, " +
			"id, _seq, _ts, misfit.path AS path, misfit.value AS value FROM (SELECT id, _seq, _ts, unnest(_misfits) AS misfit FROM (" + documents + "))"
	}
	return strings.Join(scans, " UNION ALL "), nil
}

// rows passes the rows as one JSON string, which DuckDB reads much faster than it parses as many VALUES.
func rows(relation *query.Relation) (string, error) {
	text, err := json.Marshal(relation.Rows)
	if err != nil {
		return "", fmt.Errorf("encode a system view: %w", err)
	}
	number := 0
	return "SELECT " + selectList(relation.Columns, func(column *schema.Field) string {
		number++
		return "CAST(cells[" + strconv.Itoa(number) + "] AS " + typeOf(column, nil) + ")"
	}) + " FROM (SELECT unnest(from_json(" + sqltext.String(string(text)) + `, '[["VARCHAR"]]')) AS cells)`, nil
}
