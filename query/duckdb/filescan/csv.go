package filescan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// csvShape is what has been learnt of a CSV file.
type csvShape struct {
	Compression string
	Skip        int // lines before the first row
	Delimiter   string
	First       []string // the cells of the first row that is read
	Fits        []fits   // of each column; none if the columns are declared
}

// hasHeader is true unless the statement says otherwise, or skips rows as Synapse's users do to pass over a header.
func (t *Table) hasHeader() bool {
	if t.set.Header != nil {
		return *t.set.Header
	}
	return t.declared == nil || t.set.FirstRow <= 1
}

func (t *Table) openCSV(ctx context.Context, files []*external.File) (columns []Column, err error) {
	scans, fitting := map[string]*scan{}, []fits{}
	for _, file := range files {
		shape, err := remembered(t.shapes, func() (csvShape, error) { return t.lookAtCSV(ctx, file) },
			external.CSV, file.Identity(), t.set.CSVOptions, t.declared == nil)
		if err != nil {
			return nil, err
		}
		names, err := t.cellNames(shape)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		file.Dialect = external.Dialect{Delimiter: shape.Delimiter, Header: t.hasHeader(), Skip: shape.Skip, Columns: names}
		options := t.readOptions(shape, t.hasHeader())
		key := fmt.Sprintf("%q %q", options, names)
		if scans[key] == nil {
			scans[key] = &scan{function: "read_csv", options: options, value: t.cellReader(names)}
			t.scans = append(t.scans, scans[key])
		}
		scans[key].files = append(scans[key].files, file)
		for cell, name := range names {
			i := indexOf(columns, name)
			if i < 0 && name != "" {
				i, columns, fitting = len(columns), append(columns, Column{Name: name}), append(fitting, fitsAll)
			}
			if i >= 0 && shape.Fits != nil {
				fitting[i] &= shape.Fits[cell]
			}
		}
	}
	for i := range columns {
		columns[i].Type = Type{Name: fitting[i].narrowest()}
	}
	return columns, nil
}

// dialectOptions leave DuckDB nothing to guess but the delimiter. It would take rows for comments or titles, and drop them.
func (t *Table) dialectOptions(shape csvShape, quote string) string {
	return fmt.Sprintf(", quote = %s, escape = %[1]s, comment = '', skip = %d, encoding = %s, compression = '%s'",
		sqltext.String(quote), shape.Skip, sqltext.String(cmp.Or(t.set.Encoding, "utf-8")), shape.Compression)
}

func (t *Table) quote() string { return cmp.Or(t.set.Quote, `"`) }

func (t *Table) readOptions(shape csvShape, header bool) string {
	cells := make([]string, len(shape.First))
	for i := range cells {
		cells[i] = "c" + strconv.Itoa(i) + ": 'VARCHAR'"
	}
	return t.dialectOptions(shape, t.quote()) + ", auto_detect = false, strict_mode = true, allow_quoted_nulls = false, delim = " + sqltext.String(shape.Delimiter) +
		", nullstr = ['', " + sqltext.String(t.set.NullValue) + "], header = " + strconv.FormatBool(header) + ", columns = {" + strings.Join(cells, ", ") + "}"
}

func (t *Table) lookAtCSV(ctx context.Context, file *external.File) (shape csvShape, err error) {
	path, err := file.Path(ctx)
	if err != nil {
		return shape, err
	}
	shape.Skip = max(t.set.FirstRow-1, 0)
	shape.Compression = compressionOf(file.Name)
	// DuckDB would take an empty line for the header, and then the header for a row.
	lines := call("read_csv", []string{path}, t.dialectOptions(shape, "")+
		", auto_detect = false, header = false, strict_mode = false, ignore_errors = true, delim = chr(1), columns = {line: 'VARCHAR'}")
	var empty int
	if err := t.decode(ctx, &empty, "list_position(list(line IS NOT NULL), true) - 1", "(FROM "+lines+" LIMIT 1000)"); err != nil {
		return shape, err
	}
	if t.hasHeader() {
		shape.Skip += empty
	}
	// The sniffer is lenient, so that a bad row does not change its mind. The strict reading that follows names that row.
	options := t.dialectOptions(shape, t.quote()) + ", header = false, all_varchar = true, ignore_errors = true"
	if t.set.Delimiter != "" {
		options += ", delim = " + sqltext.String(t.set.Delimiter)
	}
	var sniffed struct {
		Delimiter string
		Cells     int
	}
	if err := t.decode(ctx, &sniffed, "{Delimiter: Delimiter, Cells: len(Columns)}", "sniff_csv("+sqltext.Path(path)+options+")"); err != nil {
		return shape, err
	}
	shape.Delimiter, shape.First = sniffed.Delimiter, make([]string, sniffed.Cells)
	read := func(header bool) string {
		return call("read_csv", []string{path}, t.readOptions(shape, header))
	}
	if err := t.decode(ctx, &shape.First, "list_value(*COLUMNS(*))", read(false)); err != nil {
		return shape, err
	}
	if shape.First == nil || t.declared != nil {
		return shape, nil
	}
	tests := make([]string, len(shape.First))
	for i := range tests {
		tests[i] = t.fitsOf(cell(i))
	}
	shape.Fits, err = t.fitsOfAll(ctx, tests, read(t.hasHeader()))
	return shape, err
}

func cell(i int) string { return "f.c" + strconv.Itoa(i) }

const titleAdvice = "if titles stand above the header, give its line as FIRST_ROW; if there is no header, give HEADER_ROW = FALSE"

// cellNames says which column each cell of a row belongs to. It refuses a first row that may well be no header.
func (t *Table) cellNames(shape csvShape) ([]string, error) {
	names := make([]string, len(shape.First))
	stored := t.stored()
	if !t.hasHeader() && t.declared != nil && shape.First != nil {
		stored = slices.DeleteFunc(stored, func(column Column) bool { return len(stored) > len(names) && t.partitionOf(column.Name) >= 0 })
		if len(stored) != len(names) {
			return nil, fault.New(fault.Invalid, "its rows have %d cells, and %d columns are declared", len(names), len(stored))
		}
	}
	for i, text := range shape.First {
		name := t.headerName(text)
		switch {
		case !t.hasHeader() && t.declared != nil:
			name = stored[i].Name
		case !t.hasHeader(), name == "" && (i == 0 || t.set.Header != nil):
			name = "column" + strconv.Itoa(i+1)
		case t.declared != nil && indexOf(stored, name) >= 0:
		case name == "" && shape.Fits != nil && shape.Fits[i] != fitsAll:
			return nil, fault.New(fault.Invalid, "cell %d of the header is empty: %s; or else give HEADER_ROW = TRUE", i+1, titleAdvice)
		case t.set.Header == nil && looksLikeValue.MatchString(name):
			return nil, fault.New(fault.Invalid, "the first row has %q, which looks like data: give HEADER_ROW = TRUE or FALSE", name)
		}
		for spelled, n := name, 1; name != "" && slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); n++ {
			name = spelled + "_" + strconv.Itoa(n)
		}
		if names[i] = name; shape.Fits != nil && shape.Delimiter != "," && t.set.DecimalSeparator == "" && shape.Fits[i].mayBeGrouped() {
			return nil, fault.New(fault.Invalid, "every point in the column %q has three digits after it, and may mark thousands: give DECIMAL_SEPARATOR = '.' or ','", name)
		}
	}
	if t.declared != nil && shape.First != nil && !slices.ContainsFunc(names, func(name string) bool { return indexOf(stored, name) >= 0 }) {
		return nil, fault.New(fault.Invalid, "the first row names none of the declared columns: %s", titleAdvice)
	}
	return names, nil
}
