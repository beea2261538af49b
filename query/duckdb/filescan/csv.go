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
	csvHead
	csvBody
	fits []fits // of each column; none if the columns are declared
}

// hasHeader is true unless the statement says otherwise, or skips rows as Synapse's users do to pass over a header.
func (t *Table) hasHeader() bool {
	if t.set.Header != nil {
		return *t.set.Header
	}
	return t.declared == nil || t.set.FirstRow <= 1
}

func (t *Table) openCSV(ctx context.Context, files []*external.File) (columns []Column, err error) {
	t.csv, t.copies = map[*external.File]*csvShape{}, map[*external.File]string{}
	for _, file := range files {
		if t.csv[file], err = t.lookAtCSV(ctx, file); err != nil {
			return nil, err
		}
	}
	files = slices.DeleteFunc(files, func(file *external.File) bool {
		file.Skipped = file.Skipped || t.csv[file].First == nil
		return t.csv[file].First == nil
	})
	if t.declared == nil {
		if err := t.findFits(ctx, files); err != nil {
			return nil, err
		}
	}
	scans, fitting := map[string]*scan{}, []fits{}
	for _, file := range files {
		shape := t.csv[file]
		names, err := t.cellNames(shape)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		file.Dialect = external.Dialect{Delimiter: shape.Delimiter, Header: t.hasHeader(), Skip: shape.Skip, Columns: names, Untidy: shape.Untidy}
		file.HasTotals = shape.Totals > 0
		options := t.readOptions(file)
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
			if i >= 0 && shape.fits != nil {
				fitting[i] &= shape.fits[cell]
			}
		}
	}
	for i := range columns {
		columns[i].Type = Type{Name: fitting[i].narrowest()}
	}
	return columns, nil
}

// readOptions leave DuckDB nothing to guess. It would take rows for comments or titles, and drop them.
func (t *Table) readOptions(file *external.File) string {
	shape := t.csv[file]
	bytes := ", encoding = " + sqltext.String(cmp.Or(t.set.Encoding, "utf-8")) + ", compression = '" + compressionOf(file.Name) + "'"
	if shape.Untidy {
		bytes = `, compression = 'uncompressed', new_line = '\n'`
	}
	cells := make([]string, len(shape.First))
	for i := range cells {
		cells[i] = "c" + strconv.Itoa(i) + ": 'VARCHAR'"
	}
	return bytes + fmt.Sprintf(", auto_detect = false, strict_mode = true, allow_quoted_nulls = false, quote = %s, escape = %[1]s, comment = '', skip = %d, "+
		"delim = %s, nullstr = ['', %s], header = %t, columns = {%s}",
		sqltext.String(t.quote()), shape.Skip,
		sqltext.String(shape.Delimiter), sqltext.String(t.set.NullValue), t.hasHeader(), strings.Join(cells, ", "))
}

func (t *Table) keyOf(part string, file *external.File) shapeKey {
	return keyOf(part, file.Identity(), t.set.CSVOptions, t.hasHeader())
}

func (t *Table) lookAtCSV(ctx context.Context, file *external.File) (_ *csvShape, err error) {
	shape := &csvShape{}
	shape.csvHead, err = remembered(t.shapes, t.keyOf("head", file), func() (csvHead, error) { return t.readHead(ctx, file) })
	if err == nil && shape.First != nil && (t.declared == nil || !t.set.Described) {
		shape.csvBody, err = remembered(t.shapes, t.keyOf("body", file), func() (csvBody, error) { return t.readBody(ctx, file, shape.csvHead) })
	}
	return shape, err
}

// findFits reads the files that are written alike in one query, as planning it costs far more than a small file.
func (t *Table) findFits(ctx context.Context, files []*external.File) error {
	unknown, order := map[string][]*external.File{}, []string{}
	for _, file := range files {
		if !t.shapes.recall(t.keyOf("fits", file), &t.csv[file].fits) {
			options := t.readOptions(file)
			if unknown[options] = append(unknown[options], file); len(unknown[options]) == 1 {
				order = append(order, options)
			}
		}
	}
	for _, options := range order {
		alike := unknown[options]
		paths, err := t.pathsOf(ctx, alike)
		if err != nil {
			return err
		}
		tests := make([]string, len(t.csv[alike[0]].First))
		for i := range tests {
			tests[i] = t.fitsOf(cell(i))
		}
		var byPath map[string][]fits
		if err := t.decode(ctx, &byPath, "map(list(filename), list(fitting))", "(SELECT filename, "+fitsOfRows(tests)+" AS fitting FROM "+
			call("read_csv", paths, options+", filename = true")+" AS f GROUP BY filename)"); err != nil {
			return err
		}
		for i, file := range alike {
			if t.csv[file].fits = byPath[paths[i]]; t.csv[file].fits == nil { // it has only a header
				t.csv[file].fits = slices.Repeat([]fits{fitsAll}, len(tests))
			}
			t.shapes.keep(t.keyOf("fits", file), t.csv[file].fits)
		}
	}
	return nil
}

func cell(i int) string { return "f.c" + strconv.Itoa(i) }

const titleAdvice = "if titles stand above the header, give its line as FIRST_ROW; if there is no header, give HEADER_ROW = FALSE"

// cellNames says which column each cell of a row belongs to. It refuses a first row that may well be no header.
func (t *Table) cellNames(shape *csvShape) ([]string, error) {
	names := make([]string, len(shape.First))
	stored := t.stored()
	if !t.hasHeader() && t.declared != nil {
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
		case name == "" && shape.fits != nil && shape.fits[i] != fitsAll:
			return nil, fault.New(fault.Invalid, "cell %d of the header is empty: %s; or else give HEADER_ROW = TRUE", i+1, titleAdvice)
		case t.set.Header == nil && looksLikeValue.MatchString(name):
			return nil, fault.New(fault.Invalid, "the first row has %q, which looks like data: give HEADER_ROW = TRUE or FALSE", name)
		}
		for spelled, n := name, 1; name != "" && slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); n++ {
			name = spelled + "_" + strconv.Itoa(n)
		}
		if names[i] = name; shape.fits != nil && shape.Delimiter != "," && t.set.DecimalSeparator == "" && shape.fits[i].mayBeGrouped() {
			return nil, fault.New(fault.Invalid, "every point in the column %q has three digits after it, and may mark thousands: give DECIMAL_SEPARATOR = '.' or ','", name)
		}
	}
	if t.declared != nil && !slices.ContainsFunc(names, func(name string) bool { return indexOf(stored, name) >= 0 }) {
		return nil, fault.New(fault.Invalid, "the first row names none of the declared columns: %s", titleAdvice)
	}
	return names, nil
}
