package rowindex_test

import (
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/rowindex"
)

func TestRowsAreFoundInAnyOrder(t *testing.T) {
	for _, column := range [][]uint64{{3, 4, 9, 1 << 40}, {1 << 40, 4, 3, 9}} {
		index := rowindex.New(column)
		for row, seq := range column {
			rows := index.Rows(roaring64.BitmapOf(seq, 5))
			if !slices.Equal(rows.ToArray(), []uint32{uint32(row)}) {
				t.Errorf("%v: seq %d is in the rows %v", column, seq, rows)
			}
			if live := index.Live(rows); live.Contains(seq) || live.GetCardinality() != 3 {
				t.Errorf("%v: without row %d, %v are live", column, row, live)
			}
		}
	}
}
