package lake_test

import (
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

const tableDir = "db/table"

var idSchema = &lake.Type{Kind: lake.Struct, Fields: []lake.Field{{Name: "id", Type: lake.Type{Kind: lake.Long}}}}

type idRow struct {
	ID int64 `parquet:"id"`
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		expect.NoError(t, err)
		return value
	}
}

// fixture is one process's view of a table.
type fixture struct {
	*lake.Table
	t        testing.TB
	lake     *lake.Lake
	inner    lake.Store
	store    *laketest.Faulty
	cacheDir string
	skew     *atomic.Int64 // of the clock, shared with reopened fixtures
}

func inMemory(t testing.TB) *fixture { return onStore(t, laketest.NewMemory(), new(atomic.Int64)) }

func inDir(t testing.TB) *fixture {
	return onStore(t, must(lake.OpenDir(t.TempDir()))(t), new(atomic.Int64))
}

func onStore(t testing.TB, store lake.Store, skew *atomic.Int64) *fixture {
	f := &fixture{t: t, inner: store, store: laketest.NewFaulty(store), cacheDir: t.TempDir(), skew: skew}
	f.lake = must(lake.Open(t.Context(), "test://lake", lake.Options{Store: f.store, CacheDir: f.cacheDir, Now: f.now}))(t)
	f.Table = f.lake.Table(tableDir)
	return f
}

// reopen returns the view of another process.
func (f *fixture) reopen() *fixture { return onStore(f.t, f.inner, f.skew) }

func (f *fixture) now() time.Time { return time.Now().Add(time.Duration(f.skew.Load())) }

func (f *fixture) advance(d time.Duration) { f.skew.Add(int64(d)) }

func (f *fixture) refresh() *lake.Snapshot {
	f.t.Helper()
	return must(f.Refresh(f.t.Context()))(f.t)
}

func span(from, to int64) []int64 {
	var ids []int64
	for id := from; id < to; id++ {
		ids = append(ids, id)
	}
	return ids
}

// every returns every step-th row number below n. Thousands of them are too many for an inline vector.
func every(step, n uint32) *roaring.Bitmap {
	rows := roaring.New()
	for row := uint32(0); row < n; row += step {
		rows.Add(row)
	}
	return rows
}

func writeParquet[T any](t testing.TB, rows []T, options ...parquet.WriterOption) string {
	path := filepath.Join(t.TempDir(), "rows.parquet")
	expect.NoError(t, parquet.WriteFile(path, rows, options...))
	return path
}

func (f *fixture) upload(ids ...int64) *lake.File {
	f.t.Helper()
	rows := make([]idRow, len(ids))
	for i, id := range ids {
		rows[i].ID = id
	}
	path := writeParquet(f.t, rows)
	defer os.Remove(path)
	return must(f.Upload(f.t.Context(), path, lake.StatsOptions{}))(f.t)
}

func (f *fixture) commit(c lake.Commit) *lake.Snapshot {
	f.t.Helper()
	base := f.refresh()
	if c.Schema == nil && !base.Exists() {
		c.Schema = idSchema
	}
	return must(f.Commit(f.t.Context(), base, c))(f.t)
}

func (f *fixture) append(ids ...int64) *lake.File {
	f.t.Helper()
	file := f.upload(ids...)
	f.commit(lake.Commit{Add: []*lake.File{file}})
	return file
}

func deleting(file *lake.File, rows *roaring.Bitmap) lake.Commit {
	return lake.Commit{DeleteRows: map[string]*roaring.Bitmap{file.Path: rows}}
}

// fileIDs returns the ids in a file by row number, without the deleted ones.
func (f *fixture) fileIDs(file *lake.File) map[uint32]int64 {
	f.t.Helper()
	path, release, err := f.Local(f.t.Context(), file)
	expect.NoError(f.t, err)
	defer release()
	deleted := must(f.Deleted(f.t.Context(), file))(f.t)
	ids := map[uint32]int64{}
	for i, row := range must(parquet.ReadFile[idRow](path))(f.t) {
		if deleted == nil || !deleted.ContainsInt(i) {
			ids[uint32(i)] = row.ID
		}
	}
	return ids
}

func (f *fixture) ids(s *lake.Snapshot) []int64 {
	f.t.Helper()
	var ids []int64
	for _, file := range s.Files {
		for _, id := range f.fileIDs(file) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

func (f *fixture) expect(s *lake.Snapshot, want ...int64) {
	f.t.Helper()
	if got := f.ids(s); !slices.Equal(got, want) {
		f.t.Fatalf("version %d has %d rows %v, want %d %v", s.Version, len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}

func (f *fixture) list(dir string) []string {
	var names []string
	for object, err := range f.inner.List(f.t.Context(), dir) {
		expect.NoError(f.t, err)
		names = append(names, object.Name)
	}
	slices.Sort(names)
	return names
}

func (f *fixture) vacuum(options lake.VacuumOptions) int {
	f.t.Helper()
	return must(f.Vacuum(f.t.Context(), options))(f.t)
}
