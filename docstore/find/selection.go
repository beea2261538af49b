package find

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/secondary"
)

// refsPerRead is about how many entries of an index can be gone through in the time of reading one document.
const refsPerRead = 32

type ref = docstore.Ref

// selection is a set of live versions that holds every one that matches. It may name a version twice.
type selection struct {
	size int64 // about
	each func(yield func(ref) bool) error

	made *roaring64.Bitmap
}

// bitmap returns the seqs, which the caller must not change.
func (s *selection) bitmap() (*roaring64.Bitmap, error) {
	if s.made != nil {
		return s.made, nil
	}
	seqs := roaring64.New()
	err := s.each(func(r ref) bool {
		seqs.Add(r.Seq)
		return true
	})
	if err == nil {
		s.made = seqs
	}
	return seqs, err
}

// candidates returns the selected versions, for a query that reads them all.
func (e *execution) candidates() (*roaring64.Bitmap, error) {
	defer e.reader.EndListing()
	return e.plan.selection.bitmap()
}

func listed(refs []ref) *selection {
	return &selection{size: int64(len(refs)), each: func(yield func(ref) bool) error {
		slices.Values(refs)(yield)
		return nil
	}}
}

// through selects what an index has in some ranges.
func (e *execution) through(a *access) *selection {
	return &selection{size: a.size, each: func(yield func(ref) bool) error {
		if err := e.ctx.Err(); err != nil {
			return err
		}
		e.uses(a.index)
		return a.index.Scan(a.ranges, secondary.Forward, func(entry secondary.Entry) bool {
			return yield(ref{Created: entry.Created(), Seq: entry.Seq()})
		})
	}}
}

func (e *execution) uses(index *secondary.View) {
	if spec := index.Spec(); !slices.ContainsFunc(e.metrics.Indexes, spec.Equal) {
		e.metrics.Indexes = append(e.metrics.Indexes, spec)
	}
}

func anyOf(parts []*selection) *selection {
	all := &selection{each: func(yield func(ref) bool) (err error) {
		goOn := true
		for i := 0; i < len(parts) && goOn && err == nil; i++ {
			err = parts[i].each(func(r ref) bool {
				goOn = yield(r)
				return goOn
			})
		}
		return err
	}}
	for _, part := range parts {
		all.size += part.size
	}
	return all
}

// allOf narrows the smallest part by those that cost less to go through than its documents do to read.
// It is nil if there are no parts.
func allOf(parts ...*selection) *selection {
	if parts = slices.DeleteFunc(parts, func(s *selection) bool { return s == nil }); len(parts) == 0 {
		return nil
	}
	slices.SortStableFunc(parts, func(a, b *selection) int { return cmp.Compare(a.size, b.size) })
	narrowed := parts[0]
	for _, part := range parts[1:] {
		if part.size <= refsPerRead*narrowed.size {
			narrowed = sifted(narrowed, part)
		}
	}
	return narrowed
}

func sifted(s, by *selection) *selection {
	return &selection{size: s.size, each: func(yield func(ref) bool) error {
		sieve, err := by.bitmap()
		if err != nil {
			return err
		}
		return s.each(func(r ref) bool { return !sieve.Contains(r.Seq) || yield(r) })
	}}
}
