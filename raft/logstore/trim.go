package logstore

import (
	"fmt"
	"slices"
	"sort"

	"github.com/hashicorp/raft"
)

// Seal ends the current segment and returns the last index. Trimming through that index leaves no byte of its entries.
func (s *Store) Seal() uint64 {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.sealed = true
	return s.lastIndex()
}

// Mark records a marker for entries of this log, unless a newer one is there.
func (s *Store) Mark(marker Marker) error {
	return s.state.update(func(next *state) { next.advance(marker, Position{}) })
}

// Install records a marker for state that came from elsewhere, and in the same step discards the log up to it.
func (s *Store) Install(marker Marker) error { return s.raiseFloor(marker, marker.Position) }

// Trim discards the entries through index, which a marker must cover, and removes the files that hold no others.
func (s *Store) Trim(index uint64) error {
	if marked := s.Marker().Index; index > marked {
		return fmt.Errorf("cannot trim the log through %d: the marker is at %d", index, marked)
	}
	var entry raft.Log
	if index > s.Floor().Index {
		if err := s.GetLog(index, &entry); err != nil {
			return err
		}
	}
	return s.raiseFloor(Marker{}, Position{entry.Index, entry.Term})
}

func (s *state) advance(marker Marker, floor Position) {
	if marker.Index > s.Marker.Index {
		s.Marker = marker
	}
	if floor.Index > s.Floor.Index {
		s.Floor = floor
	}
}

func (s *Store) raiseFloor(marker Marker, floor Position) error {
	s.trimming.Lock()
	defer s.trimming.Unlock()
	s.writing.Lock()
	err := s.tidy()
	if err == nil {
		err = s.state.update(func(next *state) { next.advance(marker, floor) })
	}
	if err == nil {
		s.detachObsolete()
	}
	s.writing.Unlock()
	if err != nil {
		return err
	}
	return s.removeObsolete()
}

// detachObsolete takes the segments that lie wholly at or below the floor out of the log.
func (s *Store) detachObsolete() {
	s.mu.Lock()
	defer s.mu.Unlock()
	floor := s.Floor().Index
	s.cache.dropThrough(floor)
	for len(s.segments) > 0 && s.segments[0].first <= floor && s.segments[0].next()-1 <= floor {
		_ = s.segments[0].file.Close() // its content no longer matters
		s.obsolete = append(s.obsolete, s.segments[0].path)
		s.segments = slices.Delete(s.segments, 0, 1)
	}
}

func (s *Store) removeObsolete() error { return s.removeAll(&s.obsolete) }

// IndexBefore returns the first index that at most the given bytes of entries follow.
func (s *Store) IndexBefore(bytes int64) uint64 {
	return uint64(sort.Search(int(s.Last()), func(index int) bool { return s.BytesAfter(uint64(index)) <= bytes }))
}

// BytesAfter returns the size of the stored entries that follow index.
func (s *Store) BytesAfter(index uint64) (bytes int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, seg := range s.segments {
		if from := max(index+1, seg.first); from < seg.next() {
			bytes += seg.end() - seg.bounds[from-seg.first]
		}
	}
	return bytes
}
