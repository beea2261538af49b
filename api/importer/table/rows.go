package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/freshetdb/freshet/internal/fault"
)

// maxLine is above the longest row that the engine reads.
const maxLine = 8 << 20

// row is a row that has been held against the file's text.
type row struct {
	line    int64
	source  []byte
	cells   [][]byte // as many as the row has
	quoted  []bool
	problem string
}

func blank(cell []byte) bool { return len(bytes.TrimSpace(cell)) == 0 }

// filled counts the cells that hold something.
func (r *row) filled() (n int) {
	for _, cell := range r.cells {
		if !blank(cell) {
			n++
		}
	}
	return n
}

// extent counts the cells up to the last that holds something.
func (r *row) extent() int {
	n := len(r.cells)
	for n > 0 && blank(r.cells[n-1]) {
		n--
	}
	return n
}

func (r *row) clone() *row {
	copied := &row{line: r.line, source: bytes.Clone(r.source), quoted: slices.Clone(r.quoted), problem: r.problem}
	for _, cell := range r.cells {
		copied.cells = append(copied.cells, bytes.Clone(cell))
	}
	return copied
}

// follower reads the file's lines in step with the engine's rows.
type follower struct {
	Dialect
	lines *bufio.Scanner
	line  int64
	row   row
}

// eachRow visits the rows that hold something. A row is valid until visit returns.
func eachRow(ctx context.Context, engine Engine, path string, dialect Dialect, visit func(*row) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	f := &follower{Dialect: dialect, lines: bufio.NewScanner(file)}
	f.lines.Buffer(make([]byte, 256<<10), maxLine)
	f.lines.Split(splitLines)
	var refused error
	err = engine.ReadCSV(ctx, path, dialect, func(cells [][]byte) error {
		if refused = f.follow(cells); refused == nil && (f.row.problem != "" || f.row.extent() > 0) {
			refused = visit(&f.row)
		}
		return refused
	})
	switch {
	case refused != nil:
		return refused
	case err != nil:
		return fmt.Errorf("after line %d (is a quote left open, or a row longer than 4 MB?): %w", f.line, err)
	}
	for f.start() {
		if !blank(f.row.source) {
			return f.lost()
		}
	}
	return f.lines.Err()
}

// splitLines splits at LF, CRLF and CR, and keeps them.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := lineBreak(data) + 1
	switch {
	case end == 0 && atEOF:
		end = len(data)
	case end == 0 || data[end-1] == '\n':
	case end == len(data) && !atEOF:
		end = 0 // an LF may follow
	case end < len(data) && data[end] == '\n':
		end++
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// lineBreak is a fast bytes.IndexAny for CR and LF. It searches in windows, since a file may have only one of the two.
func lineBreak(data []byte) int {
	const size = 1024
	for start := 0; start < len(data); start += size {
		window := data[start:min(len(data), start+size)]
		feed := bytes.IndexByte(window, '\n')
		if feed >= 0 {
			window = window[:feed]
		}
		if at := bytes.IndexByte(window, '\r'); at >= 0 {
			return start + at
		}
		if feed >= 0 {
			return start + feed
		}
	}
	return -1
}

// start moves to the next line that is not empty.
func (f *follower) start() bool {
	for f.lines.Scan() {
		f.line++
		if text := f.lines.Bytes(); text[0] != '\r' && text[0] != '\n' {
			f.row = row{line: f.line, source: append(f.row.source[:0], text...), quoted: f.row.quoted[:0]}
			return true
		}
	}
	return false
}

func (f *follower) lost() error {
	return errors.Join(f.lines.Err(), fault.New(fault.Invalid,
		"line %d cannot be read as CSV; look for a stray quote or carriage return there or just above", f.row.line))
}

// follow finds the text of the engine's next row and compares the two.
func (f *follower) follow(cells [][]byte) error {
	if !f.start() {
		return f.lost()
	}
	r := &f.row
	if f.Quote != "" && bytes.Contains(r.source, []byte(f.Quote)) {
		for _, cell := range cells {
			breaks := bytes.Count(cell, []byte("\n"))
			if returns := bytes.Count(cell, []byte("\r")); returns > 0 {
				breaks += returns - bytes.Count(cell, []byte("\r\n"))
			}
			for ; breaks > 0 && f.lines.Scan(); breaks-- {
				f.line++
				r.source = append(r.source, f.lines.Bytes()...)
			}
		}
	}
	r.source = bytes.TrimRight(r.source, "\r\n")
	rest, ok := f.match(cells)
	switch {
	case ok && len(bytes.Trim(rest, f.Delimiter+" ")) > 0:
		r.problem = "the row has more cells than the header; a value that holds the delimiter must be in quotes"
	case ok:
	case f.Quote == "" || !bytes.Contains(r.source, []byte(f.Quote)):
		return f.lost()
	default:
		r.cells = nil
		r.problem = "a quote is misplaced or not closed; a quote inside a quoted value must be doubled"
		if f.line > r.line {
			r.problem += fmt.Sprintf(" (the row runs on to line %d)", f.line)
		}
	}
	return nil
}

// match reports whether the row's text spells the cells, and returns what follows them.
func (f *follower) match(cells [][]byte) (rest []byte, ok bool) {
	r := &f.row
	rest = r.source
	for i, cell := range cells {
		after, quoted := f.cutQuoted(rest, cell)
		if !quoted {
			if after, ok = bytes.CutPrefix(rest, cell); !ok {
				return nil, false
			}
		}
		r.cells, r.quoted = cells[:i+1], append(r.quoted, quoted)
		if len(after) == 0 {
			return nil, !slices.ContainsFunc(cells[i+1:], func(cell []byte) bool { return len(cell) > 0 })
		}
		if rest, ok = bytes.CutPrefix(after, []byte(f.Delimiter)); !ok {
			return nil, false
		}
	}
	return rest, true
}

// cutQuoted removes the cell in quotes, and spaces around them, from the start of text.
func (f *follower) cutQuoted(text, cell []byte) ([]byte, bool) {
	if text = bytes.TrimLeft(text, " "); f.Quote == "" || len(text) == 0 || text[0] != f.Quote[0] {
		return nil, false
	}
	quote, escape := f.Quote[0], f.Escape[0]
	i := 1
	for _, c := range cell {
		if c == quote || c == escape {
			if i >= len(text) || text[i] != escape {
				return nil, false
			}
			i++
		}
		if i >= len(text) || text[i] != c {
			return nil, false
		}
		i++
	}
	if i >= len(text) || text[i] != quote {
		return nil, false
	}
	if f.Delimiter == " " {
		return text[i+1:], true
	}
	return bytes.TrimLeft(text[i+1:], " "), true
}
