package analytical

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/rowindex"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/lake"
)

// folder is one Delta table. Containers that had the same name take turns in it.
type folder struct {
	dir     string
	lake    *lake.Table
	scratch *scratch
	users   int // guarded by Tables.mu

	upkeep lock // held through a compaction, a cleanup or an erasure; taken before writer
	writer lock // held from reading the newest version until the commit on it

	mu    sync.Mutex
	inUse map[string]*dataFile // the lake files that something holds, by path
}

func newFolder(dir string, table *lake.Table, scratch *scratch) *folder {
	return &folder{
		dir: dir, lake: table, scratch: scratch,
		upkeep: make(lock, 1), writer: make(lock, 1), inUse: map[string]*dataFile{},
	}
}

// dataFile is a Parquet file in the lake or in the scratch folder, and what has been learnt about it.
// It counts its holders: vacuum spares a lake file that has one, and a local file goes with its last.
type dataFile struct {
	folder *folder
	stored *lake.File // nil for a local file; its deletion vector means nothing here
	local  string
	draft  bool // written for speed, and not fit for the lake

	bytes       int64
	stats       *lake.Stats
	first, last uint64 // enclose its seqs
	fingerprint string // of its layout
	arrangement string // see Settings.arrangement
	sortedRows  int64  // see plan.File

	holders  int // guarded by folder.mu
	layout   atomic.Pointer[schema.Layout]
	index    atomic.Pointer[rowindex.Index]
	loading  lock
	standIns []standIn // guarded by loading
}

// The tags of a lake file.
const (
	layoutTag      = "freshet.layout"
	arrangementTag = "freshet.arrangement"
	sortedRowsTag  = "freshet.sortedRows"
	firstSeqTag    = "freshet.firstSeq"
	lastSeqTag     = "freshet.lastSeq"
)

// hold returns the one dataFile for a lake file, which the caller must release.
func (d *folder) hold(stored *lake.File) (*dataFile, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.inUse[stored.Path]
	if f == nil {
		first, firstErr := strconv.ParseUint(stored.Tags[firstSeqTag], 10, 64)
		last, lastErr := strconv.ParseUint(stored.Tags[lastSeqTag], 10, 64)
		if firstErr != nil || lastErr != nil {
			return nil, refusal(d, "holds the file %s, which another engine wrote", stored.Path)
		}
		f = &dataFile{
			folder: d, stored: stored, bytes: stored.Size, stats: stored.Stats, first: first, last: last,
			fingerprint: stored.Tags[layoutTag], arrangement: stored.Tags[arrangementTag], loading: make(lock, 1),
		}
		f.sortedRows, _ = strconv.ParseInt(stored.Tags[sortedRowsTag], 10, 64) // 0 if there is no such tag
		d.inUse[stored.Path] = f
	}
	f.holders++
	return f, nil
}

func (d *folder) filesInUse() []*lake.File {
	d.mu.Lock()
	defer d.mu.Unlock()
	files := make([]*lake.File, 0, len(d.inUse))
	for _, f := range d.inUse {
		files = append(files, f.stored)
	}
	return files
}

func (f *dataFile) retain() {
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	f.holders++
}

func (f *dataFile) release() {
	f.folder.mu.Lock()
	f.holders--
	unheld := f.holders == 0
	if unheld && f.stored != nil {
		delete(f.folder.inUse, f.stored.Path)
	}
	f.folder.mu.Unlock()
	if !unheld {
		return
	}
	if f.stored == nil {
		f.folder.scratch.remove(f.local)
	}
	for _, s := range f.standIns {
		s.file.release()
	}
}

// upload copies a local file into the lake. The caller must release the result.
func (f *dataFile) upload(ctx context.Context, stats lake.StatsOptions) (*dataFile, error) {
	stored, err := f.folder.lake.Upload(ctx, f.local, stats)
	if err != nil {
		return nil, err
	}
	stored.Tags = map[string]string{
		layoutTag: f.fingerprint, firstSeqTag: strconv.FormatUint(f.first, 10), lastSeqTag: strconv.FormatUint(f.last, 10),
	}
	if f.arrangement != "" {
		stored.Tags[arrangementTag] = f.arrangement
	}
	if f.sortedRows > 0 {
		stored.Tags[sortedRowsTag] = strconv.FormatInt(f.sortedRows, 10)
	}
	uploaded, err := f.folder.hold(stored)
	if err != nil {
		return nil, err
	}
	uploaded.layout.Store(f.layout.Load())
	uploaded.index.Store(f.index.Load())
	return uploaded, nil
}

// open returns a local path at which the file can be read until done is called.
func (f *dataFile) open(ctx context.Context) (path string, done func(), err error) {
	if f.stored == nil {
		return f.local, func() {}, nil
	}
	return f.folder.lake.Local(ctx, f.stored)
}

// layoutOf returns the layout that the file was written under. That is usually the given one, which saves reading it.
func (f *dataFile) layoutOf(ctx context.Context, likely *schema.Layout) (*schema.Layout, error) {
	if f.fingerprint == likely.Fingerprint() {
		f.layout.CompareAndSwap(nil, likely)
		return likely, nil
	}
	if known := f.layout.Load(); known != nil {
		return known, nil
	}
	err := f.read(ctx, func(reader *shred.Reader) error {
		f.layout.Store(reader.Layout())
		return nil
	})
	return f.layout.Load(), err
}

// staleColumns returns the columns of a layout that the file does not give right.
func (f *dataFile) staleColumns(ctx context.Context, layout *schema.Layout) ([]string, error) {
	own, err := f.layoutOf(ctx, layout)
	if err != nil || own == layout {
		return nil, err
	}
	return layout.Stale(own), nil
}

func (f *dataFile) rowIndex(ctx context.Context) (*rowindex.Index, error) {
	if known := f.index.Load(); known != nil {
		return known, nil
	}
	err := f.read(ctx, func(reader *shred.Reader) error {
		seqs, err := reader.Seqs()
		if err == nil {
			f.index.Store(rowindex.New(seqs))
		}
		return err
	})
	return f.index.Load(), err
}

// rowsOf returns the rows that hold any of the seqs. It reads nothing if none is within the file's range.
func (f *dataFile) rowsOf(ctx context.Context, seqs *roaring64.Bitmap) (*roaring.Bitmap, error) {
	next := seqs.Iterator()
	next.AdvanceIfNeeded(f.first)
	if !next.HasNext() || next.Next() > f.last {
		return roaring.New(), nil
	}
	index, err := f.rowIndex(ctx)
	if err != nil {
		return nil, err
	}
	return index.Rows(seqs), nil
}
