package table

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/internal/fault"
)

// Dialect says how a file is written. An empty Quote means that cells are never quoted.
type Dialect = struct {
	Delimiter, Quote, Escape string
	Columns                  int
}

// Engine is a CSV reader.
type Engine interface {
	// SniffCSV returns the dialects that the file may have, with the given delimiter if that is not empty.
	SniffCSV(ctx context.Context, path, delimiter string) ([]Dialect, error)
	// ReadCSV gives every row but empty lines, cut or padded to the dialect's columns.
	ReadCSV(ctx context.Context, path string, dialect Dialect, row func(cells [][]byte) error) error
}

// Options settle what a file leaves open.
type Options struct {
	Delimiter  string   // sniffed if empty
	HeaderLine int64    // found if 0
	NoHeader   bool     // every row is data
	Decimal    string   // "comma", "point" or empty
	Dates      string   // "dmy", "mdy" or empty
	Text       []string // columns that stay text; "*" for all
	Null       []string // texts that stand for no value
	AllRows    bool     // a last row of totals is data too
	Note       func(string)
}

// Validate refuses values that mean nothing.
func (o Options) Validate() error {
	switch {
	case !slices.Contains([]string{"", "comma", "point"}, o.Decimal):
		return fault.New(fault.Invalid, "--decimal is comma or point, not %q", o.Decimal)
	case !slices.Contains([]string{"", "dmy", "mdy"}, o.Dates):
		return fault.New(fault.Invalid, "--dates is dmy or mdy, not %q", o.Dates)
	case o.HeaderLine < 0:
		return fault.New(fault.Invalid, "--header-line counts from 1")
	case len(o.Delimiter) > 4:
		return fault.New(fault.Invalid, "--delimiter is a character or the word tab, not %q", o.Delimiter)
	}
	return nil
}

type file struct {
	Options
	engine  Engine
	path    string
	dialect Dialect
	columns []*column

	headerLine  int64
	required    int  // cells that a row must have
	padded      bool // a space follows each delimiter
	alwaysQuote bool // so "" is an empty cell, not an empty string
}

// Read sends the rows of a UTF-8 file to sink. It delivers none unless it can settle every column's type.
func Read(ctx context.Context, engine Engine, path string, options Options, sink records.Sink) error {
	f := &file{Options: options, engine: engine, path: path}
	if err := f.layOut(ctx); err != nil {
		return err
	}
	totalsLine, err := f.observeRows(ctx)
	if err != nil {
		return err
	}
	if err := f.decideTypes(); err != nil {
		return err
	}
	var parser records.Parser
	var object []byte
	return f.eachDataRow(ctx, func(r *row) error {
		if r.line == totalsLine {
			return nil
		}
		if r.problem != "" {
			return sink(&records.Record{Line: r.line, Source: r.source, Problem: r.problem})
		}
		object = f.appendObject(object[:0], r)
		record := parser.Record(r.line, object)
		record.Source = r.source
		return sink(record)
	})
}

// layOut finds the dialect, the header and the columns.
func (f *file) layOut(ctx context.Context) error {
	s, err := f.chooseDialect(ctx)
	if err != nil {
		return err
	}
	if len(s.rows) == 0 {
		return fault.New(fault.Invalid, "the file has no row from line %d on", max(1, f.HeaderLine))
	}
	f.dialect = s.dialect
	var names [][]byte
	if f.NoHeader {
		f.required = s.width
	} else {
		header, err := f.findHeader(s)
		if err != nil {
			return err
		}
		names, f.headerLine, f.required = header.cells, header.line, header.extent()
		f.alwaysQuote = !slices.Contains(header.quoted, false)
		f.padded = len(names) > 1 && bytes.Count(header.source, []byte(f.dialect.Delimiter+" ")) >= len(names)-1
	}
	if f.NoHeader || f.HeaderLine > 0 {
		names = append(names, make([][]byte, max(0, s.width-len(names)))...)
	}
	f.nameColumns(names)
	for _, name := range f.Text {
		if name != "*" && !slices.ContainsFunc(f.columns, func(c *column) bool { return c.name == name }) {
			f.Note(fmt.Sprintf("--text names the column %q, which this file does not have", name))
		}
	}
	return nil
}

// eachDataRow visits the rows below the header. One without a problem has no more cells than there are columns.
func (f *file) eachDataRow(ctx context.Context, visit func(*row) error) error {
	return eachRow(ctx, f.engine, f.path, f.dialect, func(r *row) error {
		switch {
		case r.line <= f.headerLine:
			return nil
		case r.problem != "":
		case len(r.cells) < f.required:
			r.problem = fmt.Sprintf("the row has only %d of the header's %d cells", len(r.cells), f.required)
		case r.extent() > len(f.columns):
			r.problem = fmt.Sprintf("the row has %d cells and the header has %d; a value that holds the delimiter must be in quotes", r.extent(), len(f.columns))
		default:
			r.cells = r.cells[:min(len(r.cells), len(f.columns))]
			for i := 1; f.padded && i < len(r.cells); i++ {
				if !r.quoted[i] {
					r.cells[i] = bytes.TrimPrefix(r.cells[i], []byte(" "))
				}
			}
		}
		return visit(r)
	})
}

func (f *file) appendObject(dst []byte, r *row) []byte {
	dst = append(dst, '{')
	for i, c := range f.columns {
		if c.unnamed && c.values == 0 {
			continue
		}
		if len(dst) > 1 {
			dst = append(dst, ',')
		}
		dst = append(dst, c.label...)
		switch {
		case i >= len(r.cells), len(r.cells[i]) == 0 && (!r.quoted[i] || f.alwaysQuote),
			f.isNull(r.cells[i]) && (!r.quoted[i] || c.readings != 0):
			dst = append(dst, "null"...)
		default:
			dst = c.appendValue(dst, r.cells[i])
		}
	}
	return append(dst, '}')
}
