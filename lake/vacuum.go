package lake

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// deleteBatch bounds how long vacuum holds up commits.
const deleteBatch = 8

// VacuumOptions say what Vacuum spares besides the files of the versions in the log.
type VacuumOptions struct {
	// MinAge spares files written more recently, which a commit may be about to add. Zero spares none.
	MinAge time.Duration
	// InUse are files that are being read, or wait to be committed. Their vectors are spared too.
	InUse []*File
}

// removals remembers which commit last removed each file, so that vacuum reads a commit only once.
// Names are hashed to keep it small; a collision spares a file for longer.
type removals struct {
	table   string // the id of the table that was read
	through int64
	version map[uint64]int64
}

// Vacuum deletes the data files, vectors and unfinished writes that no version in the log needs, and returns their
// number. It leaves alone files with names that this package does not give.
func (t *Table) Vacuum(ctx context.Context, options VacuumOptions) (deleted int, err error) {
	if err := t.upkeep.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer t.upkeep.Release(1)
	cutoff := t.lake.now().Add(-options.MinAge)
	oldEnough := func(o Object) bool { return options.MinAge == 0 || o.Modified.Before(cutoff) }

	log, err := t.list(ctx)
	if err != nil {
		return 0, err
	}
	live, err := t.readRemovals(ctx, log, t.Refresh)
	if err != nil {
		return 0, err
	}
	maps.DeleteFunc(t.removed.version, func(_ uint64, version int64) bool { return version <= log.oldest })
	inUse := storedFileSet(options.InUse)
	var garbage []string
	for _, dir := range []string{"", changeDataDir} {
		for object, err := range t.lake.store.List(ctx, path.Join(t.dir, dir)) {
			if err != nil {
				return 0, storageError("list", t.dir, err)
			}
			if file := path.Join(dir, object.Name); isOurs(object.Name) && oldEnough(object) && !inUse[file] && !t.needs(live, file) {
				garbage = append(garbage, file)
			}
		}
	}
	for _, object := range log.staged {
		if oldEnough(object) {
			garbage = append(garbage, logDir+"/"+object.Name)
		}
	}
	for batch := range slices.Chunk(garbage, deleteBatch) {
		n, err := t.deleteUnneeded(ctx, log, batch)
		if deleted += n; err != nil {
			return deleted, err
		}
	}
	return deleted, nil
}

func isOurs(file string) bool {
	return isDataFile(file) || strings.HasPrefix(file, stagingPrefix) ||
		strings.HasPrefix(file, vectorPrefix) && strings.HasSuffix(file, vectorSuffix)
}

func storedFileSet(files []*File) map[string]bool {
	set := make(map[string]bool, len(files))
	for _, f := range files {
		for _, file := range f.storedFiles() {
			set[file] = true
		}
	}
	return set
}

// needs reports whether a version in the log has the file: then it is live, or a later commit removed it.
func (t *Table) needs(live map[string]bool, file string) bool {
	_, removed := t.removed.version[xxhash.Sum64String(file)]
	return removed || live[file]
}

// readRemovals brings t.removed up to the newest version, and returns the files which that version needs.
func (t *Table) readRemovals(ctx context.Context, log *listing, refresh func(context.Context) (*Snapshot, error)) (map[string]bool, error) {
	latest, err := refresh(ctx)
	if err != nil || !latest.Exists() {
		return nil, err
	}
	r := &t.removed
	if r.table != latest.metadata.ID || r.version == nil {
		*r = removals{table: latest.metadata.ID, through: -1, version: map[uint64]int64{}}
	}
	r.through = max(r.through, log.oldest-1) // the oldest version's change data is still needed
	for actions, err := range readVersions(ctx, r.through+1, latest.Version, t.readCommit) {
		if err != nil {
			return nil, err
		}
		for _, a := range actions {
			if a.ChangeData != nil {
				r.version[xxhash.Sum64String(a.ChangeData.Path)] = r.through + 2 // as if the next commit removed it
			}
			if a.Remove == nil || r.through < log.oldest {
				continue
			}
			vectorFile, err := a.Remove.Vector.fileName()
			if err != nil {
				return nil, damaged(t.commitName(r.through+1), err)
			}
			r.version[xxhash.Sum64String(a.Remove.Path)] = r.through + 1
			r.version[xxhash.Sum64String(vectorFile)] = r.through + 1
		}
		r.through++
	}
	return storedFileSet(latest.Files), nil
}

// deleteUnneeded judges files again, with commits held off, and deletes those that still nothing needs.
func (t *Table) deleteUnneeded(ctx context.Context, log *listing, files []string) (int, error) {
	if err := t.head.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer t.head.Release(1)
	live, err := t.readRemovals(ctx, log, t.refresh)
	if err != nil {
		return 0, err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return t.needs(live, file) })
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = t.name(file)
	}
	if err := t.lake.store.Delete(ctx, names...); err != nil {
		return 0, storageError("vacuum", t.dir, err)
	}
	return len(files), t.forget(func(file string) bool { return slices.Contains(files, file) })
}
