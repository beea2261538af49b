package analytical_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake/laketest"
)

func (w *world) storedFiles() []string {
	files, err := filepath.Glob(filepath.Join(w.lakeDir, "db", "c", "*.parquet"))
	w.check(err)
	return files
}

func (w *world) wantOnlyNewestFiles() {
	w.t.Helper()
	if s, _ := w.outsider().newest(); len(w.storedFiles()) != len(s.Files) {
		w.t.Errorf("the table needs %d files, and its folder has %v", len(s.Files), w.storedFiles())
	}
}

// commitFiles makes enough files to merge, of two documents each.
func (n *node) commitFiles(c *analyticaltest.Container) {
	for i := range plan.FanIn {
		c.Put(docs(2*i, 2*i+2, 1)...)
		n.flush()
	}
}

func TestCompactionCarriesOverDeletes(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	n.commitFiles(c)
	resume := n.holdAt("Upload", func() error { return n.Upkeep(t.Context()) })
	c.Batch(analyticaltest.Delete("0"), analyticaltest.Delete("1"), analyticaltest.Put(doc(2, 2))) // a whole file, and half of one
	n.flush()
	c.Delete("3")
	w.check(resume())

	s := w.wantLake(append(docs(3, 2*plan.FanIn, 1), doc(2, 2))...)
	n.wantQuery(c, append(docs(4, 2*plan.FanIn, 1), doc(2, 2))...)
	commit, err := os.ReadFile(filepath.Join(w.lakeDir, "db", "c", "_delta_log", fmt.Sprintf("%020d.json", s.Version)))
	w.check(err)
	if s.Operation != "OPTIMIZE" || len(s.Files) != 2 || bytes.Contains(commit, []byte(`"dataChange":true`)) {
		t.Errorf("got %d files after the commit %s", len(s.Files), commit)
	}
}

func TestCompactionYieldsToWidening(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	n.commitFiles(c)
	resume := n.holdAt("Upload", func() error { return n.Upkeep(t.Context()) })
	c.Put(doc(0, `"x"`))
	n.flush()
	w.check(resume())
	w.wantLake(append(docs(1, 2*plan.FanIn, 1), doc(0, `"x"`))...)
}

func TestUpkeepRunsByItself(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start(inBackground)
	n.commitFiles(c)
	w.eventually("small files are merged", func() bool { return n.status(c).Files == 1 })
	c.Put(`{"id":"new","added":true}`)
	n.flush()
	merged := n.status(c).Version
	w.skip(time.Minute)
	w.eventually("files are brought to the new layout", func() bool { return n.status(c).Version > merged })
	files, _ := w.files(n.begin(), c)
	if files[0].Layout.Fingerprint() != files[1].Layout.Fingerprint() {
		t.Error("the files still differ in layout")
	}
	w.skip(48 * time.Hour)
	w.eventually("old files are vacuumed", func() bool { return len(w.storedFiles()) == 2 })
	w.wantLake(append(docs(0, 2*plan.FanIn, 1), `{"id":"new","added":true}`)...)
}

func TestVacuumCollectsWhatACrashLeft(t *testing.T) {
	w := newWorld(t)
	w.Create("db", "c").Put(doc("a", 1))
	crashed := w.start()
	crashed.store.Observe(func(method, _ string) {
		if method == "Upload" {
			crashed.store.Inject(laketest.CrashAfter, 1)
		}
	})
	w.wantError(crashed.flushing(), fault.Unavailable)
	n := w.start()
	n.flush()
	n.upkeep()
	if len(w.storedFiles()) != 2 {
		t.Error("a fresh upload, which might yet be committed, was removed")
	}
	w.skip(time.Hour)
	n.upkeep()
	w.wantOnlyNewestFiles()
}

func TestClusteringOrdersRows(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(doc("c", 30), doc("a", -1), doc("d", 100), doc("b", 4))
	n.flush()
	c.SetLake(`{"clusterBy":["/v"]}`)
	n.upkeep()
	reader, done, err := openParquet(n.paths(c)[0])
	w.check(err)
	defer done()
	if seqs, err := reader.Seqs(); err != nil || !slices.Equal(seqs, []uint64{2, 4, 1, 3}) {
		t.Errorf("the rows are in the order %v, error %v", seqs, err)
	}
	c.Delete("a")
	w.start().flush()
	w.wantLake(doc("b", 4), doc("c", 30), doc("d", 100))
}

func TestBloomFiltersReachOlderFiles(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 3, 1)...)
	for settings, want := range map[string]bool{`{}`: false, `{"bloomFilters":["/v"]}`: true} {
		c.SetLake(settings)
		n.flush()
		n.upkeep()
		content, err := os.ReadFile(n.paths(c)[0])
		w.check(err)
		file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
		w.check(err)
		if chunks := file.RowGroups()[0].ColumnChunks(); chunks[0].BloomFilter() == nil || (chunks[1].BloomFilter() != nil) != want {
			t.Errorf("with %s, id has the filter %v and v has %v", settings, chunks[0].BloomFilter(), chunks[1].BloomFilter())
		}
	}
}

func TestTimeTravel(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.SetLake(`{"timeTravelSeconds":3600}`)
	n := w.start()
	_, err := n.query(c, version(0))
	w.wantError(err, fault.NotFound, "no version")
	for _, v := range []string{`1`, `2`, `"x"`} {
		c.Put(doc("a", v))
		n.flush()
		w.skip(25 * time.Minute)
	}
	p := n.begin()
	got, layout, err := w.read(p, c.ID, analytical.At{Time: new(w.now().Add(-40 * time.Minute))})
	w.check(err)
	w.same("version 1", got, doc("a", 2))
	if kind := layout.Field("v").Type.String(); kind != "bigint" {
		t.Errorf("version 1 has the column as %s", kind)
	}
	w.skip(20 * time.Minute)
	for _, at := range []analytical.At{version(0), version(-1), {Time: new(w.now().Add(-100 * time.Hour))}} {
		_, err = n.query(c, at)
		w.wantError(err, fault.Gone, "oldest available is version 1, of 20")
	}
	_, err = n.query(c, version(3))
	w.wantError(err, fault.NotFound, "newest is 2")
	_, err = n.query(c, analytical.At{Time: new(w.now().Add(time.Hour))})
	w.wantError(err, fault.Invalid, "future")
}

func TestArchivedRowStaysUntilSuperseded(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 3, 1)...)
	c.Batch(analyticaltest.Archive("0"), analyticaltest.Archive("1"), analyticaltest.Archive("2"))
	n.flush()
	w.wantLake(docs(0, 3, 1)...)
	c.Put(doc(0, 2))
	c.Delete("1")
	n.flush()
	w.wantLake(doc(0, 2), doc(2, 1))
}

func TestDropReplaceAndBringBack(t *testing.T) {
	w := newWorld(t)
	first := w.Create("db", "c")
	n := w.start()
	first.Put(doc("live", 1), doc("archived", 1))
	position := first.Batch(analyticaltest.Archive("archived"))
	n.flush()
	w.check(first.Feed.Advance(position))
	first.Put(doc("unsynced", 1))
	first.Drop()

	second := w.Create("db", "c") // before the drop has reached the lake
	second.SetLake(`{"timeTravelSeconds":0}`)
	n.wantQuery(second)
	second.Put(doc("other", `"x"`))
	n.flush()
	w.wantLake(doc("other", `"x"`))
	_, err := n.query(second, version(0))
	w.wantError(err, fault.Gone, "oldest available is version 1")
	w.skip(2 * time.Hour)
	n.upkeep()

	second.Drop()
	first.BringBack()
	n = w.start()
	want := []string{doc("live", 1), doc("archived", 1), doc("unsynced", 1)}
	n.upkeep() // commits the second drop alone
	w.wantLake()
	n.wantQuery(first, want...)
	n.flush()
	w.wantLake(want...)
}

func TestTableIsDeletedOnceItsContainerCannotComeBack(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.Put(doc("a", 1))
	n := w.start(inBackground)
	n.flush()
	p := n.begin()
	c.Drop()
	outsider := w.outsider()
	w.eventually("the drop is committed", func() bool { _, docs := outsider.newest(); return len(docs) == 0 })
	c.Forget()
	n.flush()
	w.wantAt(p, c, doc("a", 1))
	p.Close()
	w.eventually("the folder is gone", func() bool {
		_, err := os.Stat(filepath.Join(w.lakeDir, "db", "c"))
		return os.IsNotExist(err)
	})
}

func TestTableOfAContainerForgottenBeforeARestartIsDeletedButNotItsCopy(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.Put(doc("a", 1))
	w.start().flush()
	table, copied := filepath.Join(w.lakeDir, "db", "c"), filepath.Join(w.lakeDir, "db", "copy")
	w.check(os.CopyFS(copied, os.DirFS(table)))
	c.Forget()
	n := w.start(inBackground)
	w.eventually("the table is deleted", func() bool {
		_, err := os.Stat(table)
		return os.IsNotExist(err)
	})
	n.upkeep()
	_, err := os.Stat(copied)
	w.check(err)
}
