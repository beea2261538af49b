package tape

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// keySet is a set of members by key. Unlike a map it allocates nothing per key, which wide objects would feel.
type keySet struct {
	seed  maphash.Seed
	slots []Ref
}

func (s *keySet) reset(members int) {
	if s.slots == nil {
		s.seed = maphash.MakeSeed()
	}
	size := 2 << bits.Len(uint(members))
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
}

// add reports whether the member's key is new.
func (s *keySet) add(t *Tape, member Ref) bool {
	key, mask := t.Key(member), uint64(len(s.slots)-1)
	for slot := maphash.Bytes(s.seed, key) & mask; ; slot = (slot + 1) & mask {
		if s.slots[slot] == Root {
			s.slots[slot] = member
			return true
		}
		if bytes.Equal(t.Key(s.slots[slot]), key) {
			return false
		}
	}
}
