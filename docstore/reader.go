package docstore

import (
	"iter"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/docstore/secondary"
	"github.com/freshetdb/freshet/internal/docpath"
)

// Reader is a container at one position, for a query. Until Close, its feed keeps the versions that are live there.
type Reader struct {
	Container *Container
	Progress
	CatalogVersion uint64
	Now            time.Time // at which expiry is judged

	pinned  *pinned
	indexes []*secondary.View
}

// Ref names a live version.
type Ref struct{ Created, Seq uint64 }

// OpenReader returns a reader at the present position. It is for one goroutine.
func (s *Store) OpenReader(containerID uint64) (*Reader, error) {
	// In this order no index is ahead of the reader.
	indexes := s.indexes.Load().Views(containerID)
	p, err := s.pin(containerID)
	if err != nil {
		return nil, err
	}
	now := time.UnixMicro(max(p.view.Time, s.options.Clock().UnixMicro()))
	return &Reader{p.container, p.view.Progress(containerID), p.view.CatalogVersion, now, p, indexes}, nil
}

// Close releases the reader.
func (r *Reader) Close() { r.pinned.close() }

// EndListing lets the store reuse the pages that Refs reads. Call it before long work that needs no more of them.
func (r *Reader) EndListing() { r.pinned.index.Close() }

// Refs yields the live versions, with their keys: all, or those under a key or under its first levels.
// With an id, the key must be whole.
func (r *Reader) Refs(key PartitionKey, id string) iter.Seq2[PartitionKey, Ref] {
	return func(yield func(PartitionKey, Ref) bool) {
		if id != "" {
			if e := decodeEntry(r.pinned.index.Get(string(makeDocumentKey(r.Container.ID, key, id)))); e.live() {
				yield(key, Ref{e.created, e.seq})
			}
			return
		}
		for indexKey, e := range r.pinned.documents(identity(r.Container.Definition.Key.Prefix(key)), "") {
			if key, _ := indexKey.identity().split(); e.live() && !yield(key, Ref{e.created, e.seq}) {
				return
			}
		}
	}
}

// Count returns how many documents of a scope reads would show, and reads none of them.
func (r *Reader) Count(scope Scope) (count int64) {
	spec, cutoffs := r.Container.Definition.Key, r.Container.cutoffs(r.Now.UnixMicro())
	if scope == (Scope{}) && cutoffs == (Cutoffs{}) {
		return r.Documents
	}
	for indexKey, e := range r.pinned.documents(identity(spec.Prefix(scope.Key)), "") {
		if key, _ := indexKey.identity().split(); e.live() && !cutoffs.expire(e) && spec.InRange(scope, key) {
			count++
		}
	}
	return count
}

// Index returns a secondary index at the reader's position, or nil if this node has none that is ready.
func (r *Reader) Index(spec secondary.Spec) *secondary.View {
	for i, v := range r.indexes {
		if v.Spec().Equal(spec) {
			if v = v.At(r.Container.Feed, r.Position); v != nil {
				r.indexes[i] = v
			}
			return v
		}
	}
	return nil
}

// Expired reports whether a version's lifetime is over at the given time.
func (c *Container) Expired(version *changefeed.Change, now time.Time) bool {
	cutoffs, e := c.cutoffs(now.UnixMicro()), entry{time: version.Time}
	if cutoffs == (Cutoffs{}) {
		return false
	}
	value.Extract(version.Doc, docpath.Path{{Name: "ttl"}}, func(v value.Value) {
		if v.Kind() == value.Number {
			e.ttl, _ = document.ParseTTL(v.AppendJSON(nil))
		}
	})
	return cutoffs.expire(e)
}
