//go:build interop

package cloud_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/cloud"
	"github.com/freshetdb/freshet/lake/laketest"
)

func open(t *testing.T, url string) *lake.Lake {
	l, err := lake.Open(t.Context(), url, lake.Options{OpenURL: cloud.Open, CacheDir: t.TempDir()})
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, l.Close()) })
	return l
}

func TestServers(t *testing.T) {
	for name, start := range map[string]func(testing.TB) laketest.Server{"SeaweedFS": laketest.StartS3, "Azurite": laketest.StartAzure} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			server.Setenv(t)
			store, err := cloud.Open(t.Context(), server.URL)
			expect.NoError(t, err)
			defer store.Close()
			laketest.TestStore(t, store)
			t.Run("table", func(t *testing.T) { testTable(t, server.URL) })
			t.Run("no bucket", func(t *testing.T) {
				l := open(t, strings.Replace(server.URL, "://lake/", "://absent/", 1))
				if _, err := l.Table("a/b").Refresh(t.Context()); !errors.Is(err, fault.Unavailable) {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}

func testTable(t *testing.T, url string) {
	type row struct {
		ID int64 `parquet:"id"`
	}
	ctx, writer, reader := t.Context(), open(t, url), open(t, url)
	expect.NoError(t, writer.Claim(ctx, "cluster"))
	expect.NoError(t, reader.Verify(ctx, "cluster"))
	table, seen := writer.Table("db/t"), reader.Table("db/t")
	local := filepath.Join(t.TempDir(), "rows.parquet")
	expect.NoError(t, parquet.WriteFile(local, make([]row, 2000)))
	file, err := table.Upload(ctx, local, lake.StatsOptions{})
	expect.NoError(t, err)
	odd := roaring.New()
	for n := 1; n < 2000; n += 2 {
		odd.AddInt(n)
	}
	empty, err := table.Refresh(ctx)
	expect.NoError(t, err)
	schema := &lake.Type{Kind: lake.Struct, Fields: []lake.Field{{Name: "id", Type: lake.Type{Kind: lake.Long}}}}
	first, err := table.Commit(ctx, empty, lake.Commit{Schema: schema, Add: []*lake.File{file}})
	expect.NoError(t, err)
	if _, err := seen.Commit(ctx, empty, lake.Commit{Schema: schema}); !errors.Is(err, lake.ErrConflict) {
		t.Fatalf("a rival's commit: %v", err)
	}
	_, err = table.Commit(ctx, first, lake.Commit{DeleteRows: map[string]*roaring.Bitmap{file.Path: odd}})
	expect.NoError(t, err)
	expect.NoError(t, table.TruncateHistory(ctx))

	s, err := seen.Refresh(ctx)
	expect.NoError(t, err)
	deleted, err := seen.Deleted(ctx, s.Files[0])
	expect.NoError(t, err)
	path, release, err := seen.Local(ctx, s.Files[0])
	expect.NoError(t, err)
	defer release()
	if rows, err := parquet.ReadFile[row](path); len(rows) != 2000 || !deleted.Equals(odd) {
		t.Errorf("%d rows, %d deleted, %v", len(rows), deleted.GetCardinality(), err)
	}
	expect.NoError(t, table.Destroy(ctx))
	if s, err := seen.Refresh(ctx); err != nil || s.Exists() {
		t.Errorf("after Destroy: %+v, %v", s, err)
	}
}
