package column

import (
	"bytes"
	"hash/maphash"
)

// Past these sizes a dictionary is unlikely to pay, and the rest of its chunk is written plain.
const (
	maxDictionaryEntries = 8192
	maxDictionaryBytes   = 512 << 10
)

// dictionary numbers the distinct values of a chunk.
type dictionary struct {
	plain []byte   // the entries, as a dictionary page holds them
	ends  []uint32 // entry i lies between ends[i] and ends[i+1]
	slots []uint16 // a hash table of entry numbers plus one
}

func (d *dictionary) entries() int { return max(0, len(d.ends)-1) }

func (d *dictionary) entry(i int) []byte { return d.plain[d.ends[i]:d.ends[i+1]] }

// index appends the entry number of each value to indexes, adding entries up to the limit given. If that is not enough
// it reports false, and leaves the entries as they were; the dictionary can then be written but not used again.
func (d *dictionary) index(indexes []int32, t Type, plain []byte, limit int, seed maphash.Seed) ([]int32, bool) {
	if d.slots == nil {
		d.ends, d.slots = []uint32{0}, make([]uint16, 16)
	}
	before := d.entries()
	for len(plain) > 0 {
		_, rest := t.cut(plain)
		value := plain[:len(plain)-len(rest)]
		slot := d.find(value, seed)
		number := *slot
		if number == 0 {
			if d.entries() >= limit || len(d.plain)+len(value) > maxDictionaryBytes {
				d.plain, d.ends = d.plain[:d.ends[before]], d.ends[:before+1]
				return indexes, false
			}
			d.plain = append(d.plain, value...)
			d.ends = append(d.ends, uint32(len(d.plain)))
			number = uint16(d.entries())
			if *slot = number; 3*d.entries() > len(d.slots) {
				d.grow(seed)
			}
		}
		indexes, plain = append(indexes, int32(number-1)), rest
	}
	return indexes, true
}

// find returns the slot that holds the value's number, or the empty one where it belongs.
func (d *dictionary) find(value []byte, seed maphash.Seed) *uint16 {
	mask := uint64(len(d.slots) - 1)
	for at := maphash.Bytes(seed, value) & mask; ; at = (at + 1) & mask {
		if slot := &d.slots[at]; *slot == 0 || bytes.Equal(d.entry(int(*slot)-1), value) {
			return slot
		}
	}
}

func (d *dictionary) grow(seed maphash.Seed) {
	d.slots = make([]uint16, 4*len(d.slots))
	for i := range d.entries() {
		*d.find(d.entry(i), seed) = uint16(i + 1)
	}
}
