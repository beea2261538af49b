package logstore

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"

	"github.com/hashicorp/raft"
)

const (
	segmentMagic      = "FRESHLOG"
	segmentSuffix     = ".log"
	segmentHeaderSize = 32
)

// segment is one file of consecutive entries.
type segment struct {
	file  File
	path  string
	salt  uint32
	first uint64
	// bounds[i] is where entry first+i starts, and the last element is where the entries end.
	bounds []int64
	// filled is the size of the file. Past the entries it holds zeros, or a witness.
	filled int64
}

func segmentName(first uint64) string { return fmt.Sprintf("%020d%s", first, segmentSuffix) }

func createSegment(d folder, first uint64) (*segment, error) {
	header := make([]byte, segmentHeaderSize)
	copy(header, segmentMagic)
	le.PutUint32(header[8:], formatVersion)
	_, _ = rand.Read(header[12:16]) // never fails
	le.PutUint64(header[16:], first)
	le.PutUint32(header[28:], crc32.Checksum(header[:28], castagnoli))
	file, err := d.create(segmentName(first), header)
	if err != nil {
		return nil, err
	}
	return &segment{
		file: file, path: d.path(segmentName(first)), salt: le.Uint32(header[12:]), first: first,
		bounds: []int64{segmentHeaderSize}, filled: segmentHeaderSize,
	}, nil
}

// scan finds the whole entries in the content of the segment's file, and shows each to visit.
func (s *segment) scan(content []byte, visit func(raft.Log)) error {
	if len(content) < segmentHeaderSize || string(content[:8]) != segmentMagic ||
		le.Uint32(content[28:]) != crc32.Checksum(content[:28], castagnoli) {
		return &CorruptionError{s.path, 0, "the header fails its checksum"}
	}
	if version := le.Uint32(content[8:]); version != formatVersion {
		return newerFormat(s.path, version)
	}
	s.salt, s.first = le.Uint32(content[12:]), le.Uint64(content[16:])
	s.bounds, s.filled = []int64{segmentHeaderSize}, int64(len(content))
	for {
		entry, ok := parseRecord(content[s.end():], s.salt, s.next())
		if !ok {
			break
		}
		visit(entry)
		s.bounds = append(s.bounds, s.end()+recordSize(int64(len(entry.Data))))
	}
	if syncedBefore(content[s.end():], s.salt, s.next()) {
		return s.damagedAt(s.next())
	}
	return nil
}

func (s *segment) next() uint64 { return s.first + uint64(len(s.bounds)) - 1 }

func (s *segment) end() int64 { return s.bounds[len(s.bounds)-1] }

func (s *segment) damagedAt(index uint64) error {
	return &CorruptionError{s.path, s.bounds[index-s.first], fmt.Sprintf("entry %d is missing or fails its checksum", index)}
}

func (s *segment) read(index uint64) (raft.Log, error) {
	start, end := s.bounds[index-s.first], s.bounds[index-s.first+1]
	record := make([]byte, end-start)
	if _, err := s.file.ReadAt(record, start); err != nil {
		return raft.Log{}, fmt.Errorf("read entry %d from %s: %w", index, s.path, err)
	}
	entry, ok := parseRecord(record, s.salt, index)
	if !ok {
		return raft.Log{}, s.damagedAt(index)
	}
	return entry, nil
}

// fillWithZeros makes the file longer. The zeros only save time, so it is no error if they do not fit.
// The kernel caches a large write as one large page, and each later sync would have to go through all of it.
func (s *segment) fillWithZeros(bytes int64, pieceBytes int) {
	piece := make([]byte, min(bytes, int64(pieceBytes)))
	for end := s.filled + bytes; s.filled < end; {
		n, err := s.file.WriteAt(piece, s.filled)
		if s.filled += int64(n); err != nil {
			return
		}
	}
}

// cut durably removes whatever follows the entries.
func (s *segment) cut() error {
	if err := s.file.Truncate(s.end()); err != nil {
		return err
	}
	s.filled = s.end()
	return s.file.Sync()
}

// witness records that the entries are durable, so that later damage to the last batch is not taken for a torn write.
// It is a courtesy that a full disk may deny; the next append overwrites it.
func (s *segment) witness() {
	_ = writeSynced(s.file, appendRecord(nil, s.salt, &raft.Log{Index: s.next(), Type: witnessType}, 0), s.end())
}
