package changefeed

import (
	"errors"
	"fmt"
)

// Verify reads every record, dead ones too, and checks its checksum, its order and its entry in the offsets file.
func (f *Feed) Verify() error {
	next := uint64(1)
	for _, s := range f.snapshot() {
		if s.First != next {
			return &CorruptionError{s.files.recordsPath, 0, fmt.Errorf("the segment should start at change %d", next)}
		}
		if err := s.verify(); err != nil {
			return err
		}
		next = s.Last + 1
	}
	return nil
}

func (s *segment) verify() error {
	slots, err := s.rawSlots(0, s.Count)
	if err != nil {
		return err
	}
	var (
		problem error
		count   int
		offset  = fileHeader + s.Dictionary
		seq     = s.First - 1
	)
	err = s.eachStored(s.start(), func(c *Change, size int) bool {
		if c.Seq <= seq || c.Seq > s.Last || c.Prev >= c.Seq || count == s.Count {
			problem = &CorruptionError{s.files.recordsPath, offset, fmt.Errorf("change %d is out of order", c.Seq)}
		} else if decodeSlot(slots[count*slotSize:]) != (slot{c.Seq, uint32(offset), uint32(size), uint32(c.Size())}) {
			problem = &CorruptionError{s.files.offsetsPath, slotOffset(count), fmt.Errorf("the entry of change %d is wrong", c.Seq)}
		}
		count, offset, seq = count+1, offset+int64(size), c.Seq
		return problem == nil
	})
	if err = errors.Join(err, problem); err == nil && count != s.Count {
		return &CorruptionError{s.files.recordsPath, offset, fmt.Errorf("found %d records of %d", count, s.Count)}
	}
	return err
}
