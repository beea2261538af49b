package filescan

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// pathColumn holds, in a scan, the path of a row's file.
const pathColumn = "freshet#file"

// Prober runs this package's own queries.
type Prober interface {
	// Columns only binds the query.
	Columns(ctx context.Context, sql string) ([]Column, error)
	// Text runs a query that gives one string, which is not NULL.
	Text(ctx context.Context, sql string) (string, error)
	// TempFile makes a file that queries may read, and that goes with the statement.
	TempFile() (*os.File, error)
}

// Table is a Set whose files have been looked into.
type Table struct {
	Columns []Column

	set      *external.Set
	prober   Prober
	shapes   *Shapes
	declared []Column
	scans    []*scan
	csv      map[*external.File]*csvShape
	copies   map[*external.File]string
}

// scan reads files that are written alike.
type scan struct {
	function, options string
	// value reads a column from the row f. It returns nothing if the files lack it.
	value func(want Column) string
	files []*external.File
}

// Open finds the columns of a Set.
func Open(ctx context.Context, set *external.Set, prober Prober, shapes *Shapes) (t *Table, err error) {
	t = &Table{set: set, prober: prober, shapes: shapes}
	if set.Columns != nil {
		t.declared, err = prober.Columns(ctx, "SELECT "+sqltext.List(set.Columns, func(column external.Column) string {
			return "CAST(NULL AS " + column.Type + ") AS " + sqltext.Name(column.Name)
		}))
		if err != nil {
			return nil, err
		}
	}
	// With declared columns, a file that holds no wanted row has no say.
	files := slices.DeleteFunc(slices.Clone(set.Files), func(file *external.File) bool { return file.Skipped && t.declared != nil })
	var stored []Column
	switch set.Format {
	case external.Parquet:
		stored, err = t.openParquet(ctx, files)
	case external.CSV:
		stored, err = t.openCSV(ctx, files)
	default:
		stored, err = t.openJSON(ctx, files)
	}
	if err != nil {
		return nil, err
	}
	if t.Columns = stored; stored == nil && t.declared == nil {
		return nil, fault.New(fault.Invalid, "the files at %q have no row to take columns from", set.Location)
	}
	for _, partition := range set.Partitions {
		if i := indexOf(t.Columns, partition.Name); i < 0 {
			t.Columns = append(slices.Clip(t.Columns), Column{partition.Name, Type{Name: partition.Type}})
		} else if !partition.Fixed {
			t.Columns = slices.Clone(t.Columns)
			t.Columns[i].Type = Type{Name: partition.Type}
		}
	}
	for _, column := range t.declared {
		if indexOf(t.Columns, column.Name) < 0 && len(files) == len(set.Files) && len(t.scans) > 0 && len(files) > 0 {
			return nil, fault.New(fault.Invalid, "no file at %q has the declared column %q; they have %s", set.Location, column.Name,
				sqltext.List(t.Columns, func(column Column) string { return sqltext.ShortName(column.Name) }))
		}
	}
	if t.declared != nil {
		t.Columns = t.declared
	}
	return t, nil
}

func (t *Table) conversion(column Column) conversion {
	return conversion{column.Name, t.declared != nil}
}

func (t *Table) partitionOf(name string) int {
	return slices.IndexFunc(t.set.Partitions, func(partition external.Partition) bool { return strings.EqualFold(partition.Name, name) })
}

// stored is the declared columns without those that folders give.
func (t *Table) stored() []Column {
	return slices.DeleteFunc(slices.Clone(t.declared), func(column Column) bool {
		i := t.partitionOf(column.Name)
		return i >= 0 && !t.set.Partitions[i].Fixed
	})
}

// Query reads the used columns from the files that are not skipped. With blank, it reads no file.
func (t *Table) Query(ctx context.Context, use *query.Use, blank bool) (string, error) {
	used := slices.DeleteFunc(slices.Clone(t.Columns), func(column Column) bool { return use.Field(column.Name) == nil })
	selectList := func(value func(Column) string) string {
		if len(used) == 0 {
			return `SELECT true AS "freshet#"`
		}
		return "SELECT " + sqltext.List(used, func(column Column) string { return value(column) + " AS " + sqltext.Name(column.Name) })
	}
	var selects []string
	for _, s := range t.scans {
		files := slices.DeleteFunc(slices.Clone(s.files), func(file *external.File) bool { return file.Skipped || blank })
		if len(files) == 0 {
			continue
		}
		paths, err := t.pathsOf(ctx, files)
		if err != nil {
			return "", err
		}
		options := s.options
		values := selectList(func(column Column) string {
			value := s.value(column)
			if i := t.partitionOf(column.Name); i >= 0 && (value == "" || !t.set.Partitions[i].Fixed) {
				options = s.options + ", filename = " + sqltext.String(pathColumn)
				return t.conversion(column).of(partitionValue(files, paths, i), Type{Name: textType}, column.Type, 0)
			} else if value == "" {
				return null(column.Type)
			}
			return value
		})
		selects = append(selects, values+" FROM "+call(s.function, paths, options)+" AS f")
	}
	if selects == nil {
		return selectList(func(column Column) string { return null(column.Type) }) + " WHERE false", nil
	}
	return union(selects), nil
}

// union nests evenly, since DuckDB limits the length of a chain.
func union(selects []string) string {
	if half := len(selects) / 2; half > 0 {
		return "(" + union(selects[:half]) + ") UNION ALL (" + union(selects[half:]) + ")"
	}
	return selects[0]
}

// partitionValue does without DuckDB's own reading of folders, which takes in those above the source, and lacks them for copies.
func partitionValue(files []*external.File, paths []string, partition int) string {
	values := sqltext.List(files, func(file *external.File) string {
		if value := file.Partition[partition]; value != nil {
			return sqltext.String(*value)
		}
		return "NULL"
	})
	return "list_extract([" + values + "]::VARCHAR[], list_position([" + sqltext.List(paths, sqltext.String) + "], f." + sqltext.Name(pathColumn) + "))"
}

// pathsOf gives a tidy copy for a file that needs one.
func (t *Table) pathsOf(ctx context.Context, files []*external.File) (paths []string, err error) {
	paths = make([]string, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		switch file, shape := files[i], t.csv[files[i]]; {
		case shape == nil || !shape.Untidy:
			paths[i], err = file.Path(ctx)
		case t.copies[file] == "":
			t.copies[file], err = t.tidyCopy(ctx, file, shape.csvHead, shape.csvBody)
			fallthrough
		default:
			paths[i], file.Copy = t.copies[file], t.copies[file]
		}
	}
	return paths, err
}

func call(function string, paths []string, options string) string {
	return function + "([" + sqltext.List(paths, sqltext.Path) + "], hive_partitioning = false" + options + ")"
}

// byName reads columns from a scan that gives the stored ones under their own names.
func (t *Table) byName(stored []Column) func(Column) string {
	return func(want Column) string {
		i := indexOf(stored, want.Name)
		if i < 0 {
			return ""
		}
		return t.conversion(want).of("f."+sqltext.Name(stored[i].Name), stored[i].Type, want.Type, 0)
	}
}
