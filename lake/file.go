package lake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"strings"

	"github.com/google/uuid"
)

const dataPrefix, dataSuffix = "part-", ".parquet"

// File is a Parquet file of a table, with the rows of it that are deleted.
type File struct {
	Path     string // relative to the table
	Size     int64
	Modified int64
	Tags     map[string]string
	Stats    *Stats
	Vector   *Vector // nil if no row is deleted

	sums string // stored as checksumTag
}

// Rows counts the rows in the file, deleted ones too.
func (f *File) Rows() int64 { return f.Stats.Rows }

// DeletedRows counts the rows in the file's deletion vector.
func (f *File) DeletedRows() int64 {
	if f.Vector == nil {
		return 0
	}
	return f.Vector.stored.Cardinality
}

// isDataFile accepts only names that need no URL escaping and cannot lead out of the table.
func isDataFile(name string) bool {
	id := strings.TrimSuffix(strings.TrimPrefix(name, dataPrefix), dataSuffix)
	return len(id) == 36 && name == dataPrefix+id+dataSuffix && uuid.Validate(id) == nil
}

func (a *addAction) file() (*File, error) {
	if !isDataFile(a.Path) {
		return nil, fmt.Errorf("%q is not the name of a data file", a.Path)
	}
	stats, err := parseStats(a.Stats)
	if err != nil {
		return nil, fmt.Errorf("statistics of %s: %w", a.Path, err)
	}
	f := &File{Path: a.Path, Size: a.Size, Modified: a.Modified * 1000, Tags: maps.Clone(a.Tags), Stats: stats, sums: a.Tags[checksumTag]}
	delete(f.Tags, checksumTag)
	if a.Vector != nil {
		f.Vector = &Vector{stored: *a.Vector}
		if f.Vector.file, err = a.Vector.fileName(); err != nil {
			return nil, fmt.Errorf("deletion vector of %s: %w", a.Path, err)
		}
	}
	return f, nil
}

func (f *File) addAction() *addAction {
	tags := map[string]string{checksumTag: f.sums}
	maps.Copy(tags, f.Tags)
	return &addAction{
		Path: f.Path, PartitionValues: map[string]string{}, Size: f.Size, Modified: f.Modified / 1000,
		Stats: f.Stats.text, Tags: tags, Vector: f.Vector.descriptor(),
	}
}

// Upload copies a local Parquet file into the table's folder and describes it for Commit.Add; the caller may set
// Tags first. The local file stays the caller's to remove, but must not be written to again: the copy may be a link.
// Vacuum collects an upload that is never committed.
func (t *Table) Upload(ctx context.Context, localPath string, options StatsOptions) (*File, error) {
	stats, err := ReadStats(localPath, options)
	if err != nil {
		return nil, err
	}
	f, err := t.upload(ctx, localPath, "")
	if err != nil {
		return nil, err
	}
	f.Stats = stats
	if t.lake.cache != nil {
		// This only saves the first query a download.
		if _, release, err := t.lake.cache.Pin(ctx, t.name(f.Path), f.Size, func(to string) error { return os.Link(localPath, to) }); err == nil {
			release()
		}
	}
	return f, nil
}

func (t *Table) upload(ctx context.Context, localPath, dir string) (*File, error) {
	info, err := os.Stat(localPath)
	if err != nil {
		return nil, err
	}
	id := uuid.Must(uuid.NewV7())
	f := &File{Path: dir + dataPrefix + id.String() + dataSuffix, Size: info.Size(), Modified: t.lake.now().UnixMicro()}
	if f.sums, err = sumFile(localPath, f.Size); err != nil {
		return nil, err
	}
	name := t.name(f.Path)
	return f, storageError("upload", name, t.lake.store.Upload(ctx, name, localPath))
}

// Local returns a path at which the file can be read until release is called. A remote file is fetched into the
// cache and pinned there. A local one is read in place, so name it in VacuumOptions.InUse.
// A file that fails its checksums is refused.
func (t *Table) Local(ctx context.Context, f *File) (localPath string, release func(), err error) {
	if localPath, release, err = t.fetch(ctx, f); err != nil {
		return "", nil, err
	}
	if err := t.verifyLocal(f, localPath); err != nil {
		release()
		// If only the cached copy is damaged, the next call gets a good one.
		return "", nil, errors.Join(err, t.forget(func(file string) bool { return file == f.Path }))
	}
	return localPath, release, nil
}

func (t *Table) fetch(ctx context.Context, f *File) (localPath string, release func(), err error) {
	name := t.name(f.Path)
	if localPath, ok := t.lake.store.LocalPath(name); ok {
		return localPath, func() {}, nil
	}
	return t.lake.cache.Pin(ctx, name, f.Size, func(to string) error {
		size, err := download(ctx, t.lake.store, name, to)
		if err == nil && size != f.Size {
			err = fmt.Errorf("it has %d bytes, and the log says %d", size, f.Size)
		}
		return storageError("download", name, err)
	})
}

// download copies an object into a new local file.
func download(ctx context.Context, store Store, name, to string) (size int64, err error) {
	r, err := store.Open(ctx, name, 0)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	w, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(w, r)
	return size, errors.Join(err, w.Close())
}

// Forget drops the cached copies of this table's files, except those in keep. A pinned copy goes when it is released.
func (t *Table) Forget(keep []*File) error {
	kept := map[string]bool{}
	for _, f := range keep {
		kept[f.Path] = true
	}
	return t.forget(func(file string) bool { return !kept[file] })
}

func (t *Table) forget(match func(file string) bool) error {
	if t.lake.cache == nil {
		return nil
	}
	return t.lake.cache.Forget(func(name string) bool { return path.Dir(name) == t.dir && match(path.Base(name)) })
}
