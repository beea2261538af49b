package catalog

import (
	"hash/fnv"
	"regexp"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/analytical/schema"
)

// What the catalog says of the server.
const (
	Name          = "freshet" // of the one database that PostgreSQL's clients see
	User          = "freshet"
	Version       = "16.0"
	VersionNumber = "160000"

	SystemSchema      = "pg_catalog"
	InformationSchema = "information_schema"
	DefaultSchema     = "public"
)

const (
	userOID      = 10
	systemOID    = 11
	heapOID      = 2
	firstFreeOID = 16384
)

// Source lists what a caller may see.
type Source interface {
	Schemas() ([]string, error)
	Tables() ([]Table, error)
}

// Table is a container, an external table or a view.
type Table struct {
	Schema, Name string
	View         bool
	Definition   string
	Columns      func() ([]Column, error)

	oid int64
}

// Column is a column of a Table.
type Column struct {
	Name string
	Type string // as the engine spells it
}

// row holds the values that differ from their column's usual one.
type row map[string]any

// Relation is one relation of the catalog.
type Relation struct {
	// columns holds words of the form name, name:kind or name:kind=usual. A kind is a key of kinds.
	columns string
	rows    func(*reader) ([]row, error) // nil if there are never any
}

var kinds = map[string]schema.Type{"": {Kind: schema.String}, "n": {Kind: schema.BigInt}, "b": {Kind: schema.Boolean}, "f": {Kind: schema.Double}}

// Find returns the relation of a name, in any case.
func Find(schemaName, name string) (Relation, bool) {
	relation, found := relationsOf(strings.ToLower(schemaName))[strings.ToLower(name)]
	return relation, found
}

func relationsOf(schemaName string) map[string]Relation {
	switch schemaName {
	case SystemSchema:
		return systemRelations()
	case InformationSchema:
		return informationRelations()
	}
	return nil
}

// Fields returns the columns.
func (r Relation) Fields() []*schema.Field {
	var fields []*schema.Field
	for word := range strings.FieldsSeq(r.columns) {
		word, _, _ = strings.Cut(word, "=")
		name, kind, _ := strings.Cut(word, ":")
		element, isList := strings.CutSuffix(kind, "[]")
		field := &schema.Field{Name: name, Type: kinds[element]}
		if isList {
			field = &schema.Field{Name: name, Type: schema.Type{Kind: schema.List}, Element: field}
		}
		fields = append(fields, field)
	}
	return fields
}

// Rows returns the values of some of the Fields.
func (r Relation) Rows(source Source, fields []*schema.Field) ([][]any, error) {
	if r.rows == nil {
		return nil, nil
	}
	usual := row{}
	for word := range strings.FieldsSeq(r.columns) {
		if column, value, given := strings.Cut(word, "="); given {
			name, _, _ := strings.Cut(column, ":")
			usual[name] = value
		}
	}
	rows, err := r.rows(&reader{source})
	values := make([][]any, len(rows))
	for i, row := range rows {
		values[i] = make([]any, len(fields))
		for j, field := range fields {
			var given bool
			if values[i][j], given = row[field.Name]; !given {
				values[i][j] = usual[field.Name]
			}
		}
	}
	return values, err
}

// oids numbers names by their hash, so that a number means the same in the next statement and on every node.
type oids map[int64]bool

func (taken oids) next(name ...string) int64 {
	const span = 1<<31 - firstFreeOID
	hash := fnv.New32a()
	hash.Write([]byte(strings.Join(name, "\x00")))
	n := int64(hash.Sum32()) % span
	for taken[n] {
		n = (n + 1) % span
	}
	taken[n] = true
	return firstFreeOID + n
}

var plainName = regexp.MustCompile(PlainName)

// PlainName matches the names that need no quotes, unless they are Keywords.
const PlainName = `^[a-z_][a-z0-9_]*$`

// Keywords cannot be names without quotes.
const Keywords = "all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast check collate " +
	"collation column concurrently constraint create cross current_catalog current_date current_role current_schema current_time " +
	"current_timestamp current_user default deferrable desc describe distinct do else end except false fetch for foreign freeze from full " +
	"glob grant group having ilike in initially inner intersect into is isnull join lambda lateral leading left like limit localtime " +
	"localtimestamp natural not notnull null offset on only or order outer overlaps pivot placing positional primary qualify references " +
	"returning right select semi session_user show similar some summarize symmetric table tablesample then to trailing true union unique " +
	"unpivot user using variadic verbose when where window with"

// QuoteName quotes a name if it needs quotes.
func QuoteName(name string) string {
	if plainName.MatchString(name) && !slices.Contains(strings.Fields(Keywords), name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
