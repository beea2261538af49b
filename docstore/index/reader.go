package index

import (
	"bytes"
	"iter"
	"strings"
	"unsafe"

	"github.com/tidwall/btree"
	bolt "go.etcd.io/bbolt"
)

// Reader reads one state of the index. It is for one goroutine. It panics on an entry that has been damaged since Open.
type Reader struct {
	layers  []*layer // newest first
	waiting *run
	tx      *bolt.Tx

	// The cursor of the last Get, since lookups tend to stay in one space.
	space  string
	cursor *bolt.Cursor
}

// Close releases the reader. It may be called twice.
func (r *Reader) Close() {
	_ = r.tx.Rollback() // a read transaction fails only by being closed already
}

// view lends a string to bbolt, which does not change the keys and values that it is given.
func view(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (r *Reader) newCursor(space string) *bolt.Cursor {
	if bucket := r.tx.Bucket(view(space)); bucket != nil {
		return bucket.Cursor()
	}
	return nil
}

// Get returns the value of a key, or the empty string.
func (r *Reader) Get(key string) string {
	for _, l := range r.layers {
		if value, ok := l.Get(key); ok {
			return value
		}
	}
	if value, ok := r.waiting.get(key); ok {
		return value
	}
	if space := key[:spaceBytes]; space != r.space {
		r.space, r.cursor = space, r.newCursor(space)
	}
	if r.cursor == nil {
		return ""
	}
	if found, value := seek(r.cursor, view(r.space), view(key[spaceBytes:])); string(found) == key[spaceBytes:] {
		return string(value)
	}
	return ""
}

// Range yields in order the keys that start with prefix, which includes a space, and are not before from.
// A batch must not be changed while it runs.
func (r *Reader) Range(prefix, from string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		from := max(from, prefix)
		if !strings.HasPrefix(from, prefix) {
			return
		}
		sources := make([]source, 0, len(r.layers)+2)
		for _, l := range r.layers {
			sources = append(sources, layerSource(l.Iter(), prefix, from))
		}
		sources = append(sources, r.waiting.source(prefix, from))
		if cursor := r.newCursor(prefix[:spaceBytes]); cursor != nil {
			sources = append(sources, fileSource(cursor, prefix, from))
		}
		merge(sources, yield)
	}
}

// A source returns its next key and value, and an empty key at its end.
type source func() (key, value string)

func layerSource(it btree.MapIter[string, string], prefix, from string) source {
	more := it.Seek(from)
	return func() (key, value string) {
		if more && strings.HasPrefix(it.Key(), prefix) {
			key, value = it.Key(), it.Value()
			more = it.Next()
		}
		return key, value
	}
}

func fileSource(cursor *bolt.Cursor, prefix, from string) source {
	space := view(prefix[:spaceBytes])
	seek(cursor, space, view(from[spaceBytes:])) // verifies the place, but may leave it
	k, stored := cursor.Seek(view(from[spaceBytes:]))
	return func() (key, value string) {
		if k == nil {
			return "", ""
		}
		if v, _ := unseal(cursor.Bucket(), space, k, stored); bytes.HasPrefix(k, view(prefix[spaceBytes:])) {
			both := prefix[:spaceBytes] + string(k) + string(v)
			key, value = both[:len(both)-len(v)], both[len(both)-len(v):]
			k, stored = cursor.Next()
		}
		return key, value
	}
}

// merge yields the union of the sources. Of equal keys the first source's counts.
func merge(sources []source, yield func(key, value string) bool) {
	type pair struct{ key, value string }
	heads := make([]pair, len(sources))
	for i, next := range sources {
		heads[i].key, heads[i].value = next()
	}
	for {
		var least pair
		for _, head := range heads {
			if head.key != "" && (least.key == "" || head.key < least.key) {
				least = head
			}
		}
		if least.key == "" || least.value != "" && !yield(least.key, least.value) {
			return
		}
		for i, next := range sources {
			if heads[i].key == least.key {
				heads[i].key, heads[i].value = next()
			}
		}
	}
}
