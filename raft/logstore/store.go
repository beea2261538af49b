package logstore

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// Options size a store.
type Options struct {
	SegmentBytes int64 // a segment takes no further batch once it is this large
	CacheBytes   int
}

// Store is a raft.LogStore and a raft.StableStore.
type Store struct {
	folder
	options Options
	state   *stateFile

	// writing serialises changes to the log, and is held across syncs.
	writing sync.Mutex
	sealed  bool     // the last segment takes no more entries
	untidy  bool     // the files may hold something past the last entry
	doomed  []string // files past the last entry, to be removed in this order
	buffer  []byte

	// trimming serialises the removal of files below the floor, which appends do not wait for.
	trimming sync.Mutex
	obsolete []string

	// mu guards what readers see. Changing it takes writing too.
	mu       sync.RWMutex
	segments []*segment
	cache    cache
	stats    Stats

	lastConfiguration atomic.Uint64
}

// Open opens the store in dir, or creates it. It changes nothing in a folder that it refuses.
func Open(files FS, dir string, options Options) (*Store, error) {
	s := &Store{folder: folder{files, dir}, options: options, cache: cache{limit: options.CacheBytes}}
	if err := files.MakeDir(dir); err != nil {
		return nil, err
	}
	names, err := files.List(dir)
	if err != nil {
		return nil, err
	}
	hasState := slices.Contains(names, stateName)
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, segmentSuffix) })
	slices.Sort(names)
	if hasState || len(names) > 0 {
		s.state, err = openState(s.folder)
	} else {
		s.state, err = createState(s.folder)
	}
	if err != nil {
		return nil, err
	}
	if err := s.recover(names); err != nil {
		return nil, errors.Join(err, s.closeFiles())
	}
	return s, nil
}

func (s *Store) recover(names []string) error {
	floor := s.Floor().Index
	for len(names) > 1 && names[1] <= segmentName(floor+1) {
		s.obsolete = append(s.obsolete, s.path(names[0]))
		names = names[1:]
	}
	var content []byte
	for _, name := range names {
		var err error
		if content, err = s.load(name, content); err != nil {
			return err
		}
	}
	if len(s.segments) > 0 && s.segments[0].first > floor+1 {
		return &CorruptionError{s.segments[0].path, 0, fmt.Sprintf("the file before it, with entry %d, is missing", floor+1)}
	}
	// A killed process may have left writes that are visible but not yet durable.
	if err := errors.Join(s.state.file.Sync(), s.fs.SyncDir(s.dir)); err != nil {
		return err
	}
	s.detachObsolete()
	if last := s.last(); last != nil {
		if err := last.cut(); err != nil {
			return err
		}
		last.witness()
	}
	return s.removeObsolete()
}

// load verifies a segment and adds it to the log. It returns its buffer, for the next call.
func (s *Store) load(name string, buffer []byte) ([]byte, error) {
	file, err := s.fs.Open(s.path(name), 0)
	if err != nil {
		return nil, err
	}
	previous, loaded := s.last(), &segment{file: file, path: s.path(name)}
	s.segments = append(s.segments, loaded)
	size, err := file.Size()
	if err != nil {
		return nil, err
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	if _, err := file.ReadAt(buffer, 0); err != nil {
		return nil, err
	}
	if err := loaded.scan(buffer, func(entry raft.Log) { s.noteConfiguration(&entry) }); err != nil {
		return nil, err
	}
	if name != segmentName(loaded.first) || previous != nil && previous.next() > loaded.first {
		return nil, &CorruptionError{loaded.path, 0, fmt.Sprintf("it cannot start at entry %d", loaded.first)}
	}
	if previous != nil && previous.next() < loaded.first {
		return nil, previous.damagedAt(previous.next())
	}
	return buffer, nil
}

// Close closes the files.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.tidy()
	if last := s.last(); last != nil && err == nil {
		last.witness()
	}
	return errors.Join(err, s.closeFiles())
}

func (s *Store) closeFiles() error {
	err := s.state.file.Close()
	for _, seg := range s.segments {
		err = errors.Join(err, seg.file.Close())
	}
	return err
}

func (s *Store) last() *segment {
	if len(s.segments) == 0 {
		return nil
	}
	return s.segments[len(s.segments)-1]
}

func (s *Store) lastIndex() uint64 {
	if last := s.last(); last != nil {
		return max(last.next()-1, s.Floor().Index)
	}
	return s.Floor().Index
}

// FirstIndex implements raft.LogStore.
func (s *Store) FirstIndex() (uint64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return min(s.Floor().Index+1, s.lastIndex()), nil
}

// LastIndex implements raft.LogStore. A log without entries ends at its floor.
func (s *Store) LastIndex() (uint64, error) { return s.Last(), nil }

// Last is LastIndex without the error.
func (s *Store) Last() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.lastIndex()
}

// GetLog implements raft.LogStore. The floor reads as a no-op of the right term, which lets a follower match the entry
// after it. A leader never sends that no-op, because it cannot read the entry before.
func (s *Store) GetLog(index uint64, entry *raft.Log) (err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	floor := s.Floor()
	if index == floor.Index && index > 1 {
		*entry = raft.Log{Index: index, Term: floor.Term, Type: raft.LogNoop}
		return nil
	}
	if index <= floor.Index || index > s.lastIndex() {
		return raft.ErrLogNotFound
	}
	var cached bool
	if *entry, cached = s.cache.get(index); !cached {
		holder := sort.Search(len(s.segments), func(i int) bool { return s.segments[i].next() > index })
		*entry, err = s.segments[holder].read(index)
	}
	return err
}

// LastConfiguration returns the index of the membership entry that the store saw last, or 0.
// It changes before that entry is written, and even if the write fails.
func (s *Store) LastConfiguration() uint64 { return s.lastConfiguration.Load() }

func (s *Store) noteConfiguration(entry *raft.Log) {
	if entry.Type == raft.LogConfiguration {
		s.lastConfiguration.Store(entry.Index)
	}
}
