package spark

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/external"
	"github.com/freshetdb/freshet/query/spark/connect/wire"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

// maxScans bounds the partitions of one external table that a query reads, each of which Spark plans on its own.
const maxScans = 1000

// globCharacter would make a pattern of a path.
var globCharacter = regexp.MustCompile(`[*?\[\]{}\\]`)

// externalScan reads the files that have the same partition values and are written alike.
type externalScan struct {
	set     *external.Set
	first   *external.File
	columns []query.Column // with Spark's types
}

// externalQuery gives Spark the very files that this node listed, and the columns that the embedded engine finds in them.
func (s *statement) externalQuery(table *query.Table, set *external.Set) (string, error) {
	columns, err := s.usedColumns(table, set)
	if err != nil {
		return "", err
	}
	selects := []string{"SELECT " + castList(columns, func(query.Column) string { return "NULL" }) + " WHERE false"}
	sources := map[string]*wire.Relation_Source{}
	for _, file := range set.Files {
		if file.Skipped || table.Described {
			continue
		}
		if name := path.Base(file.Name); name[0] == '_' || name[0] == '.' {
			return "", fault.New(fault.Invalid, "Spark would pass over %s, whose name marks it as hidden", file.Name)
		}
		key, err := json.Marshal([]any{file.Partition, file.Dialect})
		if err != nil {
			return "", err
		}
		source := sources[string(key)]
		if source == nil {
			if len(sources) == maxScans {
				return "", fault.New(fault.Invalid, "on Spark, a query reads at most %d partitions of %q: add a condition on their columns", maxScans, set.Location)
			}
			scan, name := externalScan{set, file, columns}, "files_"+strings.ReplaceAll(uuid.NewString(), "-", "")
			if source, err = scan.source(); err != nil {
				return "", err
			}
			sources[string(key)], s.sources[name] = source, source
			selects = append(selects, "SELECT "+castList(columns, scan.value)+" FROM "+name)
		}
		source.Paths = append(source.Paths, globCharacter.ReplaceAllString(Location(file.URL), `\$0`))
	}
	return strings.Join(selects, " UNION ALL "), nil
}

func (s *statement) usedColumns(table *query.Table, set *external.Set) (used []query.Column, err error) {
	columns, err := s.engine.embedded.ExternalColumns(s.ctx, set)
	for _, column := range columns {
		if table.Use.Field(column.Name) == nil {
			continue
		}
		converted := dialect.Type(column.Type)
		if converted == "" {
			return nil, fault.New(fault.Invalid, "Spark cannot read the column %q of %q, which is %s", column.Name, set.Location, column.Type)
		}
		used = append(used, query.Column{Name: column.Name, Type: converted})
	}
	return used, err
}

func castList(columns []query.Column, value func(query.Column) string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = "CAST(" + value(column) + " AS " + column.Type + ") AS " + dialect.Name(column.Name)
	}
	return cmp.Or(strings.Join(items, ", "), noColumns)
}

func (e externalScan) value(column query.Column) string {
	isNamed := func(name string) bool { return strings.EqualFold(name, column.Name) }
	stored := dialect.Name(column.Name)
	if e.set.Format == external.CSV {
		if stored = "NULL"; slices.ContainsFunc(e.first.Dialect.Columns, isNamed) {
			stored = "c" + strconv.Itoa(slices.IndexFunc(e.first.Dialect.Columns, isNamed))
		}
	}
	i := slices.IndexFunc(e.set.Partitions, func(partition external.Partition) bool { return isNamed(partition.Name) })
	if i < 0 {
		return stored
	}
	folder := "NULL"
	if value := e.first.Partition[i]; value != nil {
		folder = dialect.String(*value)
	}
	if e.set.Partitions[i].Fixed { // it gives way to a column that the files have
		return "coalesce(CAST(" + stored + " AS STRING), " + folder + ")"
	}
	return folder
}

// source has Spark fail on a row that it cannot read, where it would put NULL.
func (e externalScan) source() (*wire.Relation_Source, error) {
	source := &wire.Relation_Source{
		Format: string(e.set.Format), Options: map[string]string{"mode": "FAILFAST", "recursiveFileLookup": "true"},
	}
	fields := []string{"`freshet#` BOOLEAN"}
	for _, column := range e.columns {
		if strings.Contains(e.value(column), dialect.Name(column.Name)) {
			fields = append(fields, dialect.Name(column.Name)+" "+column.Type)
		}
	}
	if source.Schema = strings.Join(fields, ", "); e.set.Format != external.CSV {
		return source, nil
	}
	return source, e.describeCSV(source)
}

// describeCSV has every cell read as text, which the select list then casts.
func (e externalScan) describeCSV(source *wire.Relation_Source) error {
	written, options := e.first.Dialect, e.set.CSVOptions
	skipped := written.Skip
	if written.Header {
		skipped++
	}
	if skipped > 1 || written.Untidy || options.DecimalSeparator == "," || options.DateFormat != "" {
		return fault.New(fault.Invalid, "Spark cannot read %s as the embedded engine does: "+
			"it skips one line at most, no blank or total rows, and takes no DECIMAL_SEPARATOR, DATE_FORMAT, mixed line endings, UTF-16 or windows-1252", e.first.Name)
	}
	cells := make([]string, max(len(written.Columns), 1))
	for i := range cells {
		cells[i] = fmt.Sprintf("c%d STRING", i)
	}
	quote := cmp.Or(options.Quote, `"`)
	source.Schema = strings.Join(cells, ", ")
	for option, value := range map[string]string{
		"header": strconv.FormatBool(skipped == 1), "sep": strings.ReplaceAll(written.Delimiter, `\`, `\\`), "quote": quote, "escape": quote,
		"multiLine": "true", "unescapedQuoteHandling": "RAISE_ERROR", "columnPruning": "false",
		"nullValue": cmp.Or(options.NullValue, "\x00"), // with none, Spark takes "" for NULL too
		"encoding":  cmp.Or(map[string]string{"latin-1": "iso-8859-1"}[options.Encoding], "utf-8"),
	} {
		source.Options[option] = value
	}
	return nil
}
