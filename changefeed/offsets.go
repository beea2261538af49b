package changefeed

import (
	"errors"
	"slices"
	"sort"
)

const (
	slotSize = 20
	// A page also holds the first slot of the next, so that a search for a missing seq finds its successor.
	pageBytes    = 4096
	slotsPerPage = pageBytes/slotSize - 1
)

// slot is an entry of a segment's offsets file.
type slot struct {
	seq          uint64
	offset, size uint32
	plainSize    uint32 // without compression
}

func (s slot) appendTo(dst []byte) []byte {
	dst = le.AppendUint32(le.AppendUint64(dst, s.seq), s.offset)
	return le.AppendUint32(le.AppendUint32(dst, s.size), s.plainSize)
}

func decodeSlot(b []byte) slot {
	return slot{le.Uint64(b), le.Uint32(b[8:]), le.Uint32(b[12:]), le.Uint32(b[16:])}
}

func slotOffset(i int) int64 { return fileHeader + int64(i)*slotSize }

func (s *segment) slot(i int) (slot, error) {
	if page := s.cachedPage(i / slotsPerPage); page != nil {
		return s.checked(decodeSlot(page[i%slotsPerPage*slotSize:]), i)
	}
	return s.storedSlot(i)
}

func (s *segment) storedSlot(i int) (slot, error) {
	if err := s.files.open(); err != nil {
		return slot{}, err
	}
	var raw [slotSize]byte
	if err := readAt(s.files.offsets, raw[:], slotOffset(i)); err != nil {
		return slot{}, err
	}
	return s.checked(decodeSlot(raw[:]), i)
}

func (s *segment) checked(at slot, i int) (slot, error) {
	inRange := at.seq >= s.First && at.seq <= s.Last && int64(at.offset)+int64(at.size) <= s.Bytes
	if !inRange || s.dense() && at.seq != s.First+uint64(i) {
		return slot{}, &CorruptionError{s.files.offsetsPath, slotOffset(i), errors.New("the entry does not belong to this segment")}
	}
	return at, nil
}

// rawSlots reads the slots from the ith on, at most limit of them.
func (s *segment) rawSlots(i, limit int) ([]byte, error) {
	if err := s.files.open(); err != nil {
		return nil, err
	}
	raw := make([]byte, min(limit, s.Count-i)*slotSize)
	return raw, readAt(s.files.offsets, raw, slotOffset(i))
}

func (s *segment) readPage(page int) ([]byte, error) {
	return s.rawSlots(page*slotsPerPage, pageBytes/slotSize)
}

// seek returns the first slot at or after seq, or the zero slot.
func (s *segment) seek(seq uint64) (slot, error) {
	if s.Count == 0 {
		return slot{}, nil
	}
	if s.dense() {
		return s.slot(int(seq - s.First))
	}
	fences, err := s.fences()
	if err != nil {
		return slot{}, err
	}
	page, exact := slices.BinarySearch(fences, seq)
	if !exact && page > 0 {
		page--
	}
	raw := s.cachedPage(page)
	if raw == nil {
		if raw, err = s.readPage(page); err != nil {
			return slot{}, err
		}
	}
	count := len(raw) / slotSize
	i := sort.Search(count, func(i int) bool { return le.Uint64(raw[i*slotSize:]) >= seq })
	if i == count || decodeSlot(raw[i*slotSize:]).seq != seq {
		// Slots have no checksums, so only the records on both sides can show that seq is missing.
		for side := max(i-1, 0); side < min(i+1, count); side++ {
			at, err := s.checked(decodeSlot(raw[side*slotSize:]), page*slotsPerPage+side)
			if err == nil {
				_, err = s.read(at, new([]byte))
			}
			if err != nil {
				return slot{}, err
			}
		}
	}
	if i == count {
		return slot{}, nil
	}
	return s.checked(decodeSlot(raw[i*slotSize:]), page*slotsPerPage+i)
}

func (s *segment) fences() ([]uint64, error) {
	s.files.mu.Lock()
	fences := s.files.fences
	s.files.mu.Unlock()
	if fences != nil {
		return fences, nil
	}
	for i := 0; i < s.Count; i += slotsPerPage {
		at, err := s.storedSlot(i)
		if err != nil {
			return nil, err
		}
		fences = append(fences, at.seq)
	}
	s.files.mu.Lock()
	s.files.fences = fences
	s.files.mu.Unlock()
	return fences, nil
}
