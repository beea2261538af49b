package lake_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

const logDir = tableDir + "/_delta_log"

func (f *fixture) expectLog(want ...string) {
	f.t.Helper()
	got := f.list(logDir)
	for i := range got {
		got[i] = strings.TrimLeft(got[i], "0")
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("the log holds %v, want %v", got, want)
	}
}

func TestTimeTravel(t *testing.T) {
	f, ctx := inMemory(t), t.Context()
	var times []int64
	for id := range int64(6) {
		f.append(id)
		times = append(times, f.Latest().Time)
		if id == 1 || id == 4 {
			expect.NoError(t, f.Checkpoint(ctx))
		}
	}
	other := f.reopen()
	other.expect(must(other.At(ctx, 0))(t), 0)
	expect.NoError(t, f.CleanLog(ctx, times[3]-1))
	f.expectLog("2.checkpoint.parquet", "2.json", "3.json", "4.checkpoint.parquet", "4.json", "5.json", "_last_checkpoint")
	if pointer := f.read("_delta_log/_last_checkpoint"); !bytes.Contains(pointer, []byte(`"version":4`)) {
		t.Errorf("_last_checkpoint went back: %s", pointer)
	}
	for version := int64(2); version < 6; version++ {
		other.expect(must(other.At(ctx, version))(t), span(0, version+1)...)
		other.expect(must(other.AtTime(ctx, times[version]))(t), span(0, version+1)...)
	}
	other.expect(must(other.AtTime(ctx, times[4]-1))(t), 0, 1, 2, 3)
	_, byVersion := other.At(ctx, 1)
	_, byTime := other.AtTime(ctx, times[2]-1)
	for _, err := range []error{byVersion, byTime} {
		if !errors.Is(err, fault.Gone) || !strings.Contains(err.Error(), "oldest available is version 2") {
			t.Errorf("got %v", err)
		}
	}
	if _, err := other.At(ctx, 6); !errors.Is(err, fault.NotFound) {
		t.Errorf("a version to come: %v", err)
	}
	for limit, want := range map[int][]int64{0: {5, 4, 3, 2}, 2: {5, 4}, 9: {5, 4, 3, 2}} {
		history := must(other.History(ctx, limit))(t)
		if !slices.EqualFunc(history, want, func(c lake.CommitInfo, v int64) bool { return c.Version == v && c.Time == times[v] }) {
			t.Errorf("history of %d: %v", limit, history)
		}
	}
}

func TestHistoryReadsACommitOnce(t *testing.T) {
	f := inMemory(t)
	for range 50 {
		f.commit(lake.Commit{})
	}
	first := must(f.History(t.Context(), 0))(t)
	expect.NoError(t, f.CleanLog(t.Context(), first[39].Time))
	last := f.commit(lake.Commit{})
	before := f.store.Operations()
	second := must(f.History(t.Context(), 0))(t)
	if want := append([]lake.CommitInfo{last.CommitInfo}, first[:40]...); !reflect.DeepEqual(second, want) {
		t.Errorf("got %v, want %v", second, want)
	}
	if operations := f.store.Operations() - before; operations > 5 {
		t.Errorf("%d operations for one new commit", operations)
	}
}

func TestCleanupKeepsTheNewestCheckpoint(t *testing.T) {
	f := inDir(t)
	f.append(1)
	f.append(2)
	expect.NoError(t, f.Checkpoint(t.Context()))
	f.advance(1000 * time.Hour)
	for range 2 {
		expect.NoError(t, f.CleanLog(t.Context(), f.now().UnixMicro()))
		f.expectLog("1.checkpoint.parquet", "1.json", "_last_checkpoint")
	}
	f.expect(f.reopen().refresh(), 1, 2)
}

func TestCheckpointsKeepEachFilesOwnVector(t *testing.T) {
	f := inMemory(t)
	plain, masked := f.append(1), f.append(2, 3, 4)
	f.commit(deleting(masked, roaring.BitmapOf(0)))
	f.commit(deleting(masked, roaring.BitmapOf(1)))
	expect.NoError(t, f.TruncateHistory(t.Context()))
	s := f.reopen().refresh()
	f.expect(s, 1, 4)
	if s.File(plain.Path).Vector != nil {
		t.Error("a file without a vector came back with one")
	}
}

func TestVacuumSparesWhatIsNeeded(t *testing.T) {
	f, hour := inDir(t), lake.VacuumOptions{MinAge: time.Hour}
	file := f.append(span(0, 2000)...)
	queried := f.commit(deleting(file, every(2, 2000)))
	f.commit(deleting(file, every(3, 2000)))
	last := f.commit(lake.Commit{Remove: []*lake.File{file}, Add: []*lake.File{f.upload(7)}})
	f.upload(8)
	for _, name := range []string{".staged-X", "_delta_log/.staged-Y", "notes.txt", "part-00000-foreign.parquet"} {
		expect.NoError(t, f.inner.Put(t.Context(), tableDir+"/"+name, nil))
	}
	expectDeleted := func(what string, want int, options lake.VacuumOptions) {
		t.Helper()
		if got := f.vacuum(options); got != want {
			t.Fatalf("deleted %d, want %d: %s", got, want, what)
		}
	}
	expectDeleted("all is new", 0, hour)
	f.advance(2 * time.Hour)
	expectDeleted("the orphan and the staged files", 3, hour)
	expect.NoError(t, f.CleanLog(t.Context(), last.Time))
	expectDeleted("the second vector", 1, lake.VacuumOptions{MinAge: time.Hour, InUse: queried.Files})
	f.expect(queried, slices.DeleteFunc(span(0, 2000), func(id int64) bool { return id%2 == 0 })...)
	expectDeleted("the queried file and its vector", 2, hour)
	f.expect(f.reopen().refresh(), 7)
}

func TestVacuumSparesAFileCommittedWhileItRuns(t *testing.T) {
	f := inMemory(t)
	f.append(1)
	late := f.upload(2)
	f.store.Observe(func(method, name string) {
		if method == "List" && name == tableDir {
			f.reopen().commit(lake.Commit{Add: []*lake.File{late}})
		}
	})
	f.vacuum(lake.VacuumOptions{})
	other := f.reopen()
	other.expect(other.refresh(), 1, 2)
}

func TestAGapInTheLogIsAnError(t *testing.T) {
	f := inMemory(t)
	for id := range int64(3) {
		f.append(id)
	}
	expect.NoError(t, f.inner.Delete(t.Context(), logDir+"/00000000000000000001.json"))
	other := f.reopen()
	_, refreshErr := other.Refresh(t.Context())
	_, vacuumErr := other.Vacuum(t.Context(), lake.VacuumOptions{})
	for _, err := range []error{refreshErr, vacuumErr} {
		if err == nil || !strings.Contains(err.Error(), "00001.json") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTruncateHistoryLeavesNoTrace(t *testing.T) {
	type row struct {
		Secret string `parquet:"secret"`
	}
	for _, f := range []*fixture{inDir(t), inMemory(t)} {
		upload := func() *lake.File {
			return must(f.Upload(t.Context(), writeParquet(t, []row{{"needle"}}), lake.StatsOptions{}))(t)
		}
		file := upload()
		upload()
		f.commit(lake.Commit{Add: []*lake.File{file}})
		expect.NoError(t, f.Checkpoint(t.Context()))
		kept := f.upload(1)
		f.commit(lake.Commit{Remove: []*lake.File{file}, Add: []*lake.File{kept}})
		expect.NoError(t, f.TruncateHistory(t.Context()))

		f.expectLog("1.checkpoint.parquet", "1.json", "_last_checkpoint")
		if files := f.list(tableDir); !slices.Equal(files, []string{kept.Path}) {
			t.Errorf("left %v", files)
		}
		if bytes.Contains(f.read("_delta_log/00000000000000000001.json"), []byte("needle")) {
			t.Error("the last commit repeats the removed file's statistics")
		}
		for _, path := range must(filepath.Glob(f.cacheDir + "/*/*"))(t) {
			if !strings.HasSuffix(path, kept.Path) {
				t.Errorf("left %s in the cache", path)
			}
		}
	}
}

func TestDestroyResumesAfterACrashAtAnyPoint(t *testing.T) {
	for n := 1; ; n++ {
		f := inMemory(t)
		f.append(1)
		f.append(2)
		expect.NoError(t, f.Checkpoint(t.Context()))
		follower := f.reopen()
		follower.refresh()
		f.store.Inject(laketest.CrashAfter, n)
		err := f.Destroy(t.Context())
		struck := f.store.Heal()
		if !struck {
			expect.NoError(t, err)
		}
		if f = f.reopen(); f.refresh().Exists() || n%2 == 0 {
			expect.NoError(t, f.Destroy(t.Context()))
			if left := append(f.list(tableDir), f.list(logDir)...); len(left) > 0 {
				t.Fatalf("crash at %d left %v", n, left)
			}
		}
		for id := range int64(3) {
			f.append(10 + id)
		}
		follower.expect(follower.refresh(), 10, 11, 12)
		if !struck {
			return
		}
	}
}

func TestDestroyIsFencedAndLeavesNoFolder(t *testing.T) {
	deposed := inDir(t)
	deposed.append(1)
	leader := deposed.reopen()
	leader.append(2)
	if err := deposed.Destroy(t.Context()); !errors.Is(err, lake.ErrConflict) {
		t.Fatalf("got %v", err)
	}
	expect.NoError(t, leader.Destroy(t.Context()))
	root, _ := leader.inner.LocalPath("")
	if left := must(os.ReadDir(root))(t); len(left) != 1 || left[0].IsDir() {
		t.Errorf("left %v", left)
	}
}

func TestWorkDoesNotGrowWithHistory(t *testing.T) {
	f, ctx := inMemory(t), t.Context()
	cost := func(commits int) (operations []int) {
		for range commits {
			if f.commit(lake.Commit{}); f.CheckpointDue() {
				expect.NoError(t, f.Checkpoint(ctx))
			}
		}
		f.vacuum(lake.VacuumOptions{})
		for _, job := range []func(){
			func() { f.commit(lake.Commit{}) },
			func() { f.vacuum(lake.VacuumOptions{}) },
			func() { must(f.History(ctx, 10))(t) },
			func() { must(f.At(ctx, f.Latest().Version-20))(t) },
		} {
			before := f.store.Operations()
			job()
			operations = append(operations, f.store.Operations()-before)
		}
		return operations
	}
	if short, long := cost(250), cost(2499); !slices.Equal(short, long) {
		t.Errorf("operations after 250 commits: %v, after 2,750: %v", short, long)
	}
}
