package table

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/internal/totals"
)

// observeRows shows the columns every row of data. It returns the line of a row of totals, which is none, or 0.
func (f *file) observeRows(ctx context.Context) (totalsLine int64, err error) {
	var labelled *row // held back while it is the last
	err = f.eachDataRow(ctx, func(r *row) error {
		if labelled != nil {
			f.observe(labelled)
			labelled = nil
		}
		if r.problem == "" && !f.AllRows && totals.IsLabel(r.cells[0]) {
			labelled = r.clone()
		} else if r.problem == "" {
			f.observe(r)
		}
		return nil
	})
	if err != nil || labelled == nil {
		return 0, err
	}
	sums := totals.NewSums[[]byte](map[string]string{"comma": ","}[f.Decimal])
	err = f.eachDataRow(ctx, func(r *row) error {
		if r.problem == "" && r.line != labelled.line {
			sums.Add(r.cells)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if sums.Match(labelled.cells) {
		f.Note(fmt.Sprintf("line %d is a row of totals, and is left out; --all-rows imports it", labelled.line))
		return labelled.line, nil
	}
	f.Note(fmt.Sprintf("line %d looks like a row of totals, but is not seen to sum up a column, so it is imported", labelled.line))
	f.observe(labelled)
	return 0, nil
}

func (f *file) observe(r *row) {
	for i, cell := range r.cells {
		if !f.isNull(cell) {
			f.columns[i].observe(r.line, cell)
		}
	}
}

func (f *file) isNull(cell []byte) bool {
	return slices.ContainsFunc(f.Null, func(text string) bool { return string(bytes.TrimSpace(cell)) == text })
}
