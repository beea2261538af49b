package changefeed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/freshetdb/freshet/internal/disk"
)

// Manifest names the files of a feed and says how much of each counts. The zero value is an empty feed.
type Manifest struct {
	Segments    []SegmentInfo `json:"segments,omitempty"`
	Horizon     uint64        `json:"horizon,omitempty"`
	HorizonTime int64         `json:"horizonTime,omitempty"`
	DeadBytes   int64         `json:"deadFileBytes,omitempty"` // the length of the file of dead seqs; 0 if there is none
	// Generation counts the steps of compaction, so that what they write has a new name.
	Generation uint64 `json:"generation,omitempty"`
}

// SegmentInfo describes one segment. The ranges of a feed's segments adjoin.
type SegmentInfo struct {
	First      uint64 `json:"first"`
	Last       uint64 `json:"last"`
	Generation uint64 `json:"generation,omitempty"`
	Count      int    `json:"count"`
	Bytes      int64  `json:"bytes"`
	LastTime   int64  `json:"lastTime"`
	// Garbage is the size of the dead records. Like all sizes but Bytes, it is as if nothing were compressed.
	Garbage int64 `json:"garbage,omitempty"`
	// A packed segment starts with a dictionary of this length, and is shorter by Saved than it would be.
	Dictionary int64 `json:"dictionary,omitempty"`
	Saved      int64 `json:"saved,omitempty"`
}

func (s *SegmentInfo) packed() bool     { return s.Dictionary > 0 }
func (s *SegmentInfo) liveBytes() int64 { return s.Bytes + s.Saved - s.Garbage }

func (s *SegmentInfo) dense() bool         { return uint64(s.Count) == s.Last+1-s.First }
func (s *SegmentInfo) recordsName() string { return fmt.Sprintf("%016d-%d.seg", s.First, s.Generation) }
func (s *SegmentInfo) offsetsName() string { return fmt.Sprintf("%016d-%d.off", s.First, s.Generation) }

func deadName(horizon uint64) string { return fmt.Sprintf("%016d.dead", horizon) }

// File is a file in a feed's folder, with the length that belongs to a manifest.
type File struct {
	Name string
	Size int64
}

// Files lists what must be copied to open the feed elsewhere with this manifest.
func (m Manifest) Files() []File {
	var list []File
	for _, s := range m.Segments {
		list = append(list, File{s.recordsName(), s.Bytes}, File{s.offsetsName(), slotOffset(s.Count)})
	}
	if m.DeadBytes > 0 {
		list = append(list, File{deadName(m.Horizon), m.DeadBytes})
	}
	return list
}

// Manifest describes everything flushed so far. It may be stored once a later call of Sync has succeeded.
func (f *Feed) Manifest() Manifest {
	f.mu.RLock()
	defer f.mu.RUnlock()
	m := Manifest{Horizon: f.past.horizon, HorizonTime: f.past.time, DeadBytes: f.past.fileBytes, Generation: f.generation}
	for _, s := range f.segments {
		m.Segments = append(m.Segments, s.SegmentInfo)
	}
	return m
}

// Revision is a number that changes whenever Manifest would.
func (f *Feed) Revision() uint64 {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.last() + f.generation
}

// Sync makes everything flushed so far durable. A failed fsync may have discarded the data, and a second
// one would not say so; therefore the failure stays until the feed is opened again.
func (f *Feed) Sync() error {
	f.syncMu.Lock()
	defer f.syncMu.Unlock()
	if f.syncFailure != nil {
		return f.syncFailure
	}
	f.mu.Lock()
	unsynced := f.unsynced
	f.unsynced = nil
	f.mu.Unlock()
	for _, files := range unsynced {
		if err := errors.Join(f.syncFile(files.records), f.syncFile(files.offsets)); err != nil && !errors.Is(err, os.ErrClosed) {
			f.syncFailure = fmt.Errorf("sync the feed (restart to recover from the log): %w", err)
			return f.syncFailure
		}
		f.dirUnsynced = f.dirUnsynced || files != f.lastSynced
		f.lastSynced = files
	}
	if f.dirUnsynced {
		if err := disk.SyncDir(f.dir); err != nil {
			return err
		}
		f.dirUnsynced = false
	}
	return nil
}

// obsolete is a segment or a file of dead seqs that manifests from a generation on no longer name.
// A segment stays open until it is removed, because an older manifest may still need it synced.
type obsolete struct {
	since    uint64
	segment  *files
	deadPath string
}

func (o obsolete) remove() error {
	if o.segment != nil {
		return o.segment.remove()
	}
	return os.RemoveAll(o.deadPath)
}

// Sweep removes the files that compaction had replaced when the given manifest, now stored durably, was taken.
func (f *Feed) Sweep(stored Manifest) error {
	for {
		f.mu.Lock()
		if len(f.obsolete) == 0 || f.obsolete[0].since > stored.Generation {
			f.mu.Unlock()
			return nil
		}
		next := f.obsolete[0]
		f.obsolete = f.obsolete[1:]
		f.mu.Unlock()
		if err := next.remove(); err != nil {
			f.mu.Lock()
			f.obsolete = slices.Insert(f.obsolete, 0, next)
			f.mu.Unlock()
			return err
		}
	}
}

// rollBack cuts the files in dir to the manifest's lengths, and removes those that it does not name.
func rollBack(dir string, m Manifest) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	named := map[string]bool{}
	for _, file := range m.Files() {
		named[file.Name] = true
		path := filepath.Join(dir, file.Name)
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return err
		case info.Size() < file.Size:
			return &CorruptionError{path, info.Size(), fmt.Errorf("the file should hold %d bytes", file.Size)}
		case info.Size() > file.Size:
			if err := os.Truncate(path, file.Size); err != nil {
				return err
			}
		}
	}
	for _, entry := range entries {
		ours := slices.Contains([]string{".seg", ".off", ".dead", ".new"}, filepath.Ext(entry.Name()))
		if ours && !named[entry.Name()] {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
