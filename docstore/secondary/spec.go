package secondary

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
)

const (
	// maxKeyBytes is where the values in an entry are cut off. Whoever reads the document sees the rest.
	maxKeyBytes = 256
	seqBytes    = 8
)

// Column is a path or, if Path is empty, the partition key: as it is, or Hashed to its effective key.
type Column struct {
	Path       docpath.Path `json:"path,omitempty"`
	Hashed     bool         `json:"hashed,omitempty"`
	Descending bool         `json:"descending,omitempty"`
}

// Spec is the columns of an index. Entries with equal values are in the order in which their documents were
// created, so the empty Spec gives just that order. Only a lone column may lead into an array.
type Spec []Column

// Ascending returns s, or its mirror image if its last column descends. An index is read both ways.
func (s Spec) Ascending() Spec {
	if len(s) == 0 || !s[len(s)-1].Descending {
		return s
	}
	mirrored := slices.Clone(s)
	for i := range mirrored {
		mirrored[i].Descending = !mirrored[i].Descending
	}
	return mirrored
}

// Equal reports whether both have the same columns.
func (s Spec) Equal(other Spec) bool {
	return slices.EqualFunc(s, other, func(a, b Column) bool {
		return a.Descending == b.Descending && a.Hashed == b.Hashed && slices.Equal(a.Path, b.Path)
	})
}

// Possible reports whether such an index can be made from a feed, which holds no system property but the time.
func (s Spec) Possible() bool {
	return !slices.ContainsFunc(s, func(c Column) bool {
		return len(s) > 1 && c.Path.HasArray() || len(c.Path) > 0 && document.IsSystemProperty(c.Path[0].Name) && !c.isTime()
	})
}

func (s Spec) String() string {
	names := make([]string, len(s))
	for i, c := range s {
		names[i] = c.String()
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (c Column) String() string {
	name := c.Path.String()
	if c.Hashed {
		name = "effective key"
	} else if len(c.Path) == 0 {
		name = "partition key"
	}
	if c.Descending {
		return name + " DESC"
	}
	return name + " ASC"
}

func (c Column) isTime() bool { return len(c.Path) == 1 && c.Path[0].Name == "_ts" }

// PartitionValue is what the partition key's column holds for a whole key.
func PartitionValue(key document.Key) []byte { return append([]byte(key), 0) }

// Invert reverses the order of keys of which none is a prefix of another.
func Invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// Entry is the values of the columns, the seq of the document's create, and the seq of the version.
type Entry []byte

// Key returns the columns' values, and whether they are whole.
func (e Entry) Key() (key []byte, whole bool) {
	key = e[:len(e)-2*seqBytes]
	return key, len(key) < maxKeyBytes
}

// Created returns the seq of the document's create.
func (e Entry) Created() uint64 { return binary.BigEndian.Uint64(e[len(e)-2*seqBytes:]) }

// Seq returns the seq of the version.
func (e Entry) Seq() uint64 { return binary.BigEndian.Uint64(e[len(e)-seqBytes:]) }

func compareEntries(a, b Entry) int { return bytes.Compare(a, b) }

// extractor collects the entries of versions.
type extractor struct {
	spec    Spec
	keySpec document.KeySpec
	entries []Entry
	size    int
	key     []byte
	arena   []byte
}

func (x *extractor) add(change *changefeed.Change) {
	if len(x.spec) == 1 && x.spec[0].Path.HasArray() {
		value.Extract(change.Doc, x.spec[0].Path, func(v value.Value) {
			x.key = v.AppendKey(x.key[:0])
			x.keep(change)
		})
		return
	}
	x.key = x.key[:0]
	for _, c := range x.spec {
		start := len(x.key)
		switch {
		case c.Hashed:
			x.key = append(append(x.key, x.keySpec.EffectiveKey(document.Key(change.PartitionKey))...), 0)
		case len(c.Path) == 0:
			x.key = append(append(x.key, change.PartitionKey...), 0)
		case c.isTime():
			x.key = value.OfInt(time.UnixMicro(change.Time).Unix()).AppendKey(x.key)
		default:
			value.Extract(change.Doc, c.Path, func(v value.Value) { x.key = v.AppendKey(x.key) })
		}
		if c.Descending {
			Invert(x.key[start:])
		}
	}
	x.keep(change)
}

func (x *extractor) keep(change *changefeed.Change) {
	key := x.key[:min(len(x.key), maxKeyBytes)]
	size := len(key) + 2*seqBytes
	if cap(x.arena)-len(x.arena) < size {
		x.arena = make([]byte, 0, min(size+x.size, 64<<10))
	}
	start := len(x.arena)
	x.arena = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(x.arena, key...), change.Created), change.Seq)
	x.entries, x.size = append(x.entries, x.arena[start:]), x.size+size
}
