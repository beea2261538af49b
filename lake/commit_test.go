package lake_test

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

func (f *fixture) read(name string) []byte {
	r := must(f.inner.Open(f.t.Context(), tableDir+"/"+name, 0))(f.t)
	defer r.Close()
	return must(io.ReadAll(r))(f.t)
}

func TestAnotherProcessSeesAllOfACommit(t *testing.T) {
	f := inDir(t)
	schema := lake.Type{Kind: lake.Struct, Fields: []lake.Field{
		{Name: "id", Type: lake.Type{Kind: lake.Long}},
		{Name: "a \"b\"", Type: lake.Type{Kind: lake.Array, Element: &lake.Type{Kind: lake.Struct, Fields: []lake.Field{
			{Name: "price", Type: lake.Type{Kind: lake.Decimal, Precision: 18, Scale: 2}},
		}}}},
	}}
	file := f.upload(1, 2, 3)
	file.Tags = map[string]string{"layout": "7"}
	f.commit(lake.Commit{Schema: &schema, Add: []*lake.File{file}, Properties: map[string]string{"kept": "1", "gone": "2"}, Txns: map[string]int64{"a": 0}})
	c := deleting(file, roaring.BitmapOf(1))
	c.Operation, c.Info = "MERGE", map[string]string{"term": "3"}
	c.Properties, c.Txns = map[string]string{"gone": ""}, map[string]int64{"b": 9}
	written := f.commit(c)

	fromCommits := f.reopen().refresh()
	expect.NoError(t, f.Checkpoint(t.Context()))
	for _, s := range []*lake.Snapshot{written, fromCommits, f.reopen().refresh()} {
		f.expect(s, 1, 3)
		want := lake.CommitInfo{Version: 1, Time: written.Time, Operation: "MERGE", Info: c.Info}
		if !reflect.DeepEqual(s.CommitInfo, want) || !reflect.DeepEqual(s.Schema, schema) || s.Mode != lake.ModeVectors ||
			!maps.Equal(s.Properties, map[string]string{"kept": "1", "delta.enableDeletionVectors": "true"}) ||
			!maps.Equal(s.Txns, map[string]int64{"a": 0, "b": 9}) || !maps.Equal(s.Files[0].Tags, file.Tags) {
			t.Errorf("got %+v", s)
		}
	}
}

func TestVectorsAreInlineOrShareAFile(t *testing.T) {
	f := inDir(t)
	small, first, second := f.append(span(0, 10)...), f.append(span(10, 2010)...), f.append(span(2010, 4010)...)
	before := f.refresh()
	f.commit(lake.Commit{DeleteRows: map[string]*roaring.Bitmap{
		small.Path: every(2, 10), first.Path: every(2, 2000), second.Path: every(2, 2000),
	}})
	f.commit(deleting(small, roaring.BitmapOf(1)))
	other := f.reopen()
	other.expect(other.refresh(), slices.DeleteFunc(span(2, 4010), func(id int64) bool { return id%2 == 0 })...)
	f.expect(before, span(0, 4010)...)
	if names := f.list(tableDir); len(names) != 4 {
		t.Errorf("want three data files and one of vectors, got %v", names)
	}
	entry := string(f.read("_delta_log/00000000000000000004.json"))
	if !strings.Contains(entry, `\"numRecords\":10,`) || strings.Count(entry, `\"tightBounds\":false`) != 1 {
		t.Errorf("a file with a vector needs its physical row count and wide bounds:\n%s", entry)
	}
}

func TestAFullyDeletedFileGoesAndTheNextStays(t *testing.T) {
	f := inMemory(t)
	first, second, third := f.append(1, 2), f.append(3, 4), f.upload(5)
	f.commit(deleting(first, roaring.BitmapOf(0)))
	s := f.commit(lake.Commit{Add: []*lake.File{third}, DeleteRows: map[string]*roaring.Bitmap{
		first.Path: roaring.BitmapOf(1), second.Path: roaring.BitmapOf(0), third.Path: roaring.BitmapOf(0),
	}})
	f.expect(s, 4)
	if len(s.Files) != 1 {
		t.Errorf("%d files remain, want 1", len(s.Files))
	}
}

func TestRemovedFilesCanBeBroughtBack(t *testing.T) {
	f := inMemory(t)
	old := f.commit(deleting(f.append(span(0, 2000)...), every(2, 2000)))
	want := f.ids(old)
	f.expect(f.commit(lake.Commit{Remove: old.Files}))
	f.commit(lake.Commit{Add: old.Files})
	f.commit(lake.Commit{Add: old.Files, Remove: old.Files})
	expect.NoError(t, f.TruncateHistory(t.Context()))
	other := f.reopen()
	other.expect(other.refresh(), want...)
}

func TestWrongCommitsAreRefused(t *testing.T) {
	f := inMemory(t)
	file := f.append(1, 2, 3)
	base := f.commit(deleting(file, roaring.BitmapOf(0)))
	stranger := f.upload(4)
	for name, c := range map[string]lake.Commit{
		"add twice":               {Add: []*lake.File{file}},
		"remove a stranger":       {Remove: []*lake.File{stranger}},
		"delete in a stranger":    deleting(stranger, roaring.BitmapOf(0)),
		"delete past the end":     deleting(file, roaring.BitmapOf(3)),
		"delete in a removed one": {Remove: base.Files, DeleteRows: deleting(file, roaring.BitmapOf(1)).DeleteRows},
		"downgrade with a vector": {Mode: lake.ModeRewrite},
	} {
		if _, err := f.Commit(t.Context(), base, c); err == nil {
			t.Fatalf("%s: accepted", name)
		}
	}
	if got := f.reopen().refresh().Version; got != base.Version {
		t.Errorf("the table moved to version %d", got)
	}
}

func TestOneOfManyWritersWinsEachVersion(t *testing.T) {
	const writers, each = 4, 10
	f := inDir(t)
	f.commit(lake.Commit{})
	var group sync.WaitGroup
	for range writers {
		w := f.reopen()
		group.Go(func() {
			for done := 0; done < each; {
				base, err := w.Refresh(t.Context())
				if err == nil {
					_, err = w.Commit(t.Context(), base, lake.Commit{Txns: map[string]int64{"count": base.Txns["count"] + 1}})
				}
				if err == nil {
					done++
				} else if !errors.Is(err, lake.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	if s := f.refresh(); s.Version != writers*each || s.Txns["count"] != writers*each {
		t.Errorf("version %d, count %d", s.Version, s.Txns["count"])
	}
}

// before runs an action once, just ahead of the next such operation on a commit's file.
func (f *fixture) before(method string, action func()) {
	f.store.Observe(func(m, name string) {
		if m == method && strings.HasSuffix(name, ".json") {
			f.store.Observe(nil)
			action()
		}
	})
}

func TestALostAnswerIsResolvedByReadingBack(t *testing.T) {
	f := inMemory(t)
	f.append(1)
	f.before("Create", func() { f.store.Inject(laketest.LoseAnswer, 1) })
	f.append(2)
	if !f.store.Heal() {
		t.Fatal("no answer was lost")
	}

	base, c := f.refresh(), lake.Commit{Add: []*lake.File{f.upload(3)}}
	f.before("Create", func() { f.store.Inject(laketest.CrashAfter, 1) })
	if _, err := f.Commit(t.Context(), base, c); !errors.Is(err, fault.OutcomeUnknown) {
		t.Fatalf("with no way to read back: %v", err)
	}
	f.store.Heal()
	if _, err := f.Commit(t.Context(), base, c); !errors.Is(err, lake.ErrConflict) {
		t.Fatalf("a second try: %v", err)
	}
	f.expect(f.refresh(), 1, 2, 3)
}

func TestAWriterThatSleptThroughACleanupCannotCommit(t *testing.T) {
	for name, earlier := range map[string]int{"new table": 0, "old table": 1} {
		t.Run(name, func(t *testing.T) {
			leader := inMemory(t)
			for range earlier {
				leader.commit(lake.Commit{})
			}
			sleeper, paused, reader := leader.reopen(), leader.reopen(), leader.reopen()
			base := sleeper.refresh()
			reader.refresh()
			paused.before("Create", func() {
				for id := range int64(3) {
					leader.append(id)
				}
				expect.NoError(t, leader.TruncateHistory(t.Context()))
			})
			c := lake.Commit{Schema: idSchema}
			if _, err := paused.Commit(t.Context(), base, c); !errors.Is(err, fault.OutcomeUnknown) {
				t.Errorf("paused inside its commit: %v", err)
			}
			if _, err := sleeper.Commit(t.Context(), base, c); !errors.Is(err, lake.ErrConflict) {
				t.Errorf("paused before its commit: %v", err)
			}
			for _, f := range []*fixture{sleeper, paused, reader} {
				f.expect(f.refresh(), 0, 1, 2)
			}
		})
	}
}

func TestCommitOfAVacuumedUploadFails(t *testing.T) {
	f := inMemory(t)
	base, file := f.commit(lake.Commit{}), f.upload(1)
	expect.NoError(t, f.TruncateHistory(t.Context()))
	if _, err := f.Commit(t.Context(), base, lake.Commit{Add: []*lake.File{file}}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestCommitTimesRiseWhenTheClockFalls(t *testing.T) {
	f := inMemory(t)
	first := f.commit(lake.Commit{})
	f.advance(-time.Hour)
	if second := f.reopen().commit(lake.Commit{}); second.Time <= first.Time {
		t.Errorf("%d follows %d", second.Time, first.Time)
	}
}

func TestALakeThatIsAwayIsUnavailable(t *testing.T) {
	f := inMemory(t)
	base := f.commit(lake.Commit{})
	f.store.GoAway()
	_, commitErr := f.Commit(t.Context(), base, lake.Commit{})
	_, refreshErr := f.Refresh(t.Context())
	for _, err := range []error{commitErr, refreshErr} {
		if fault.From(err).Kind != fault.Unavailable || !errors.Is(err, laketest.ErrInjected) {
			t.Errorf("got %v", err)
		}
	}
	if f.Latest() != base {
		t.Error("the last snapshot was lost")
	}
}
