package changefeed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

const (
	formatVersion = 1
	recordsMagic  = "FRSHSEG"
	offsetsMagic  = "FRSHOFF"
	deadMagic     = "FRSHDED"
	fileHeader    = 8 // a magic and the version
)

func header(magic string) []byte { return append([]byte(magic), formatVersion) }

func checkHeader(path string, got []byte, magic string) error {
	if len(got) < fileHeader || string(got[:len(magic)]) != magic {
		return &CorruptionError{path, 0, errors.New("this is not a feed file")}
	}
	if version := got[len(magic)]; version != formatVersion {
		return fmt.Errorf("%s has format version %d, and this Freshet reads version %d: use a newer Freshet", path, version, formatVersion)
	}
	return nil
}

// segment is a pair of files and how much of them is valid. Readers work on a copy.
type segment struct {
	SegmentInfo
	files *files
}

// files opens a segment's files on first use. Once it is closed every read fails with os.ErrClosed,
// which tells a reader to look the seq up again: that is all the coordination that compaction needs.
type files struct {
	recordsPath, offsetsPath string
	cache                    *SlotCache
	cacheHome                uint64

	mu               sync.Mutex
	records, offsets *os.File
	closed           bool
	fences           []uint64 // of a sparse segment: the first seq of each page of slots
}

func newSegment(dir string, info SegmentInfo, cache *SlotCache) segment {
	return segment{info, &files{
		recordsPath: filepath.Join(dir, info.recordsName()),
		offsetsPath: filepath.Join(dir, info.offsetsName()),
		cache:       cache,
		cacheHome:   cache.homeOf(dir, info),
	}}
}

func (f *files) create() error {
	err := errors.Join(
		os.WriteFile(f.recordsPath, header(recordsMagic), 0o600),
		os.WriteFile(f.offsetsPath, header(offsetsMagic), 0o600))
	if err != nil {
		return err
	}
	return f.open()
}

func (f *files) open() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return os.ErrClosed
	}
	if f.records != nil {
		return nil
	}
	records, err := openChecked(f.recordsPath, recordsMagic)
	if err != nil {
		return err
	}
	offsets, err := openChecked(f.offsetsPath, offsetsMagic)
	if err != nil {
		return errors.Join(err, records.Close())
	}
	f.records, f.offsets = records, offsets
	return nil
}

func openChecked(path, magic string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	got := make([]byte, fileHeader)
	if err = readAt(file, got, 0); err == nil {
		err = checkHeader(path, got, magic)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f *files) sync() error { return errors.Join(f.records.Sync(), f.offsets.Sync()) }

func (f *files) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	wasOpen := f.records != nil && !f.closed
	f.closed = true
	if !wasOpen {
		return nil
	}
	return errors.Join(f.records.Close(), f.offsets.Close())
}

func (f *files) remove() error {
	return errors.Join(f.close(), os.RemoveAll(f.recordsPath), os.RemoveAll(f.offsetsPath))
}

func readAt(file *os.File, dst []byte, offset int64) error {
	n, err := file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return &CorruptionError{file.Name(), offset + int64(n), errors.New("the file ends too early")}
	}
	return err
}

// write adds whole records to the segment. After an error the same call can be repeated.
func (s *segment) write(records []byte) error {
	if err := s.files.open(); err != nil {
		return err
	}
	grown := s.SegmentInfo
	var slots []byte
	for rest := records; len(rest) > 0; rest = rest[recordSize(rest):] {
		slots = slot{recordSeq(rest), uint32(grown.Bytes), uint32(recordSize(rest))}.appendTo(slots)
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
	*buffer = slices.Grow((*buffer)[:0], int(at.size))
	record := (*buffer)[:at.size]
	if err := readAt(s.files.records, record, int64(at.offset)); err != nil {
		return change, err
	}
	err := change.decode(record)
	if err == nil && change.Seq != at.seq {
		return Change{}, s.misplaced(at, change.Seq)
	}
	if err != nil {
		return Change{}, &CorruptionError{s.files.recordsPath, int64(at.offset), err}
	}
	return change, nil
}

func (s *segment) misplaced(at slot, found uint64) error {
	return &CorruptionError{s.files.recordsPath, int64(at.offset), fmt.Errorf("found change %d where the offsets file promises %d", found, at.seq)}
}

const (
	firstReadAhead = 8 << 10
	maxReadAhead   = 256 << 10
)

// each calls visit for the records from the given slot on, until it returns false.
// Reading ahead starts small, because a subscriber at the head of the feed wants only a few records.
func (s *segment) each(from slot, visit func(*Change) bool) error {
	var (
		change         Change
		buffer, window []byte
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
		if !visit(&change) {
			return nil
		}
		window, offset = window[size:], offset+int64(size)
	}
	return nil
}
