package lake_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

func TestStoresKeepTheContract(t *testing.T) {
	t.Run("folder", func(t *testing.T) { laketest.TestStore(t, must(lake.OpenDir(t.TempDir()))(t)) })
	t.Run("memory", func(t *testing.T) { laketest.TestStore(t, laketest.NewMemory()) })
}

func TestAFolderThatIsGoneIsNotAnEmptyLake(t *testing.T) {
	root := filepath.Join(t.TempDir(), "lake")
	table := must(lake.Open(t.Context(), root, lake.Options{}))(t).Table(tableDir)
	base := must(table.Commit(t.Context(), must(table.Refresh(t.Context()))(t), lake.Commit{Schema: idSchema}))(t)
	expect.NoError(t, os.Rename(root, root+".moved"))
	_, refreshErr := table.Refresh(t.Context())
	_, uploadErr := table.Upload(t.Context(), writeParquet(t, []idRow{{1}}), lake.StatsOptions{})
	if !errors.Is(refreshErr, fault.Unavailable) || !errors.Is(uploadErr, fault.Unavailable) {
		t.Errorf("got %v and %v", refreshErr, uploadErr)
	}
	expect.NoError(t, os.Rename(root+".moved", root))
	must(table.Commit(t.Context(), base, lake.Commit{}))(t)
}

func TestMarker(t *testing.T) {
	f, ctx := inMemory(t), t.Context()
	wantKind := func(want fault.Kind, err error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	wantKind(fault.NotFound, f.lake.Verify(ctx, "ours"))
	f.store.GoAway()
	wantKind(fault.Unavailable, f.lake.Claim(ctx, "ours"))
	f.store.Heal()
	expect.NoError(t, f.lake.Claim(ctx, "ours"))
	other := f.reopen().lake
	wantKind(fault.Conflict, other.Claim(ctx, "theirs"))
	expect.NoError(t, errors.Join(other.Verify(ctx, "ours"), other.Claim(ctx, "ours")))
	expect.NoError(t, f.inner.Put(ctx, "_freshet.json", []byte(`{"version":2,"cluster":"ours"}`)))
	wantKind(fault.Invalid, other.Claim(ctx, "ours"))
}

type unconditional struct{ lake.Store }

func (s unconditional) Create(ctx context.Context, name string, content []byte) error {
	return s.Put(ctx, name, content)
}

func TestAStoreThatIgnoresTheConditionIsRefused(t *testing.T) {
	f := onStore(t, unconditional{laketest.NewMemory()}, new(atomic.Int64))
	_, commitErr := f.Commit(t.Context(), f.refresh(), lake.Commit{Schema: idSchema})
	for _, err := range []error{commitErr, f.lake.Claim(t.Context(), "ours")} {
		if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "put-if-absent") {
			t.Errorf("got %v", err)
		}
	}
}

func TestANewerProtocolIsRefusedUntouched(t *testing.T) {
	f := inMemory(t)
	f.append(1)
	f.upload(2)
	expect.NoError(t, f.inner.Put(t.Context(), logDir+"/00000000000000000001.json", lake.SealCommit([]byte(`{"commitInfo":{"engineInfo":"Freshet"}}
{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"writerFeatures":["rowTracking"]}}`))))
	if _, err := f.Vacuum(t.Context(), lake.VacuumOptions{}); !errors.Is(err, fault.Invalid) || len(f.list(tableDir)) != 2 {
		t.Errorf("got %v, and the files %v", err, f.list(tableDir))
	}
}

func TestLocationHidesSettings(t *testing.T) {
	l := must(lake.Open(t.Context(), "s3://user:secret@bucket/a/?role=x", lake.Options{Store: laketest.NewMemory(), CacheDir: t.TempDir()}))(t)
	if got := l.Table("db/t").Location(); got != "s3://bucket/a/db/t" {
		t.Errorf("got %s", got)
	}
}

func TestRemoteFilesAreFetchedOnceAndChecked(t *testing.T) {
	writer := inMemory(t)
	whole, cut := writer.append(1), writer.append(2)
	expect.NoError(t, writer.inner.Put(t.Context(), tableDir+"/"+cut.Path, []byte("PAR1")))
	f := writer.reopen()
	if _, _, err := f.Local(t.Context(), cut); err == nil {
		t.Error("a truncated file was served")
	}
	f.fileIDs(whole)
	f.store.GoAway()
	f.fileIDs(whole)
	expect.NoError(t, f.Forget(nil))
	if _, _, err := f.Local(t.Context(), whole); !errors.Is(err, fault.Unavailable) {
		t.Errorf("a forgotten file: %v", err)
	}
}

func TestTableDir(t *testing.T) {
	for name, want := range map[string]string{
		"orders": "orders", "Order Lines_v1.2 (eu)": "Order Lines_v1.2 (eu)", "Größe 注文": "Größe 注文",
		"..": "!2E!2E", "a/b\\c": "a!2Fb!5Cc", "_delta_log": "!5Fdelta_log", "_freshet.json": "!5Ffreshet.json",
		"k=*[x]": "k!3D!2A!5Bx!5D", "50%!": "50!25!21", " a ": "!20a!20", "e\u0301": "e!CC!81", "\x00\xff": "!00!FF", "": "!",
	} {
		if got := lake.TableDir("db", name); got != "db/"+want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func FuzzTableDir(f *testing.F) {
	f.Add("..", "!2E!2E")
	f.Add(strings.Repeat("注", 255), strings.Repeat("注", 254)+"文")
	f.Add(strings.Repeat("*", 255), strings.Repeat("a", 255))
	f.Fuzz(func(t *testing.T, a, b string) {
		dir := lake.TableDir(a, b)
		parts := strings.Split(dir, "/")
		if len(parts) != 2 || !filepath.IsLocal(dir) || filepath.Clean(dir) != dir || !utf8.ValidString(dir) ||
			len(parts[0]) > 255 || len(parts[1]) > 255 || (parts[0] == parts[1]) != (a == b) {
			t.Errorf("%q and %q give %q", a, b, dir)
		}
	})
}
