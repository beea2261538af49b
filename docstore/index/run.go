package index

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/docstore/internal/wire"
)

// entries are keys and values in key order, encoded as in the journal. An empty value deletes.
type entries []byte

func entriesOf(changes *layer) entries {
	size := 0
	for key, value := range changes.Scan {
		size += len(key) + len(value) + 2
	}
	e := make(entries, 0, size+size/64)
	for key, value := range changes.Scan {
		e = wire.AppendText(wire.AppendText(e, key), value)
	}
	return e
}

func (e entries) first() (key, value []byte, rest entries) {
	size, n := binary.Uvarint(e)
	key, e = e[n:][:size], e[n:][size:]
	size, n = binary.Uvarint(e)
	return key, e[n:][:size], e[n:][size:]
}

// split cuts after so many entries, or after the entry that reaches a size.
func (e entries) split(count, size int) (head, rest entries) {
	for rest = e; len(rest) > 0 && count > 0 && len(e)-len(rest) < size; count-- {
		_, _, rest = rest.first()
	}
	return e[:len(e)-len(rest)], rest
}

// offsetOf returns where the first key that is not before from starts.
func (e entries) offsetOf(from string) int {
	for rest := e; len(rest) > 0; {
		key, _, next := rest.first()
		if string(key) >= from {
			return len(e) - len(rest)
		}
		rest = next
	}
	return len(e)
}

// overlaid returns a copy with newer entries in place of its own.
func (e entries) overlaid(newer entries) entries {
	merged := make(entries, 0, len(e)+len(newer))
	for len(newer) > 0 {
		key, _, afterNewer := newer.first()
		older, order := e, -1
		var after entries
		for len(e) > 0 {
			var own []byte
			own, _, after = e.first()
			if order = bytes.Compare(own, key); order >= 0 {
				break
			}
			e = after
		}
		merged = append(append(merged, older[:len(older)-len(e)]...), newer[:len(newer)-len(afterNewer)]...)
		if newer = afterNewer; order == 0 {
			e = after
		}
	}
	return append(merged, e...)
}

// within removes, in place, the entries of the spaces that keep rejects.
func (e entries) within(keep func(space uint64) bool) entries {
	kept := e[:0]
	for len(e) > 0 {
		key, _, _ := e.first()
		space, end := binary.BigEndian.Uint64(key), len(e)
		if space+1 > space {
			end = e.offsetOf(string(AppendSpace(nil, space+1)))
		}
		if keep(space) {
			kept = append(kept, e[:end]...)
		}
		e = e[end:]
	}
	return kept
}

// run is entries that can be searched. It is immutable, and has no pointers for the collector to follow.
type run struct {
	entries entries
	marks   []int    // the offset of every markEvery-th entry
	slots   []uint64 // a hash table with linear probing: the low bits of a key's hash, and its offset plus one
	seed    maphash.Seed
}

const (
	markEvery  = 16
	offsetBits = 40
)

func newRun(e entries) *run {
	count := 0
	for rest := e; len(rest) > 0; count++ {
		_, _, rest = rest.first()
	}
	if count == 0 {
		return new(run)
	}
	r := &run{entries: e, marks: make([]int, 0, count/markEvery+1), slots: make([]uint64, count+count/2+1), seed: maphash.MakeSeed()}
	for i, rest := 0, e; len(rest) > 0; i++ {
		offset := len(e) - len(rest)
		if i%markEvery == 0 {
			r.marks = append(r.marks, offset)
		}
		var key []byte
		key, _, rest = rest.first()
		slot, tag := r.place(key)
		for r.slots[slot] != 0 {
			slot = r.after(slot)
		}
		r.slots[slot] = tag | uint64(offset+1)
	}
	return r
}

func (r *run) place(key []byte) (slot int, tag uint64) {
	hash := maphash.Bytes(r.seed, key)
	high, _ := bits.Mul64(hash, uint64(len(r.slots)))
	return int(high), hash << offsetBits
}

func (r *run) after(slot int) int {
	if slot+1 == len(r.slots) {
		return 0
	}
	return slot + 1
}

func (r *run) get(key string) (value string, found bool) {
	if len(r.slots) == 0 {
		return "", false
	}
	for slot, tag := r.place(view(key)); r.slots[slot] != 0; slot = r.after(slot) {
		if offset := r.slots[slot] ^ tag; offset < 1<<offsetBits {
			if own, value, _ := r.entries[offset-1:].first(); string(own) == key {
				return string(value), true
			}
		}
	}
	return "", false
}

func (r *run) source(prefix, from string) source {
	rest := r.entries
	mark, _ := slices.BinarySearchFunc(r.marks, view(from), func(offset int, from []byte) int {
		key, _, _ := r.entries[offset:].first()
		return bytes.Compare(key, from)
	})
	if mark > 0 {
		rest = rest[r.marks[mark-1]:]
	}
	rest = rest[rest.offsetOf(from):]
	return func() (key, value string) {
		if len(rest) > 0 {
			var k, v []byte
			k, v, rest = rest.first()
			if both := string(k) + string(v); strings.HasPrefix(both[:len(k)], prefix) {
				return both[:len(k)], both[len(k):]
			}
		}
		return "", ""
	}
}
