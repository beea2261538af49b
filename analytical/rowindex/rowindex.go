// Package rowindex finds the rows of a data file by their seqs. It is what lets a change name the row that it
// supersedes without an index of keys.
//
// A file in seq order costs a compressed bitmap; a file in any other order, four more bytes a row.
// An Index never changes, and may be used concurrently.
package rowindex

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// Index maps the seqs of one file to row numbers.
type Index struct {
	seqs *roaring64.Bitmap
	rows []uint32 // by the rank of the seq; nil if the file is in seq order
}

// New indexes a file's _seq column, whose values are distinct. It does not keep the slice.
func New(column []uint64) *Index {
	index := &Index{seqs: roaring64.BitmapOf(column...)}
	index.seqs.RunOptimize()
	if !slices.IsSorted(column) {
		index.rows = make([]uint32, len(column))
		for row := range index.rows {
			index.rows[row] = uint32(row)
		}
		slices.SortFunc(index.rows, func(a, b uint32) int { return int(column[a] - column[b]) })
	}
	return index
}

func (x *Index) row(rank uint64) uint32 {
	if x.rows == nil {
		return uint32(rank)
	}
	return x.rows[rank]
}

// Rows returns the rows that hold any of the given seqs.
func (x *Index) Rows(seqs *roaring64.Bitmap) *roaring.Bitmap {
	rows := roaring.New()
	for seq := range roaring64.Values(roaring64.And(x.seqs, seqs)) {
		rows.Add(x.row(x.seqs.Rank(seq) - 1))
	}
	return rows
}

// Live returns the seqs of all rows but the deleted ones, which may be nil.
func (x *Index) Live(deleted *roaring.Bitmap) *roaring64.Bitmap {
	live := x.seqs.Clone()
	if deleted == nil {
		return live
	}
	var rank uint64
	for seq := range roaring64.Values(x.seqs) {
		if deleted.Contains(x.row(rank)) {
			live.Remove(seq)
		}
		rank++
	}
	return live
}
