package main

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// The first rows, up to this many or this size, decide the columns' widths. Later rows stream, so any result fits in memory.
const (
	measuredRows  = 1000
	measuredBytes = 16 << 20
)

// paddedWidth is the most that a column is padded to. A longer value is still printed whole.
const paddedWidth = 100

const (
	gutter        = "  "
	narrowestText = 12
)

type tableColumn struct {
	name    string
	numeric bool
	width   int
}

// table prints aligned columns.
type table struct {
	out       *bufio.Writer
	columns   []tableColumn
	held      [][]string
	heldBytes int
	streaming bool

	fit      int  // the width of the terminal, if text is to be cut to fit it
	stacked  bool // the columns do not fit side by side, so each value gets a line
	rowsSeen int
}

func newTable(out io.Writer, columns []tableColumn) *table {
	t := &table{out: bufio.NewWriter(out), columns: columns}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.name
	}
	t.add(names...)
	return t
}

func (t *table) add(cells ...string) {
	for i := range cells {
		cells[i] = printable(cells[i])
	}
	if t.streaming {
		t.print(cells)
		return
	}
	for i, cell := range cells {
		t.columns[i].width = max(t.columns[i].width, displayWidth(cell))
		t.heldBytes += len(cell)
	}
	if t.held = append(t.held, cells); len(t.held) > measuredRows || t.heldBytes > measuredBytes {
		t.release()
	}
}

// flush prints what is held back, and reports any error that writing met.
func (t *table) flush() error {
	if !t.streaming {
		t.release()
	}
	return t.out.Flush()
}

func (t *table) release() {
	if t.stacked = t.fit > 0 && !t.narrow(); !t.stacked {
		rule := make([]string, len(t.columns))
		for i, column := range t.columns {
			rule[i] = strings.Repeat("-", column.width)
		}
		t.print(t.held[0])
		t.print(rule)
	}
	for _, cells := range t.held[1:] {
		t.print(cells)
	}
	t.held, t.streaming = nil, true
}

// narrow takes from the widest text columns until a row fits, and reports whether one does. Numbers are never cut.
func (t *table) narrow() bool {
	for {
		total, widest := -len(gutter), &tableColumn{width: narrowestText}
		for i := range t.columns {
			total += t.columns[i].width + len(gutter)
			if !t.columns[i].numeric && t.columns[i].width > widest.width {
				widest = &t.columns[i]
			}
		}
		if total <= t.fit || widest.width == narrowestText {
			return total <= t.fit
		}
		widest.width--
	}
}

func (t *table) printStacked(cells []string) {
	nameWidth := 0
	for _, column := range t.columns {
		nameWidth = max(nameWidth, displayWidth(printable(column.name)))
	}
	t.rowsSeen++
	fmt.Fprintf(t.out, "--- row %d ---\n", t.rowsSeen)
	for i, cell := range cells {
		fmt.Fprintln(t.out, runewidth.FillRight(printable(t.columns[i].name), nameWidth)+gutter+cell)
	}
}

func (t *table) print(cells []string) {
	if t.stacked {
		t.printStacked(cells)
		return
	}
	padded := make([]string, len(cells))
	for i, cell := range cells {
		if t.fit > 0 && !t.columns[i].numeric {
			cell = runewidth.Truncate(cell, t.columns[i].width, "…")
		}
		if padding := strings.Repeat(" ", max(t.columns[i].width-displayWidth(cell), 0)); t.columns[i].numeric {
			padded[i] = padding + cell
		} else {
			padded[i] = cell + padding
		}
	}
	_, _ = t.out.WriteString(strings.TrimRight(strings.Join(padded, gutter), " ") + "\n") // flush reports it
}

// displayWidth is at most paddedWidth, and does not read a long value to its end.
func displayWidth(cell string) int {
	const bytesPerColumn = 32 // enough for the longest emoji
	if cell = cell[:min(len(cell), paddedWidth*bytesPerColumn)]; isPlain(cell) {
		return min(len(cell), paddedWidth)
	}
	return min(runewidth.StringWidth(cell), paddedWidth)
}

// isPlain says whether text is printable ASCII, which needs no tables to measure or to print.
func isPlain(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// printable spells out control characters, so that stored text cannot drive the terminal.
func printable(text string) string {
	if isPlain(text) || !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var spelled strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			spelled.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			spelled.WriteRune(r)
		}
	}
	return spelled.String()
}
