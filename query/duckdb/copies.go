package duckdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/internal/disk"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/native"
	"github.com/freshetdb/freshet/query/duckdb/scan"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

const (
	// defaultCopyRows is where a scan of Parquet begins to take longer than the rest of a query.
	defaultCopyRows = 20_000
	// An eighth of the memory, within these bounds, is set aside for making copies. With less, none is made.
	minCopierMemory = 48 << 20
	maxCopierMemory = 512 << 20
	// copyShare is the part of the spill limit that copies may take besides, and of the disk's spare room that a new one may.
	copyShare = 4
)

func (o Options) copierMemory() int64 {
	if o.MemoryLimit/8 < minCopierMemory {
		return 0
	}
	return min(o.MemoryLimit/8, maxCopierMemory)
}

// copier makes the copies of one instance.
type copier struct {
	reader  *instance
	options Options
}

func (c copier) maxBytes() int64 { return c.options.SpillLimit / copyShare }

// room is the most that the next copy may take. The disk may have filled since the start, and writes come first.
func (c copier) room() (int64, error) {
	free, freeErr := disk.Free(c.reader.copyDir)
	capacity, capacityErr := disk.Capacity(c.reader.copyDir)
	if err := errors.Join(freeErr, capacityErr); err != nil {
		return 0, err
	}
	if free <= disk.Reserve(capacity) {
		return 0, errors.New("the data disk is full")
	}
	return min(c.maxBytes(), int64((free-disk.Reserve(capacity))/copyShare)), nil //nolint:gosec // a size
}

// make implements native.Config.Make.
func (c copier) make(ctx context.Context, relation *query.Relation, leaves []scan.Leaf) (_ *native.Stored, err error) {
	room, err := c.room()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.reader.copyDir, "")
	if err != nil {
		return nil, err
	}
	unlink := func() { _ = os.RemoveAll(dir) } // the cache folder is wiped at the next start anyway
	defer func() {
		if err != nil {
			unlink()
		}
	}()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tooLarge := fmt.Errorf("it would take more than %s of disk", humanize.IBytes(uint64(room))) //nolint:gosec // a size
	go watchSize(ctx, dir, room, func() { stop(tooLarge) })

	path := sqltext.String(filepath.Join(dir, "copy.duckdb"))
	stored := &native.Stored{Unlink: unlink}
	yielding(func() { stored.Copy, err = c.write(ctx, path, relation, leaves) })
	if err != nil {
		return nil, err
	}
	if stored.Bytes = bytesBelow(dir); stored.Bytes > room {
		return nil, tooLarge
	}
	catalog := sqltext.Name(guard.CatalogPrefix + "copy" + strconv.FormatInt(c.reader.catalogs.Add(1), 10))
	stored.Table = catalog + ".main.copy"
	attach := fmt.Sprintf("ATTACH %s AS %s (TYPE duckdb, READ_ONLY, ROW_GROUP_SIZE %d)", path, catalog, c.groupRows(stored.Rows))
	if err := c.reader.exec(attach); err != nil {
		return nil, err
	}
	c.reader.holders.Add(1)
	stored.Close = func() {
		defer c.reader.release()
		if c.reader.exec("DETACH "+catalog) != nil {
			c.reader.invalid.Store(true) // a new instance is the only other way to free the file
		}
	}
	return stored, nil
}

// groupRows gives each thread a few row groups, which are what DuckDB shares a scan out by.
func (c copier) groupRows(rows int64) int64 {
	const vectorRows, minVectors, maxVectors, groupsPerThread = 2048, 4, 60, 4
	return vectorRows * min(max(rows/vectorRows/int64(groupsPerThread*c.options.Threads)+1, minVectors), maxVectors)
}

// write uses an instance of its own with one thread, so that no failure of it, and no want of memory, can reach a query.
func (c copier) write(ctx context.Context, path string, relation *query.Relation, leaves []scan.Leaf) (*scan.Copy, error) {
	writer, err := startInstance(c.options, c.reader.copyDir, map[string]string{
		"memory_limit":                 strconv.FormatInt(c.options.copierMemory(), 10) + "B",
		"threads":                      "1",
		"temp_directory":               "",
		"read_ahead_depth":             "0",
		"write_buffer_row_group_count": "1",
		"fsync_mode":                   "NONE", // no copy outlives the process
	})
	if err != nil {
		return nil, err
	}
	defer writer.release()
	s, err := writer.newSession(c.options.copierMemory())
	if err != nil {
		return nil, err
	}
	defer s.close()
	defer s.inputs.clear()
	rows, copied, err := scan.Flatten(relation, leaves, s.inputs)
	if err != nil {
		return nil, err
	}
	// Decoding FSST takes longer than the rest of a scan, and later versions of the storage have no dictionary without it.
	attach := fmt.Sprintf("SET disabled_compression_methods = 'fsst,zstd'; ATTACH %s AS target (TYPE duckdb, STORAGE_VERSION 'v1.2.0', ROW_GROUP_SIZE %d)", path, c.groupRows(copied.Rows))
	err = s.exec(ctx, attach+"; CREATE TABLE target.main.copy AS "+rows+"; CHECKPOINT target; DETACH target")
	if failed, ok := errors.AsType[*engineError](err); ok && failed.Type == "Out of Memory" {
		return nil, errors.New("its rows are too wide for the memory that is set aside for copying")
	}
	return copied, err
}

// wantsCopies reports whether a statement reads enough to use copies. Its small containers then get them too, since
// DuckDB orders joins by the statistics that only its own tables have.
func (e *Engine) wantsCopies(relations []*query.Relation) bool {
	if failed := e.copyFailedAt.Load(); failed != nil && time.Since(*failed) < native.Lifetime {
		return false
	}
	return slices.ContainsFunc(relations, func(relation *query.Relation) bool { return query.LiveRows(relation.Files) >= e.options.CopyRows })
}

// blameCopies follows a failure of the engine's own. If a damaged copy caused it, or a fault of DuckDB that only its
// own tables bring out, the same query must not fail again.
func (s *statement) blameCopies(failed *engineError) {
	if !s.namesFile(failed.Message) && slices.ContainsFunc(s.leases, func(lease *native.Lease) bool { return lease.Cover != nil }) {
		s.engine.copyFailedAt.Store(new(time.Now()))
		s.engine.options.Logger.Warn("SQL uses no copies of hot columns for a while", "for", native.Lifetime)
	}
}

// Forget implements query.Forgetter.
func (e *Engine) Forget() { e.withCopies((*native.Cache).Forget) }

// Retain implements query.Forgetter.
func (e *Engine) Retain(keep func(container uint64) bool) {
	e.withCopies(func(copies *native.Cache) { copies.Retain(keep) })
}

// AwaitCopies returns once the copies of columns that earlier queries have called for are in use.
func (e *Engine) AwaitCopies() { e.withCopies((*native.Cache).Await) }

func (e *Engine) withCopies(use func(*native.Cache)) {
	e.mu.Lock()
	in := e.instance
	e.mu.Unlock()
	if in != nil {
		use(in.copies)
	}
}
