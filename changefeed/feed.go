package changefeed

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/disk"
	"github.com/freshetdb/freshet/internal/fault"
)

const defaultSegmentBytes = 64 << 20

// Options configure a feed. The zero value opens an empty one.
type Options struct {
	// Manifest is the state to return to. Whatever else the feed had written is discarded.
	Manifest Manifest
	// SegmentBytes is the size at which a new segment starts: 64 MiB unless set, and below 2 GiB.
	SegmentBytes int32
	// SyncFile stands in for File.Sync in Sync, so that a test can tell what a power cut would lose.
	SyncFile func(*os.File) error
	Slots    *SlotCache
}

// Feed is the history of one container.
type Feed struct {
	dir          string
	damage       atomic.Pointer[CorruptionError]
	segmentBytes int64
	syncFile     func(*os.File) error
	shared       *shared

	// The appender's own.
	pending  []byte
	starts   []int // of the records in pending
	appended uint64

	// writeMu keeps compaction from sealing the last segment in the middle of a write.
	writeMu sync.Mutex
	sealed  bool

	// mu is never held during I/O.
	mu         sync.RWMutex
	segments   []segment
	past       past
	pins       map[uint64]int
	generation uint64
	unsynced   []*files
	obsolete   []obsolete
	closed     bool

	syncMu      sync.Mutex
	lastSynced  *files
	dirUnsynced bool
	syncFailure error
}

// Open opens the feed in dir, which is made when the first change is flushed. It reads no history.
func Open(dir string, options Options) (*Feed, error) {
	if options.SyncFile == nil {
		options.SyncFile = (*os.File).Sync
	}
	m := options.Manifest
	f := &Feed{
		dir:          dir,
		syncFile:     options.SyncFile,
		shared:       &shared{options.Slots, newUnpackers()},
		segmentBytes: int64(cmp.Or(options.SegmentBytes, defaultSegmentBytes)),
		pins:         map[uint64]int{},
		generation:   m.Generation,
	}
	for _, info := range m.Segments {
		f.segments = append(f.segments, newSegment(dir, info, f.shared))
	}
	f.appended = f.last()
	var err error
	f.past, err = loadPast(dir, m)
	if n := len(f.segments); err == nil && n > 0 {
		// Checks the version before anything is cut off.
		err = f.segments[n-1].files.open()
		f.sealed = !f.segments[n-1].dense() || f.segments[n-1].packed()
	}
	if err == nil {
		err = rollBack(dir, m)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the feed: %w", err), f.Close())
	}
	return f, nil
}

// Close closes the files without syncing them. Later reads fail with fault.Unavailable.
func (f *Feed) Close() error {
	f.mu.Lock()
	f.closed = true
	var open []*files
	for _, o := range f.obsolete {
		if o.segment != nil {
			open = append(open, o.segment)
		}
	}
	for _, s := range f.segments {
		open = append(open, s.files)
	}
	f.mu.Unlock()
	var err error
	for _, files := range open {
		err = errors.Join(err, files.close())
	}
	return err
}

func errClosed() error {
	return fault.New(fault.Unavailable, "the container's feed has been closed; try again")
}

// Append sets c.Seq to the next seq, which it returns, and copies the change to a buffer. It does no I/O.
// The partition key and the id must each be shorter than 64 KiB.
func (f *Feed) Append(c *Change) uint64 {
	f.appended++
	c.Seq = f.appended
	f.starts = append(f.starts, len(f.pending))
	f.pending = appendRecord(f.pending, c)
	return c.Seq
}

// GetAppended is Get for the appender, who also sees the changes that are not yet flushed.
func (f *Feed) GetAppended(seq uint64) (change Change, err error) {
	behind := f.appended - seq
	if seq > f.appended || behind >= uint64(len(f.starts)) {
		return f.Get(seq)
	}
	record := f.pending[f.starts[len(f.starts)-1-int(behind)]:]
	err = change.decode(bytes.Clone(record[:recordSize(record)]))
	return change, err
}

// Flush writes the appended changes and shows them to readers. After an error it can be called again.
func (f *Feed) Flush() error {
	f.writeMu.Lock()
	defer f.writeMu.Unlock()
	for len(f.pending) > 0 {
		tail, err := f.tail()
		if err != nil {
			return err
		}
		n, count := recordSize(f.pending), 1
		for ; n < len(f.pending) && tail.Bytes+int64(n) < f.segmentBytes; count++ {
			n += recordSize(f.pending[n:])
		}
		if err := tail.write(f.pending[:n]); err != nil {
			return err
		}
		f.publish(tail)
		f.pending = f.pending[:copy(f.pending, f.pending[n:])]
		f.starts = slices.Delete(f.starts, 0, count)
		for i := range f.starts {
			f.starts[i] -= n
		}
	}
	return nil
}

// ReleaseBuffer frees the appender's buffer if it is empty, so that idle feeds hold no memory.
func (f *Feed) ReleaseBuffer() {
	if len(f.pending) == 0 {
		f.pending, f.starts = nil, nil
	}
}

// tail returns the segment to write to, which may be new and unpublished.
func (f *Feed) tail() (segment, error) {
	f.mu.RLock()
	var tail segment
	if n := len(f.segments); n > 0 {
		tail = f.segments[n-1]
	}
	closed := f.closed
	f.mu.RUnlock()
	if closed {
		return tail, errClosed()
	}
	if tail.files != nil && !f.sealed && tail.Bytes < f.segmentBytes {
		return tail, nil
	}
	if err := disk.MakeDir(f.dir, 0o700); err != nil {
		return tail, err
	}
	tail = newSegment(f.dir, SegmentInfo{First: tail.Last + 1, Last: tail.Last, Bytes: fileHeader}, f.shared)
	if err := tail.files.create(); err != nil {
		return tail, err
	}
	// Published while empty, so that a write that is tried again finds the files open.
	f.publish(tail)
	f.sealed = false
	return tail, nil
}

func (f *Feed) publish(tail segment) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if n := len(f.segments); n > 0 && f.segments[n-1].files == tail.files {
		tail.Garbage = f.segments[n-1].Garbage
		f.segments[n-1] = tail
	} else {
		f.segments = append(f.segments, tail)
	}
	if n := len(f.unsynced); n == 0 || f.unsynced[n-1] != tail.files {
		f.unsynced = append(f.unsynced, tail.files)
	}
}

// Last returns the seq of the newest flushed change, or 0.
func (f *Feed) Last() uint64 {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.last()
}

func (f *Feed) last() uint64 {
	if len(f.segments) == 0 {
		return 0
	}
	return f.segments[len(f.segments)-1].Last
}
