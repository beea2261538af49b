package find

import (
	"bytes"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/tidwall/btree"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

// rewrittenRows yields the rows of a document that has changed since the first page and still matches, at the places
// that they had then. It is shown as it is now, unless that would put the page out of order or renumber its rows.
func (e *execution) rewrittenRows(version *changefeed.Change, yield func(at place, source uint64, v value.Value)) error {
	var (
		current place
		fresh   value.Value
	)
	err := e.rowsOf(version, func(at place, r dql.Row) bool {
		current, fresh = bytes.Clone(at), r.Value.Clone()
		return false
	})
	for err == nil && current != nil && version.Seq > e.token.position {
		version, err = e.earlier(version.Prev)
	}
	if err != nil || current == nil {
		return err
	}
	return e.rowsOf(version, func(at place, r dql.Row) bool {
		if e.query.OneRow && bytes.Equal(at, current) {
			r.Value = fresh
		}
		yield(at, version.Seq, r.Value)
		return true
	})
}

// rewrites are the documents that a walk does not find at their places, because they have changed since the first page.
type rewrites struct {
	through uint64                    // the position up to which they are known
	current *roaring64.Bitmap         // their versions there
	from    place                     // those before it are forgotten
	byPlace btree.Map[string, uint64] // a version that was current, at the place just before the document's rows
	size    int
}

// walkRewrites visits those of them that may belong in f.
func (e *execution) walkRewrites(f *front, visit visitor) error {
	if e.token.position == e.reader.Position {
		return nil
	}
	horizon, release := e.reader.Container.Feed.Hold()
	defer release()
	key := e.memoKey()
	r := e.memos.take(key).rewrites
	if r == nil || f.after.before(r.from) || r.through > e.reader.Position || r.through < horizon {
		r = &rewrites{through: e.token.position, current: roaring64.New()}
	}
	r.forgetBefore(f.after)
	if err := e.learn(r); err != nil {
		return err
	}
	defer e.memos.put(key, memo{rewrites: r, size: r.size + int(r.current.GetSizeInBytes())}, e.options.WholeBytes)
	for at, seq := range r.byPlace.Scan {
		if f.settled(place(at)) {
			break
		}
		if r.current.Contains(seq) {
			if err := e.read(seq, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rewrites) passed(at place) bool { return at.before(r.from) && !at.sameDocument(r.from) }

func (r *rewrites) forgetBefore(from place) {
	r.from = from
	for at, _, some := r.byPlace.Min(); some && r.passed(place(at)); at, _, some = r.byPlace.Min() {
		r.byPlace.Delete(at)
		r.size -= len(at) + rowOverheadBytes
	}
}

// learn brings r up to the reader's position.
func (e *execution) learn(r *rewrites) error {
	if err := e.findCurrent(r); err != nil {
		return err
	}
	added := r.current.Clone()
	added.RemoveRange(0, r.through+1)
	r.through = e.reader.Position
	return e.readAll(added, func(version *changefeed.Change) error {
		if r.size > e.options.WholeBytes {
			return fault.New(fault.Gone, "too many of the query's documents have changed since its first page; start it again without the continuation")
		}
		return e.rewrittenRows(version, func(at place, _ uint64, _ value.Value) {
			if at.row() == 1 && !r.passed(at) {
				if _, known := r.byPlace.Set(string(appendPlace(nil, at.sortKey(), at.rank(), beforeRows)), version.Seq); !known {
					r.size += len(at) + rowOverheadBytes
				}
			}
		})
	})
}

// findCurrent goes through the selection or the new part of the feed, whichever is less work.
func (e *execution) findCurrent(r *rewrites) error {
	first := e.token.position
	if e.plan.selection.size/refsPerRead < int64(e.reader.Position-r.through) {
		r.current.Clear()
		return e.plan.selection.each(func(version ref) bool {
			if version.Seq > first && version.Created <= first {
				r.current.Add(version.Seq)
			}
			return true
		})
	}
	return e.scan(r.through, e.reader.Position, func(change *changefeed.Change) error {
		if r.current.Remove(change.Prev); change.Op.IsVersion() && change.Created <= first {
			r.current.Add(change.Seq)
		}
		return nil
	})
}
