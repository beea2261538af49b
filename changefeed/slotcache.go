package changefeed

import (
	"hash/maphash"
	"math/rand/v2"
	"sync/atomic"
)

// evictOneIn is how many misses it takes, on average, to replace a page. When the feeds outgrow the cache, a miss
// then still costs little more than reading its one slot.
const evictOneIn = 16

// SlotCache keeps pages of offsets files, which saves one of the two file reads of a Get. Feeds may share one.
// A page has one place in it, and a nil cache holds nothing.
type SlotCache struct {
	seed   maphash.Seed
	places []atomic.Pointer[cachedPage]
}

type cachedPage struct {
	files  *files
	number int
	slots  []byte
}

// NewSlotCache returns a cache that grows to about the given size. A change takes 20 bytes of it.
func NewSlotCache(bytes int64) *SlotCache {
	return &SlotCache{maphash.MakeSeed(), make([]atomic.Pointer[cachedPage], max(bytes/pageBytes, 1))}
}

// homeOf returns the place of a segment's first page. The pages of one feed follow each other, and so do not collide.
func (c *SlotCache) homeOf(dir string, info SegmentInfo) uint64 {
	if c == nil {
		return 0
	}
	return maphash.String(c.seed, dir) + info.First/slotsPerPage
}

// cachedPage returns a page of slots, or nil. Only full pages are kept, since they never change.
func (s *segment) cachedPage(number int) []byte {
	cache := s.files.shared.slots
	if cache == nil || (number+1)*slotsPerPage >= s.Count {
		return nil
	}
	place := &cache.places[(s.files.cacheHome+uint64(number))%uint64(len(cache.places))]
	switch held := place.Load(); {
	case held == nil:
	case held.files == s.files && held.number == number:
		return held.slots
	case rand.IntN(evictOneIn) != 0:
		return nil
	}
	slots, err := s.readPage(number)
	if err != nil {
		return nil // the caller's own read meets it too
	}
	place.Store(&cachedPage{s.files, number, slots})
	return slots
}
