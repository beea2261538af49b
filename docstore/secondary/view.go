package secondary

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/changefeed"
)

// A step along the feed ends at the first of these, which bound its memory and its time.
const (
	stepEntryBytes = 6 << 20
	stepFeedBytes  = 256 << 20
)

// ErrLost says that an index was dropped or found damaged while it was being read. It is no longer offered.
var ErrLost = errors.New("the index is lost")

// afterAll is a byte that no entry starts with.
const afterAll = 0xff

// Range is the entries with Low <= entry < High.
type Range struct{ Low, High []byte }

// Prefixed returns the range of the entries that start with prefix.
func Prefixed(prefix []byte) Range {
	for i, b := range slices.Backward(prefix) {
		if b != 0xff {
			return Range{prefix, append(prefix[:i:i], b+1)}
		}
	}
	return Range{prefix, []byte{afterAll}}
}

// widen makes sorted ranges take in the entries whose values were cut off, and keeps them apart.
func widen(ranges []Range) (wide []Range) {
	for _, r := range ranges {
		if bytes.Compare(r.Low, r.High) >= 0 {
			continue
		}
		if r.Low = r.Low[:min(len(r.Low), maxKeyBytes)]; len(r.High) > maxKeyBytes {
			r.High = Prefixed(r.High[:maxKeyBytes]).High
		}
		if last := len(wide) - 1; last >= 0 && bytes.Compare(r.Low, wide[last].High) <= 0 {
			wide[last].High = r.High
		} else {
			wide = append(wide, r)
		}
	}
	return wide
}

// View is an index at one position of its feed.
type View struct {
	index  *index
	runs   []*run
	stored int // how many of the runs, from the first, are files
}

// Spec returns the index's columns.
func (v *View) Spec() Spec { return v.index.spec }

func (v *View) position() uint64 {
	if len(v.runs) == 0 {
		return 0
	}
	return v.runs[len(v.runs)-1].through
}

// At returns the index at a position of the feed that is not before v's, or nil if that is more than a step away.
func (v *View) At(feed *changefeed.Feed, position uint64) *View {
	ix := v.index
	ix.lastUse.Store(time.Now().UnixNano())
	if feed != ix.container.Feed || position < v.position() {
		return nil
	}
	if position == v.position() {
		return v
	}
	release, err := feed.Pin(v.position())
	if err != nil {
		return nil
	}
	defer release()
	next, err := v.step(position)
	if err != nil {
		return nil // the follower meets the same error, and reports it
	}
	if ix.view.CompareAndSwap(v, next); next.position() < position {
		return nil
	}
	return next
}

// step returns a view that is nearer to a position, with the changes in between as a run in memory.
func (v *View) step(position uint64) (*View, error) {
	added := &run{after: v.position(), through: position, superseded: roaring64.New()}
	x, read := extractor{spec: v.index.spec, keySpec: v.index.container.Key}, 0
	for change, err := range v.index.container.Feed.Scan(added.after, position) {
		if err != nil {
			return nil, err
		}
		if change.Prev != 0 {
			added.superseded.Add(change.Prev)
		}
		if change.Op.IsVersion() {
			x.add(change)
		}
		if read += change.Size(); x.size >= stepEntryBytes || read >= stepFeedBytes {
			added.through = change.Seq
			break
		}
	}
	entries := slices.DeleteFunc(x.entries, func(e Entry) bool { return added.superseded.Contains(e.Seq()) })
	slices.SortFunc(entries, compareEntries)
	added.fillMemory(slices.Values(slices.CompactFunc(entries, slices.Equal)))
	added.superseded.RemoveRange(added.after+1, added.through+1)

	runs := append(slices.Clip(v.runs), added)
	if from := v.stored + dueToMerge(runs[v.stored:]); from < len(runs)-1 {
		merged, entries, _ := union(runs[from:]) // memory has no read errors
		merged.fillMemory(entries)
		runs = append(runs[:from:from], merged)
	}
	return &View{v.index, runs, v.stored}, nil
}

// Count returns how many entries the ranges hold, with some that are superseded.
func (v *View) Count(ranges []Range) (count int64, err error) {
	all := cursorsOf(v.runs, v.index.owner.buffers)
	defer all.release(v.index.owner.buffers)
	for _, r := range widen(ranges) {
		for _, c := range all {
			before := c.rank(r.Low)
			count += c.rank(r.High) - before
		}
	}
	return count, v.lost(all.err())
}

// Scan yields the entries of the live versions within sorted ranges, in order or in reverse. Where values were cut
// off it may yield others too. An entry is valid during the call. After an error, what was yielded may have gaps.
func (v *View) Scan(ranges []Range, direction Direction, yield func(Entry) bool) error {
	all, ranges := cursorsOf(v.runs, v.index.owner.buffers), widen(ranges)
	defer all.release(v.index.owner.buffers)
	if direction == Backward {
		slices.Reverse(ranges)
	}
	for _, r := range ranges {
		if !all.scan(r, int(direction), yield) {
			break
		}
	}
	return v.lost(all.err())
}

// Direction is the way in which an index is read.
type Direction int

// The directions.
const (
	Forward  Direction = 1
	Backward Direction = -1
)

func (v *View) lost(err error) error {
	if err == nil {
		return nil
	}
	v.index.cancel(err)
	return fmt.Errorf("%w: %w", ErrLost, err)
}
