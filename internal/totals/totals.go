// Package totals recognises the row of totals with which a spreadsheet ends a table, so that import and SQL agree on
// what is data. Such a row is the last, starts with a label, and holds the sum of a column above it.
package totals

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

// IsLabel reports whether a row's first cell calls it a total. That alone proves nothing: Total is also a name.
func IsLabel(cell []byte) bool {
	cell = bytes.Trim(cell, ": ")
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, func(word string) bool {
		return len(cell) == len(word) && strings.EqualFold(string(cell), word)
	})
}

// Sums adds up the columns of a table, whose cells are of the type T.
type Sums[T string | []byte] struct {
	spelling *strings.Replacer
	columns  []float64
	rows     int
}

// NewSums takes the mark before a number's fraction. Any but a comma stands for a point.
func NewSums[T string | []byte](decimalMark string) *Sums[T] {
	if decimalMark == "," {
		return &Sums[T]{spelling: strings.NewReplacer(",", ".", ".", "", " ", "")}
	}
	return &Sums[T]{spelling: strings.NewReplacer(",", "", " ", "")}
}

// Add counts a row of data.
func (s *Sums[T]) Add(cells []T) {
	s.columns = append(s.columns, make([]float64, max(0, len(cells)-len(s.columns)))...)
	for i, cell := range cells {
		s.columns[i] += s.number(cell)
	}
	s.rows++
}

// Match reports whether one of the cells is the sum of its column, over two rows or more.
func (s *Sums[T]) Match(cells []T) bool {
	for i := range min(len(cells), len(s.columns)) {
		if total := s.number(cells[i]); s.rows > 1 && total != 0 && math.Abs(s.columns[i]-total) <= 1e-9*math.Abs(total) {
			return true
		}
	}
	return false
}

// number is 0 for text.
func (s *Sums[T]) number(cell T) float64 {
	value, err := strconv.ParseFloat(s.spelling.Replace(string(cell)), 64)
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
		return 0
	}
	return value
}
