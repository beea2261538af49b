package logstore

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// Overwriting zeros spares fdatasync a journal commit, which fallocate does not. Large batches amortise
	// that commit, and are not worth writing twice.
	zeroFillBytes      = 512 << 10
	zeroFillBatchLimit = 128 << 10
	zeroFillPiece      = 8 << 10

	keptBufferBytes = 4 << 20
)

// AppendError is the failure of StoreLogs.
type AppendError struct {
	Err error
	// Undone says that the entries are certainly gone. Otherwise they may reappear after a crash.
	Undone bool
}

func (e *AppendError) Error() string { return "append to the Raft log: " + e.Err.Error() }

func (e *AppendError) Unwrap() error { return e.Err }

// Stats describes a store.
type Stats struct {
	Bytes    int64         // the entries in all files
	Syncs    uint64        // batches appended since Open
	SyncTime time.Duration // what writing and syncing them took
	Failure  error         // why the latest append failed, or nil
}

// Stats returns the current figures.
func (s *Store) Stats() Stats {
	s.mu.RLock()
	stats := s.stats
	s.mu.RUnlock()
	stats.Bytes = s.BytesAfter(0)
	return stats
}

// StoreLog implements raft.LogStore.
func (s *Store) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

// StoreLogs implements raft.LogStore. It keeps the index, term, type and data of each entry.
func (s *Store) StoreLogs(entries []*raft.Log) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	next := s.lastIndex() + 1
	for i, entry := range entries {
		if entry.Index != next+uint64(i) || i > math.MaxUint16 {
			return fmt.Errorf("entry %d cannot be number %d of a batch that starts at %d", entry.Index, i, next)
		}
		s.noteConfiguration(entry)
	}
	started := time.Now()
	err := s.write(next, entries)
	if err != nil {
		s.untidy = true
		err = &AppendError{Err: err, Undone: s.tidy() == nil}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stats.Failure = err; err != nil {
		return err
	}
	last := s.last()
	for _, entry := range entries {
		last.bounds = append(last.bounds, last.end()+recordSize(int64(len(entry.Data))))
		s.cache.add(entry)
	}
	s.stats.Syncs++
	s.stats.SyncTime += time.Since(started)
	return nil
}

func (s *Store) write(next uint64, entries []*raft.Log) error {
	if err := s.tidy(); err != nil {
		return err
	}
	seg, err := s.writableSegment(next)
	if err != nil {
		return err
	}
	records := s.buffer[:0]
	for i, entry := range entries {
		records = appendRecord(records, seg.salt, entry, uint16(i))
	}
	if cap(records) <= keptBufferBytes {
		s.buffer = records
	}
	if _, err := seg.file.WriteAt(records, seg.end()); err != nil {
		return err
	}
	if end := seg.end() + int64(len(records)); end > seg.filled {
		seg.filled = end
		if len(records) <= zeroFillBatchLimit {
			seg.fillWithZeros(min(zeroFillBytes, s.options.SegmentBytes), max(len(records), zeroFillPiece))
		}
	}
	return seg.file.Sync()
}

func (s *Store) writableSegment(next uint64) (*segment, error) {
	last := s.last()
	if last != nil && (last.first == next || !s.sealed && last.end() < s.options.SegmentBytes) {
		return last, nil
	}
	created, err := createSegment(s.folder, next)
	if err != nil {
		s.doomed = append(s.doomed, s.path(segmentName(next)))
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.segments, s.sealed = append(s.segments, created), false
	return created, nil
}

// tidy makes the files end where the log does.
func (s *Store) tidy() error {
	if !s.untidy {
		return nil
	}
	if err := s.removeAll(&s.doomed); err != nil {
		return err
	}
	if last := s.last(); last != nil {
		if err := last.cut(); err != nil {
			return err
		}
	}
	s.untidy = false
	return nil
}

// removeAll removes files in order, and leaves in the list those that it could not.
func (s *Store) removeAll(paths *[]string) error {
	for ; len(*paths) > 0; *paths = (*paths)[1:] {
		if err := s.remove((*paths)[0]); err != nil {
			return err
		}
	}
	return nil
}

// DeleteRange implements raft.LogStore for a range that ends the log. Trim deletes from its start.
func (s *Store) DeleteRange(from, through uint64) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if from <= s.Floor().Index || from > s.lastIndex() || through < s.lastIndex() {
		return fmt.Errorf("entries %d to %d are not the end of the log", from, through)
	}
	var closing error
	s.mu.Lock()
	for s.last().first > from {
		s.doomed = append(s.doomed, s.last().path)
		closing = errors.Join(closing, s.last().file.Close())
		s.segments = s.segments[:len(s.segments)-1]
	}
	last := s.last()
	last.bounds = last.bounds[:from-last.first+1]
	s.cache.dropThrough(math.MaxUint64)
	s.mu.Unlock()
	s.untidy = true
	return errors.Join(s.tidy(), closing)
}
