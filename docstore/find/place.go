package find

import (
	"bytes"
	"container/heap"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

const (
	placeSuffixBytes = 8 + 4
	// Rows are numbered from 1, so these numbers give places just before and just after those of a document.
	beforeRows, afterRows = 0, math.MaxUint32

	rowOverheadBytes = 64
)

// place is a row's ORDER BY values, its document's rank and its number. Places compare as bytes.
type place []byte

func appendPlace(dst, sortKey []byte, rank uint64, row uint32) place {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(dst, sortKey...), rank), row)
}

func (p place) sortKey() []byte { return p[:len(p)-placeSuffixBytes] }
func (p place) rank() uint64    { return binary.BigEndian.Uint64(p[len(p)-placeSuffixBytes:]) }
func (p place) row() uint32     { return binary.BigEndian.Uint32(p[len(p)-4:]) }

func (p place) before(other place) bool { return bytes.Compare(p, other) < 0 }

// sameDocument reports whether the two differ in the row's number at most.
func (p place) sameDocument(other place) bool {
	return len(p) == len(other) && bytes.Equal(p[:len(p)-4], other[:len(p)-4])
}

// descending reports whether ties go from the newest document to the oldest, as an index read backwards has them.
func (e *execution) descending() bool {
	return e.ordered() && e.query.OrderBy[len(e.query.OrderBy)-1].Descending
}

// rank turns the seq of a document's create into its part of a place, and back.
func (e *execution) rank(created uint64) uint64 {
	if e.descending() {
		return ^created
	}
	return created
}

type row struct {
	place   place
	version uint64
	json    json.RawMessage
}

func (r *row) size() int { return len(r.place) + len(r.json) + rowOverheadBytes }

func compareRows(a, b row) int { return bytes.Compare(a.place, b.place) }

// front keeps the first rows after a place, as many as fit on a page, of those that it is offered in any order.
type front struct {
	after      place
	maxRows    int
	placesOnly bool // the rows are to be skipped
	// incurious says that it does not matter whether rows follow a full page.
	incurious bool

	rows    []row // a heap with the last on top
	size    int
	leftOut place // the first row that did not fit
	pause   place // where the search was broken off
}

func (f *front) Len() int           { return len(f.rows) }
func (f *front) Less(i, j int) bool { return f.rows[j].place.before(f.rows[i].place) }
func (f *front) Swap(i, j int)      { f.rows[i], f.rows[j] = f.rows[j], f.rows[i] }
func (f *front) Push(any)           {} // offer has appended it
func (f *front) Pop() any           { return nil }

// offer reports whether a later place could still be wanted.
func (f *front) offer(at place, version uint64, v value.Value) bool {
	switch {
	case !f.after.before(at):
		return true
	case f.leftOut != nil && !at.before(f.leftOut):
		return false
	case len(f.rows) == f.maxRows && f.rows[0].place.before(at):
		f.leftOut = append(f.leftOut[:0], at...)
		return false
	}
	added := row{place: bytes.Clone(at), version: version}
	if !f.placesOnly {
		added.json = v.AppendJSON(nil)
	}
	f.rows, f.size = append(f.rows, added), f.size+added.size()
	heap.Push(f, nil)
	for len(f.rows) > f.maxRows || f.size > docstore.MaxPageBytes && len(f.rows) > 1 {
		f.leftOut = f.dropLast().place
	}
	return true
}

func (f *front) dropLast() row {
	heap.Pop(f)
	last := f.rows[len(f.rows)-1]
	f.rows, f.size = f.rows[:len(f.rows)-1], f.size-last.size()
	return last
}

// more reports whether rows may follow those that are kept.
func (f *front) more() bool {
	return f.leftOut != nil || f.pause != nil || f.incurious && len(f.rows) == f.maxRows
}

// settled reports whether rows from this place on would change nothing.
func (f *front) settled(from place) bool { return f.more() && f.rows[0].place.before(from) }

// pauseAt ends the search at a place before which every row has been offered.
func (f *front) pauseAt(at place) {
	for f.pause = bytes.Clone(at); len(f.rows) > 0 && at.before(f.rows[0].place); {
		f.dropLast()
	}
}

// finish sorts the rows, and moves the token past them.
func (f *front) finish(t *token) []row {
	slices.SortFunc(f.rows, compareRows)
	if f.pause != nil {
		t.after, t.version = f.pause, 0
	} else if len(f.rows) > 0 {
		last := f.rows[len(f.rows)-1]
		t.after, t.version = last.place, last.version
		if f.leftOut != nil && !last.place.sameDocument(f.leftOut) && len(last.place) <= maxTokenPlace {
			t.after, t.version = appendPlace(nil, last.place.sortKey(), last.place.rank(), afterRows), 0
		}
	}
	return f.rows
}
