package find

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/docstore/secondary"
)

// maxListed bounds the versions that one search sorts by itself.
const maxListed = 64 << 10

// step takes a search that goes in the order of places to the next document, whose rows start at from.
// It reports whether the document is to be read, and whether the search goes on.
func (e *execution) step(f *front, from place) (read, goOn bool) {
	switch {
	case f.settled(from):
		return false, false
	case len(f.after) > 0 && from.sameDocument(f.after):
		return f.after.row() != afterRows, true
	case from.before(f.after):
		return false, true
	case time.Now().After(e.deadline):
		f.pauseAt(from)
		return false, false
	}
	return true, true
}

// walk reads an index whose order is that of the places, from the front's start until it is settled.
func (e *execution) walk(f *front, visit visitor) (err error) {
	w, direction := e.plan.walk, secondary.Forward
	if e.descending() {
		direction = secondary.Backward
	}
	e.uses(w.index)
	var (
		sieve     *roaring64.Bitmap
		from      place
		firstMiss = e.metrics.Read - e.metrics.Matched
	)
	scanErr := w.index.Scan(w.rangesAfter(f.after, direction), direction, func(entry secondary.Entry) bool {
		// The sieve is made once the documents that were read in vain have cost as much as it does.
		missed := e.metrics.Read - e.metrics.Matched - firstMiss
		if sieve == nil && e.plan.sifts && missed >= e.plan.patience {
			if sieve, err = e.plan.selection.bitmap(); err != nil {
				return false
			}
		}
		if sieve != nil && !sieve.Contains(entry.Seq()) || e.ordered() && entry.Seq() > e.token.position {
			return true
		}
		key, whole := entry.Key()
		from = append(from[:0], key[min(len(w.prefix), len(key)):]...)
		if direction == secondary.Backward {
			secondary.Invert(from)
		}
		read, goOn := true, true
		if whole {
			from = appendPlace(from, nil, e.rank(entry.Created()), beforeRows)
			read, goOn = e.step(f, from)
		} else if f.settled(from) {
			return false
		}
		if read {
			err = e.read(entry.Seq(), visit)
		}
		return goOn && err == nil
	})
	return cmp.Or(scanErr, err)
}

// rangesAfter cuts off what lies before the document of a place.
func (w *access) rangesAfter(after place, direction secondary.Direction) []secondary.Range {
	if len(after) == 0 {
		return w.ranges
	}
	start := binary.BigEndian.AppendUint64(slices.Concat(w.prefix, after.sortKey()), after.rank())
	if direction == secondary.Backward {
		secondary.Invert(start[len(w.prefix):])
	}
	ranges, at := slices.Clone(w.ranges), secondary.Prefixed(start)
	for i, r := range ranges {
		if direction == secondary.Forward && bytes.Compare(r.Low, at.Low) < 0 {
			ranges[i].Low = at.Low
		} else if direction == secondary.Backward && bytes.Compare(at.High, r.High) < 0 {
			ranges[i].High = at.High
		}
	}
	return ranges
}

// list is walk for a query without ORDER BY that has no index to walk.
func (e *execution) list(f *front, visit visitor) error {
	refs, cut, err := e.oldest(f.after)
	if err != nil {
		return err
	}
	if e.metrics.Read == 0 { // however long listing took, the page gets on
		e.deadline = time.Now().Add(e.options.PageTime)
	}
	var from place
	for _, next := range refs {
		from = appendPlace(from[:0], nil, next.Created, beforeRows)
		read, goOn := e.step(f, from)
		if read {
			err = e.read(next.Seq, visit)
		}
		if err != nil || !goOn {
			return err
		}
	}
	if cut && !f.more() {
		f.pauseAt(appendPlace(nil, nil, from.rank(), afterRows))
	}
	return nil
}

// oldest returns the selected versions from a place on in the order of creation, and whether it left later ones out.
func (e *execution) oldest(after place) (refs []ref, cut bool, err error) {
	var first uint64
	if len(after) > 0 {
		first = after.rank()
	}
	tidy := func() {
		slices.SortFunc(refs, func(a, b ref) int { return cmp.Compare(a.Created, b.Created) })
		if refs = slices.Compact(refs); len(refs) > maxListed {
			refs, cut = refs[:maxListed], true
		}
	}
	err = e.plan.selection.each(func(next ref) bool {
		if next.Created >= first && (!cut || next.Created < refs[maxListed-1].Created) {
			if refs = append(refs, next); len(refs) == 2*maxListed {
				tidy()
			}
		}
		return true
	})
	tidy()
	return refs, cut, err
}
