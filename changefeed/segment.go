package changefeed

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
)

// segment is a pair of files and how much of them is valid. Readers work on a copy.
type segment struct {
	SegmentInfo
	files *files
}

func newSegment(dir string, info SegmentInfo, shared *shared) segment {
	return segment{info, &files{
		recordsPath: filepath.Join(dir, info.recordsName()),
		offsetsPath: filepath.Join(dir, info.offsetsName()),
		shared:      shared,
		cacheHome:   shared.slots.homeOf(dir, info),
	}}
}

// write adds whole records to the segment. After an error the same call can be repeated.
func (s *segment) write(records []byte) error {
	if err := s.files.open(); err != nil {
		return err
	}
	grown := s.SegmentInfo
	var slots []byte
	for rest := records; len(rest) > 0; rest = rest[recordSize(rest):] {
		slots = slot{recordSeq(rest), uint32(grown.Bytes), uint32(recordSize(rest)), uint32(plainSize(rest))}.appendTo(slots)
		grown.Saved += int64(plainSize(rest) - recordSize(rest))
		grown.Bytes += int64(recordSize(rest))
		grown.Count++
		grown.Last, grown.LastTime = max(grown.Last, recordSeq(rest)), recordTime(rest)
	}
	if _, err := s.files.records.WriteAt(records, s.Bytes); err != nil {
		return err
	}
	if _, err := s.files.offsets.WriteAt(slots, slotOffset(s.Count)); err != nil {
		return err
	}
	s.SegmentInfo = grown
	return nil
}

// read returns a change that lies in the buffer, which grows as needed.
func (s *segment) read(at slot, buffer *[]byte) (Change, error) {
	var change Change
	room := int(at.size)
	if at.plainSize != at.size {
		room += min(int(at.plainSize), maxReadAhead) // nothing has vouched for it yet
	}
	*buffer = slices.Grow((*buffer)[:0], room)
	record := (*buffer)[:at.size]
	if err := readAt(s.files.records, record, int64(at.offset)); err != nil {
		return change, err
	}
	err := change.decode(record)
	if err == nil && change.Seq != at.seq {
		return Change{}, s.misplaced(at, change.Seq)
	}
	if err == nil && plainSize(record) != int(at.plainSize) {
		err = errors.New("the offsets file gives the record another length")
	}
	if err != nil {
		return Change{}, &CorruptionError{s.files.recordsPath, int64(at.offset), err}
	}
	*buffer = record
	err = s.unpack(&change, int64(at.offset), buffer)
	return change, err
}

func (s *segment) misplaced(at slot, found uint64) error {
	return &CorruptionError{s.files.recordsPath, int64(at.offset), fmt.Errorf("found change %d where the offsets file promises %d", found, at.seq)}
}

const (
	firstReadAhead = 8 << 10
	maxReadAhead   = 256 << 10
)

func (s *segment) start() slot { return slot{offset: uint32(fileHeader + s.Dictionary)} }

// each calls visit for the records from the given slot on, until it returns false.
func (s *segment) each(from slot, visit func(*Change) bool) error {
	return s.eachStored(from, func(c *Change, _ int) bool { return visit(c) })
}

// eachStored is each with the size of each record in the file.
// Reading ahead starts small, because a subscriber at the head of the feed wants only a few records.
func (s *segment) eachStored(from slot, visit func(*Change, int) bool) error {
	var (
		change         Change
		buffer, window []byte
		unpacked       []byte
		offset         = int64(from.offset)
		ahead          = firstReadAhead
	)
	for offset < s.Bytes {
		size := recordHeaderSize
		if len(window) >= size {
			size = recordSize(window)
		}
		if size < recordHeaderSize || int64(size) > s.Bytes-offset {
			return &CorruptionError{s.files.recordsPath, offset, errors.New("the record has an impossible length")}
		}
		if len(window) < size {
			n := int(min(int64(max(size, ahead)), s.Bytes-offset))
			ahead = min(2*ahead, maxReadAhead)
			buffer = slices.Grow(buffer[:0], n)
			window = buffer[:n]
			if err := readAt(s.files.records, window, offset); err != nil {
				return err
			}
			continue
		}
		if err := change.decode(window[:size]); err != nil {
			return &CorruptionError{s.files.recordsPath, offset, err}
		}
		if offset == int64(from.offset) && change.Seq != from.seq && from.seq != 0 {
			return s.misplaced(from, change.Seq)
		}
		if err := s.unpack(&change, offset, &unpacked); err != nil {
			return err
		}
		if !visit(&change, size) {
			return nil
		}
		window, offset = window[size:], offset+int64(size)
	}
	return nil
}
