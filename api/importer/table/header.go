package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	sampleRows  = 200
	sampleBytes = 8 << 20
	// spareColumns lets the engine show a row that is wider than the sniffer expects.
	spareColumns = 8
)

var errEnough = errors.New("the sample is complete")

// sample is the start of a file as one dialect reads it.
type sample struct {
	dialect Dialect
	rows    []*row
	width   int // the commonest number of cells
	support int // the rows of that width, or 0 if it is a single column
}

// chooseDialect takes, of the sniffer's dialects, the one under which most rows agree in width.
func (f *file) chooseDialect(ctx context.Context) (*sample, error) {
	sniffed, err := f.sniff(ctx)
	if err != nil {
		return nil, fmt.Errorf("the file cannot be read as CSV: %w", err)
	}
	// A sample without quotes does not show that the file has none, and apostrophes belong to the values.
	dialects := []Dialect{{Delimiter: cmp.Or(f.Delimiter, ","), Quote: `"`, Escape: `"`}}
	columns := 0
	for _, d := range sniffed {
		columns = max(columns, d.Columns)
		dialects = append(dialects, Dialect{Delimiter: d.Delimiter, Quote: `"`, Escape: `"`})
		if d.Escape == `\` {
			dialects = append(dialects, Dialect{Delimiter: d.Delimiter, Quote: `"`, Escape: `\`})
		}
		if d.Delimiter == "\t" {
			dialects = append(dialects, Dialect{Delimiter: d.Delimiter})
		}
	}
	var best *sample
	for i, dialect := range dialects {
		if slices.Index(dialects, dialect) < i {
			continue
		}
		dialect.Columns = columns + spareColumns
		var s *sample
		if s, err = f.sample(ctx, dialect); err == nil && (best == nil || s.support > best.support) {
			best = s
		}
	}
	if best == nil {
		return nil, err
	}
	return best, nil
}

func (f *file) sample(ctx context.Context, dialect Dialect) (*sample, error) {
	s := &sample{dialect: dialect}
	widths := map[int]int{}
	size := 0
	err := eachRow(ctx, f.engine, f.path, dialect, func(r *row) error {
		if r.line < f.HeaderLine {
			return nil
		}
		s.rows = append(s.rows, r.clone())
		// Reading without quotes fits any file, so it gets no credit for a row that plainly has them.
		if width := len(r.cells); r.problem == "" && (dialect.Quote != "" || !slices.ContainsFunc(r.cells, inQuotes)) {
			if widths[width]++; widths[width] > widths[s.width] || widths[width] == widths[s.width] && s.width == 1 {
				s.width = width
			}
		}
		if size += len(r.source); len(s.rows) == sampleRows || size > sampleBytes {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	if s.width > 1 {
		s.support = widths[s.width]
	}
	return s, nil
}

func inQuotes(cell []byte) bool { return len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' }

// findHeader returns the row of names. It passes only over rows that cannot be the header or data, and asks
// when the row that it comes to may be something else.
func (f *file) findHeader(s *sample) (*row, error) {
	if f.HeaderLine > 0 {
		if s.rows[0].line != f.HeaderLine || s.rows[0].problem != "" {
			return nil, fault.New(fault.Invalid, "--header-line %d: that line holds no column names", f.HeaderLine)
		}
		return s.rows[0], nil
	}
	extent := 0
	for _, r := range s.rows {
		if len(r.cells) == s.width {
			extent = max(extent, r.extent())
		}
	}
	titles := 0
	for ; titles < len(s.rows)-1; titles++ {
		r, next := s.rows[titles], s.rows[titles+1]
		separator := bytes.HasPrefix(r.source, []byte("sep="))
		if title := r.extent() == 1 && extent > 1; !title && !separator {
			break
		}
		if !separator && next.line == r.line+1 && next.extent() > 1 && extent == 2 {
			break // as likely a header that lacks its second name
		}
	}
	// Details of an export stand in a narrower block, which an empty line sets off from the table.
	for i := titles; i < len(s.rows)-1 && s.rows[i].extent() < extent && s.rows[i].problem == ""; i++ {
		if next := s.rows[i+1]; next.line > s.rows[i].line+1 && next.filled() == extent && !slices.ContainsFunc(next.cells, isValue) {
			titles = i + 1
		}
	}
	header := s.rows[titles]
	if header.problem != "" {
		return nil, fault.New(fault.Invalid, "line %d: %s", header.line, header.problem)
	}
	if err := doubtHeader(header, s.rows[titles+1:], s.width); err != nil {
		return nil, err
	}
	if titles > 0 {
		f.Note(fmt.Sprintf("the header is line %d; what stands above it, from %.40q on, is not imported (--header-line changes this)", header.line, s.rows[0].source))
	}
	return header, nil
}

func doubtHeader(header *row, below []*row, width int) error {
	if i := slices.IndexFunc(header.cells, isValue); i >= 0 {
		return fault.New(fault.Invalid, "line %d holds %q, so it may be data and not a header: "+
			"add --header-line %[1]d if it names the columns, or --no-header if no line does", header.line, header.cells[i])
	}
	if len(header.cells) == 1 && width == 1 && bytes.ContainsAny(header.source, ";\t|") && !header.quoted[0] {
		return fault.New(fault.Invalid, "line %d, %.40q, reads as a single column: name the delimiter with --delimiter, "+
			"or confirm the header with --header-line %[1]d", header.line, header.source)
	}
	for _, r := range below {
		for i := 1; i < len(r.cells) && len(r.cells) == width; i++ { // an index column often has no name
			if !blank(r.cells[i]) && (i >= len(header.cells) || blank(header.cells[i])) {
				return fault.New(fault.Invalid, "line %d has no name for column %d, where line %d holds %.40q: "+
					"say which line is the header, with --header-line %[1]d or --header-line %[5]d", header.line, i+1, r.line, r.cells[i], below[0].line)
			}
		}
	}
	return nil
}

func isValue(cell []byte) bool {
	cell = bytes.TrimSpace(cell)
	return records.IsNumber(cell) || isoDate.Match(cell) || localDate.Match(cell) || commaNumber.Match(cell)
}

// nameColumns gives each column a distinct name.
func (f *file) nameColumns(cells [][]byte) {
	taken := map[string]bool{}
	for _, cell := range cells {
		taken[string(bytes.TrimSpace(cell))] = true
	}
	used := map[string]bool{}
	for i, cell := range cells {
		written := strings.TrimSpace(string(cell))
		base := cmp.Or(written, fmt.Sprintf("column%d", i+1))
		name := base
		for n := 2; used[name] || name != written && taken[name]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		if written != "" && name != written {
			f.Note(fmt.Sprintf("column %d repeats the name %q, and is imported as %q", i+1, written, name))
		}
		used[name] = true
		f.columns = append(f.columns, newColumn(name, written))
	}
}
